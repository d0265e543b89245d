//go:build linux && !race

package worker

import "syscall"

// capMemory has the kernel refuse one huge allocation, which the watch would see too late.
func capMemory(bytes int64) {
	// Where a lower limit is already in force this fails, and that limit serves.
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: uint64(bytes), Max: uint64(bytes)})
}
