package bag

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/diffeolab/internal/numeric/lists"
)

var errShort = errors.New("the record runs past the end of the file or chunk that holds it")

// readAhead is small, so that walking over large messages does not read them.
const readAhead = 4 << 10

// window gives access to the bytes of a file, or of a chunk in memory, up to an end.
type window struct {
	file       io.ReaderAt // nil if data holds everything
	data       []byte
	start, end int64 // data[0] is byte start
}

// check reports whether a record of n bytes can start at at.
func (w *window) check(at int64, n uint64) error {
	if n > MaxRecord {
		return fmt.Errorf("a record of %d bytes is over the limit of %d", n, MaxRecord)
	}
	if at+int64(n) > w.end {
		return errShort
	}
	return nil
}

// bytes returns n bytes, which are valid until the next call.
func (w *window) bytes(at int64, n uint64) ([]byte, error) {
	if err := w.check(at, n); err != nil {
		return nil, err
	}
	if !w.holds(at, int64(n)) {
		size := int(min(max(int64(n), readAhead), w.end-at))
		w.data, w.start = lists.Resized(w.data, size), at
		if _, err := w.file.ReadAt(w.data, at); err != nil {
			w.data = w.data[:0]
			return nil, err
		}
	}
	return w.data[at-w.start:][:n], nil
}

func (w *window) holds(at, n int64) bool {
	return at >= w.start && at+n <= w.start+int64(len(w.data))
}

// message describes the size bytes at at, reading only the head of a large one.
func (w *window) message(topic *Topic, time, at, size int64) (m Message, err error) {
	m = Message{Topic: topic, Time: time, At: Location{offset: at, size: int32(size)}}
	m.whole = size <= headSize || w.holds(at, size)
	if !m.whole {
		size = headSize
	}
	m.Head, err = w.bytes(at, uint64(size))
	return m, err
}

// zeroFrom reports whether every byte from at to the end is zero.
func (w *window) zeroFrom(at int64) bool {
	for ; at < w.end; at += readAhead {
		data, err := w.bytes(at, uint64(min(readAhead, w.end-at)))
		if err != nil || slices.Max(data) != 0 {
			return false
		}
	}
	return true
}
