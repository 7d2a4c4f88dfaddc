package pages

import "golang.org/x/sys/unix"

// A refusal costs only time.
func preferHuge(buffer []byte) { _ = unix.Madvise(fromBoundary(buffer), unix.MADV_HUGEPAGE) }
