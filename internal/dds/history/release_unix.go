//go:build unix

package history

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// release lets the system take back the pages of a mapped file. They return
// when next read, so a failure costs memory but never a wrong value.
func release(mapped []byte) {
	toBoundary := int(-uintptr(unsafe.Pointer(&mapped[0])) % uintptr(os.Getpagesize()))
	_ = unix.Madvise(mapped[min(toBoundary, len(mapped)):], unix.MADV_DONTNEED)
}
