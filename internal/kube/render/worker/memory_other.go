//go:build !linux || race

package worker

// capMemory leaves memory to the watch. The race detector maps far more than any cap allows.
func capMemory(int64) {}
