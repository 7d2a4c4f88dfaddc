package machine

import "golang.org/x/sys/unix"

// Memory returns the bytes that the machine has.
func Memory() int64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return int64(total)
}

// PeakMemory returns the most bytes that this process, or one that it has
// waited for, has had resident.
func PeakMemory() int64 {
	var usage, children unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // fails only for bad arguments
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &children)
	return max(usage.Maxrss, children.Maxrss)
}
