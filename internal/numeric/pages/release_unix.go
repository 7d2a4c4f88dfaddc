//go:build unix

package pages

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Release lets the system take back the pages of a mapped file. They return
// when next read, so a failure costs memory but never a wrong value.
func Release(mapped []byte) { _ = unix.Madvise(fromBoundary(mapped), unix.MADV_DONTNEED) }

// fromBoundary returns the part of a buffer that starts on a page.
func fromBoundary(buffer []byte) []byte {
	skipped := int(-uintptr(unsafe.Pointer(&buffer[0])) % uintptr(os.Getpagesize()))
	return buffer[min(skipped, len(buffer)):]
}
