package worker

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"crosscheck/internal/kube/render/wire"
)

// watch ends the process when a request passes its limits. Nothing gentler works: a template's
// loop cannot be interrupted, and one call can ask for any amount of memory.
type watch struct {
	limits wire.Limits
	start  time.Duration
	done   chan struct{}
}

const (
	watchInterval = 20 * time.Millisecond
	maxStack      = 64 << 20
)

func startWatch(limits wire.Limits) *watch {
	debug.SetMemoryLimit(limits.Memory / 2)
	debug.SetMaxStack(maxStack)
	capMemory(2 * limits.Memory)
	w := &watch{limits: limits, start: processorTime(), done: make(chan struct{})}
	go w.run()
	return w
}

func (w *watch) run() {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for {
		select {
		case <-w.done:
			return
		case <-ticker.C:
		}
		if metrics.Read(heap); heap[0].Value.Uint64() > uint64(w.limits.Memory) {
			os.Exit(wire.ExitMemory)
		}
		if w.spent() > w.limits.Time {
			os.Exit(wire.ExitTime)
		}
	}
}

func (w *watch) spent() time.Duration { return processorTime() - w.start }

// hasTimeToSpare lets a chart that is only slow end in good order, well before the limit.
func (w *watch) hasTimeToSpare() bool { return w.spent() < w.limits.Time/2 }

func (w *watch) stop() { close(w.done) }
