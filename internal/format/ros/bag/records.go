package bag

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/dustin/go-humanize"
)

// ROS 1 bags and MCAP files are both sequences of length-prefixed records, some
// of them packed into chunks. This file holds what the two share.

// span is a run of records in a file: stored as they are, or packed in a chunk.
type span struct {
	offset, length int64
	chunk          bool   // must be loaded whole, to be decompressed or checked
	codec          string // "" if not compressed
	size           int64  // once decompressed
	crc            uint32 // of the decompressed bytes; 0 if unknown
	cut            bool   // the file ends inside it
}

// layout is what a walk over a file's top-level records finds.
type layout struct {
	spans    []span
	finished bool // the writer closed the file, and all of it is here
	// dataComplete says that the file holds all its messages, whatever became of its index.
	dataComplete bool
	end          int64 // of the last span or complete record
	missing      int64 // bytes of recording known to lie beyond the end of the file
}

// addPlain notes a record that is stored as it is.
func (l *layout) addPlain(offset, end int64) {
	if n := len(l.spans) - 1; n >= 0 && l.spans[n].size == 0 && !l.spans[n].chunk && l.spans[n].offset+l.spans[n].length == offset {
		l.spans[n].length = end - l.spans[n].offset
		return
	}
	l.spans = append(l.spans, span{offset: offset, length: end - offset})
}

// addChunk notes a chunk, or what there is of it, and returns where it ends.
func (l *layout) addChunk(w *window, s span) (int64, error) {
	if err := w.check(s.offset, uint64(s.length)); errors.Is(err, errShort) && !l.finished {
		s.length, s.cut = w.end-s.offset, true
	} else if err != nil {
		return 0, err
	}
	l.spans = append(l.spans, s)
	return s.offset + s.length, nil
}

// walk calls step on one top-level record after another. step returns where
// the next one starts. In an unfinished file, the walk ends quietly at a record
// that is incomplete, or at the zeros that a file system leaves after a power cut.
func (l *layout) walk(w *window, at int64, step func(at int64) (int64, error)) error {
	for at < w.end {
		next, err := step(at)
		if err != nil {
			if !l.finished && (errors.Is(err, errShort) || w.zeroFrom(at)) {
				break
			}
			return fmt.Errorf("byte %d: %w", at, err)
		}
		at = next
	}
	l.end = at
	return nil
}

// parser reads the records of a span. It remembers the topics that they declare.
type parser interface {
	// next parses one record. If that is no message, the result has no Topic.
	next(w *window, at int64) (m Message, end int64, err error)
}

// recordFile is an open ROS 1 bag or MCAP file.
type recordFile struct {
	layout
	file      *os.File
	size      int64
	newParser func(*topicSet) parser
	cache     *chunkCache
}

func openRecordFile(name string, walk func(*window) (layout, error), newParser func(*topicSet) parser, cache *chunkCache) (part, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	f := &recordFile{file: file, newParser: newParser, cache: cache}
	if f.size, err = file.Seek(0, io.SeekEnd); err == nil {
		f.layout, err = walk(&window{file: file, end: f.size})
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

func (f *recordFile) close() error { return f.file.Close() }

func (f *recordFile) scan(ctx context.Context, topics *topicSet, visit func(Message) error) (string, error) {
	p := f.newParser(topics)
	plain := &window{file: f.file}
	lost := f.size - f.end
	for i, s := range f.spans {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		w, at, locate := plain, s.offset, Location{chunk: inFile}
		plain.end = s.offset + s.length
		var held *cachedChunk
		if s.chunk {
			held = f.chunk(i)
			if held.err != nil && i == len(f.spans)-1 && !f.finished && !f.dataComplete {
				lost += s.length // a power cut can leave a chunk's length on disk, but not its content
				break
			} else if held.err != nil {
				return "", fmt.Errorf("chunk at byte %d: %w", s.offset, held.err)
			}
			if s.codec != "" {
				at, locate.chunk = 0, int32(i)
			}
			w = &window{data: held.data, start: at, end: at + int64(len(held.data))}
		}
		stop, err := f.scanSpan(p, w, at, locate, visit)
		if held != nil {
			f.cache.release(held)
		}
		switch {
		case s.cut && stop == at:
			lost += s.length
		case s.cut:
			lost += w.end - stop
		}
		if err != nil && (!s.cut || errors.As(err, new(locatedError)) || !errors.Is(err, errShort)) {
			return "", err
		}
	}
	if f.finished {
		return "", nil
	}
	if f.dataComplete {
		return "only its index is incomplete, and no message was lost", nil
	}
	return describeLoss(lost, f.missing), nil
}

// scanSpan visits the messages from at to the end of the window, and returns where it stopped.
func (f *recordFile) scanSpan(p parser, w *window, at int64, locate Location, visit func(Message) error) (int64, error) {
	for at < w.end {
		m, end, err := p.next(w, at)
		if err != nil {
			locate.offset = at
			return at, fmt.Errorf("%s: %w", f.position(locate), err)
		}
		if m.Topic != nil {
			m.At.chunk = locate.chunk
			if err := visit(m); err != nil {
				return at, err
			}
		}
		at = end
	}
	return at, nil
}

func describeLoss(incomplete, missing int64) string {
	text := "every complete record was read; "
	switch {
	case missing > 0:
		return text + "the last " + humanize.Bytes(uint64(incomplete+missing)) + " of the recording were lost"
	case incomplete > 0:
		return text + "an incomplete " + humanize.Bytes(uint64(incomplete)) + " at its end, and whatever followed, were lost"
	}
	return text + "whatever followed the last one was lost"
}

// chunk returns a chunk, which the caller releases, and starts on those after it.
func (f *recordFile) chunk(index int) *cachedChunk {
	held := f.cache.acquire(f, index)
	ahead, budget := runtime.GOMAXPROCS(0), int64(cacheBytes/2)
	for i := index + 1; i < min(len(f.spans), index+1+2*cacheChunks()) && ahead > 0; i++ {
		if s := f.spans[i]; s.chunk {
			budget -= s.size
			if budget < 0 {
				break
			}
			f.cache.release(f.cache.acquire(f, i))
			ahead--
		}
	}
	<-held.ready
	return held
}

func (f *recordFile) read(at Location) ([]byte, error) {
	if at.chunk == inFile {
		buffer := make([]byte, at.size)
		_, err := f.file.ReadAt(buffer, at.offset)
		return buffer, err
	}
	held := f.chunk(int(at.chunk))
	defer f.cache.release(held)
	if held.err != nil {
		return nil, held.err
	}
	if at.offset+int64(at.size) > int64(len(held.data)) {
		return nil, errors.New("the file changed while it was being read")
	}
	return slices.Clone(held.data[at.offset:][:at.size]), nil
}

func (f *recordFile) position(at Location) string {
	if at.chunk == inFile {
		return fmt.Sprintf("byte %d", at.offset)
	}
	return fmt.Sprintf("byte %d of the chunk at byte %d", at.offset, f.spans[at.chunk].offset)
}

// emptyPart is the last file of a split recording, when a crash left nothing in it.
type emptyPart struct{}

func (emptyPart) scan(context.Context, *topicSet, func(Message) error) (string, error) {
	return "nothing was written to it", nil
}
func (emptyPart) read(Location) ([]byte, error) { return nil, io.EOF }
func (emptyPart) position(Location) string      { return "byte 0" }
func (emptyPart) close() error                  { return nil }
