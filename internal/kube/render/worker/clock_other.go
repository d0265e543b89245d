//go:build !unix

package worker

import "time"

var started = time.Now()

// processorTime falls back on the clock.
func processorTime() time.Duration { return time.Since(started) }
