package machine

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var kernel32 = windows.NewLazySystemDLL("kernel32.dll")

// Memory returns the bytes that the machine has.
func Memory() int64 {
	var status struct { // MEMORYSTATUSEX
		length, load  uint32
		totalPhysical uint64
		_             [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	_, _, _ = kernel32.NewProc("GlobalMemoryStatusEx").Call(uintptr(unsafe.Pointer(&status)))
	return int64(status.totalPhysical)
}

// PeakMemory returns the most bytes that this process has had resident.
func PeakMemory() int64 {
	var counters struct { // PROCESS_MEMORY_COUNTERS
		length, pageFaults uint32
		peakWorkingSet     uintptr
		_                  [7]uintptr
	}
	counters.length = uint32(unsafe.Sizeof(counters))
	_, _, _ = kernel32.NewProc("K32GetProcessMemoryInfo").Call(
		uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&counters)), uintptr(counters.length))
	return int64(counters.peakWorkingSet)
}
