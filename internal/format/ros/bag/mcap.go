package bag

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
)

// The MCAP format: mcap.dev/spec. Records of other kinds than these are skipped,
// and so are fields that later versions add at the end of a record.

const (
	mcapMagic = "\x89MCAP0\r\n"

	mcapFooter  = 0x02
	mcapSchema  = 0x03
	mcapChannel = 0x04
	mcapMessage = 0x05
	mcapChunk   = 0x06
	mcapDataEnd = 0x0F

	mcapPrefixSize  = 1 + 8         // kind and length
	mcapMessageSize = 2 + 4 + 8 + 8 // channel, sequence, log time, publish time
)

var errMCAPField = errors.New("a field runs past the end of its record")

// mcapFields reads a record's fields in order. The first failure sticks.
type mcapFields struct {
	data []byte
	err  error
}

func (f *mcapFields) take(n uint64) []byte {
	if n > uint64(len(f.data)) {
		f.data, f.err = nil, errMCAPField
		return nil
	}
	taken := f.data[:n]
	f.data = f.data[n:]
	return taken
}

func (f *mcapFields) number(width uint64) uint64 {
	var padded [8]byte
	copy(padded[:], f.take(width))
	return le.Uint64(padded[:])
}

func (f *mcapFields) text() string { return string(f.take(f.number(4))) }

// readMCAPPrefix returns a record's kind, and where its content starts and how long it is.
func readMCAPPrefix(w *window, at int64) (op byte, start int64, length uint64, err error) {
	prefix, err := w.bytes(at, mcapPrefixSize)
	if err != nil {
		return 0, 0, 0, err
	}
	if prefix[0] == 0 {
		return 0, 0, 0, errors.New("0 is no kind of record")
	}
	return prefix[0], at + mcapPrefixSize, le.Uint64(prefix[1:]), nil
}

func mcapLayout(w *window) (layout, error) {
	var l layout
	magic := int64(len(mcapMagic))
	if w.end >= 2*magic {
		tail, err := w.bytes(w.end-magic, uint64(magic))
		if err != nil {
			return l, err
		}
		l.finished = string(tail) == mcapMagic
	}
	unchecked, footer := false, false // unchecked: some messages have no chunk's checksum over them
	err := l.walk(w, magic, func(at int64) (int64, error) {
		op, start, length, err := readMCAPPrefix(w, at)
		if err != nil {
			return 0, err
		}
		if op == mcapChunk {
			next, err := l.addMCAPChunk(w, start, length)
			unchecked = unchecked || (err == nil && l.spans[len(l.spans)-1].crc == 0)
			return next, err
		}
		if length > uint64(w.end-start) { // no other limit: an attachment of any size is skipped
			return 0, errShort
		}
		switch op {
		case mcapSchema, mcapChannel, mcapMessage:
			unchecked = unchecked || op == mcapMessage
			l.addPlain(at, start+int64(length))
		case mcapDataEnd:
			if unchecked && !l.dataComplete {
				err = checkMCAPData(w, at)
			}
			l.dataComplete = true
		case mcapFooter:
			footer, l.dataComplete = true, true
			return w.end, nil
		}
		return start + int64(length), err
	})
	if err == nil && l.finished && !footer {
		err = fmt.Errorf("byte %d: the records do not end in a footer", l.end)
	}
	return l, err
}

// checkMCAPData compares everything before a Data End record with the checksum in it.
func checkMCAPData(w *window, at int64) error {
	field, err := w.bytes(at+mcapPrefixSize, 4)
	if err != nil || le.Uint32(field) == 0 {
		return err
	}
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, io.NewSectionReader(w.file, 0, at)); err != nil {
		return err
	}
	if sum.Sum32() != le.Uint32(field) {
		return errors.New("the data before this point does not match its checksum")
	}
	return nil
}

func (l *layout) addMCAPChunk(w *window, start int64, length uint64) (int64, error) {
	const longestHeader = 128
	if err := w.check(start, length); err != nil && !errors.Is(err, errShort) {
		return 0, err
	}
	header, err := w.bytes(start, min(length, longestHeader, uint64(w.end-start)))
	if err != nil {
		return 0, err
	}
	f := mcapFields{data: header}
	f.take(8 + 8) // the times of the first and last message
	size, crc, codec, stored := f.number(8), f.number(4), f.text(), f.number(8)
	used := uint64(len(header) - len(f.data))
	switch {
	case f.err != nil && uint64(len(header)) < min(length, longestHeader):
		return 0, errShort
	case f.err != nil || stored > length-used:
		return 0, errMCAPField
	}
	if err := checkChunk(codec, size); err != nil {
		return 0, err
	}
	_, err = l.addChunk(w, span{offset: start + int64(used), length: int64(stored),
		chunk: codec != "" || crc != 0, codec: codec, size: int64(size), crc: uint32(crc)})
	return min(start+int64(length), w.end), err
}

type mcapParser struct {
	topics   *topicSet
	schemas  map[uint64]Topic
	channels map[uint64]*Topic
}

func newMCAPParser(topics *topicSet) parser {
	return &mcapParser{topics, map[uint64]Topic{}, map[uint64]*Topic{}}
}

func (p *mcapParser) next(w *window, at int64) (Message, int64, error) {
	op, start, length, err := readMCAPPrefix(w, at)
	if err == nil {
		err = w.check(start, length)
	}
	if err != nil {
		return Message{}, 0, err
	}
	end := start + int64(length)
	switch op {
	case mcapMessage:
		m, err := p.message(w, start, end)
		return m, end, err
	case mcapSchema, mcapChannel:
		data, err := w.bytes(start, length)
		if err == nil {
			err = p.declare(op, mcapFields{data: data})
		}
		return Message{}, end, err
	}
	return Message{}, end, nil
}

func (p *mcapParser) message(w *window, start, end int64) (Message, error) {
	if end-start < mcapMessageSize {
		return Message{}, errMCAPField
	}
	header, err := w.bytes(start, mcapMessageSize)
	if err != nil {
		return Message{}, err
	}
	id, time := uint64(le.Uint16(header)), le.Uint64(header[6:])
	if p.channels[id] == nil {
		return Message{}, fmt.Errorf("a message is on channel %d, which no record declares", id)
	}
	return w.message(p.channels[id], int64(min(time, math.MaxInt64)), start+mcapMessageSize, end-start-mcapMessageSize)
}

func (p *mcapParser) declare(op byte, f mcapFields) error {
	id := f.number(2)
	if op == mcapSchema {
		schema := Topic{Type: f.text(), Language: f.text(), Definition: f.text()}
		if id != 0 { // 0 stands for no schema
			p.schemas[id] = schema
		}
		return f.err
	}
	schemaID := f.number(2)
	topic, known := p.schemas[schemaID]
	topic.Name, topic.Encoding = f.text(), f.text()
	switch {
	case f.err != nil || p.channels[id] != nil:
		return f.err
	case schemaID != 0 && !known:
		return fmt.Errorf("%s has schema %d, which no record declares", topic.Name, schemaID)
	}
	p.channels[id] = p.topics.intern(topic)
	return nil
}
