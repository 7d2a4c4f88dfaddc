package content

import (
	"os"
	"time"
)

// A Stamp is what the file system says of a file without reading it.
type Stamp struct {
	Size     int64
	Modified int64 // Unix nanoseconds; programs can set this
	Changed  int64 // the time of the last change to the inode, which they cannot; 0 if unknown
	Device   uint64
	Inode    uint64
	Links    uint64
}

// StampOf returns the stamp of the file that path leads to.
func StampOf(path string) (Stamp, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}, err
	}
	return stampOf(info), nil
}

// CoarsestTick is the step of file times on FAT disks, which have the coarsest.
const CoarsestTick = 2 * time.Second

// tick bounds how long after a change another could get the same time. Kernels
// stamp files from a clock that steps every 10 ms at worst.
func (s Stamp) tick() time.Duration {
	if s.last()%int64(time.Millisecond) == 0 {
		return CoarsestTick // a file system that rounds
	}
	return 20 * time.Millisecond
}

func (s Stamp) last() int64 {
	if s.Changed != 0 {
		return s.Changed
	}
	return s.Modified
}

// settledBy reports whether any change after t must alter the stamp.
func (s Stamp) settledBy(t time.Time) bool { return s.last() < t.Add(-s.tick()).UnixNano() }
