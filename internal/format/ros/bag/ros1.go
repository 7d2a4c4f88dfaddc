package bag

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// The ROS 1 bag format, version 2.0: wiki.ros.org/Bags/Format/2.0.

const (
	ros1Prefix = "#ROSBAG V"
	ros1Magic  = ros1Prefix + "2.0\n"

	ros1Message    = 0x02
	ros1BagHeader  = 0x03
	ros1Index      = 0x04
	ros1Chunk      = 0x05
	ros1ChunkInfo  = 0x06
	ros1Connection = 0x07
)

var le = binary.LittleEndian

// ros1Fields is a list of length-prefixed name=value pairs. The first failure sticks.
type ros1Fields struct {
	data []byte
	err  error
}

// find returns the value of a field, or nil.
func (f *ros1Fields) find(name string) []byte {
	for rest := f.data; len(rest) > 0 && f.err == nil; {
		if len(rest) < 4 || uint64(le.Uint32(rest)) > uint64(len(rest)-4) {
			f.err = errors.New("a field runs past the end of the record's header")
			break
		}
		field := rest[4:][:le.Uint32(rest)]
		if key, value, _ := bytes.Cut(field, []byte("=")); string(key) == name {
			return value
		}
		rest = rest[4+len(field):]
	}
	return nil
}

// number returns a required little-endian field of the given width.
func (f *ros1Fields) number(name string, width int) uint64 {
	value := f.find(name)
	if len(value) != width {
		if f.err == nil {
			f.err = fmt.Errorf("the record has no %d-byte field %q", width, name)
		}
		return 0
	}
	var padded [8]byte
	copy(padded[:], value)
	return le.Uint64(padded[:])
}

// ros1Record is a record whose header has been read. Its data may run past the window.
type ros1Record struct {
	ros1Fields
	op         uint64
	start, end int64 // of the data
}

func readROS1Record(w *window, at int64) (r ros1Record, err error) {
	prefix, err := w.bytes(at, 4)
	if err != nil {
		return r, err
	}
	length := uint64(le.Uint32(prefix))
	header, err := w.bytes(at+4, length+4)
	if err != nil {
		return r, err
	}
	r.data = header[:length]
	r.op = r.number("op", 1)
	r.start = at + 8 + int64(length)
	r.end = r.start + int64(le.Uint32(header[length:]))
	if r.op == ros1Index { // the recorders of 2010 overstated its length, which ROS itself never reads
		const entrySize = 12
		r.end = min(r.end, r.start+entrySize*int64(r.number("count", 4)))
	}
	return r, r.err
}

func (r *ros1Record) check(w *window) error { return w.check(r.start, uint64(r.end-r.start)) }

func ros1Layout(w *window) (layout, error) {
	var l layout
	var indexAt int64    // 0 until the writer closes the bag
	var unindexed uint64 // chunks that the index has yet to describe
	err := l.walk(w, int64(len(ros1Magic)), func(at int64) (int64, error) {
		if at == indexAt {
			l.finished = false // from here on, a cut costs only the index
		}
		r, err := readROS1Record(w, at)
		if err != nil {
			return 0, err
		}
		if r.op == ros1Chunk {
			return l.addROS1Chunk(w, r, indexAt == 0)
		}
		if err := r.check(w); err != nil {
			return 0, err
		}
		switch r.op {
		case ros1BagHeader:
			indexAt, unindexed = int64(r.number("index_pos", 8)), r.number("chunk_count", 4)
			l.finished, l.missing = indexAt > 0 && indexAt <= w.end, max(0, indexAt-w.end)
			if r.find("encryptor") != nil {
				return 0, errors.New("the bag is encrypted; `rosbag decrypt` makes it readable")
			}
		case ros1Message, ros1Connection:
			l.addPlain(at, r.end)
		case ros1ChunkInfo:
			unindexed--
		case ros1Index:
		default:
			return 0, fmt.Errorf("unknown kind of record, %#02x", r.op)
		}
		return r.end, r.err
	})
	l.dataComplete = indexAt > 0 && indexAt <= l.end
	l.finished = l.dataComplete && unindexed == 0 && l.end == w.end
	return l, err
}

func (l *layout) addROS1Chunk(w *window, r ros1Record, active bool) (int64, error) {
	codec, size := string(r.find("compression")), r.number("size", 4)
	if codec == "none" {
		codec = ""
	}
	if err := errors.Join(r.err, checkChunk(codec, size)); err != nil {
		return 0, err
	}
	s := span{offset: r.start, length: r.end - r.start, chunk: codec != "", codec: codec, size: int64(size)}
	if active && s.length == 0 {
		// A chunk's lengths are filled in when it is closed; this one never was.
		if codec == "" {
			return r.start, nil
		}
		s.length, s.size, s.cut = w.end-r.start, MaxRecord, true
	}
	return l.addChunk(w, s)
}

type ros1Parser struct {
	topics      *topicSet
	connections map[uint64]*Topic
}

func newROS1Parser(topics *topicSet) parser {
	return &ros1Parser{topics, map[uint64]*Topic{}}
}

func (p *ros1Parser) next(w *window, at int64) (Message, int64, error) {
	r, err := readROS1Record(w, at)
	if err == nil {
		err = r.check(w)
	}
	if err != nil {
		return Message{}, 0, err
	}
	switch r.op {
	case ros1Connection:
		return Message{}, r.end, p.connect(w, r)
	case ros1Message:
		id, stamp := r.number("conn", 4), r.number("time", 8)
		if r.err != nil {
			return Message{}, 0, r.err
		}
		if p.connections[id] == nil {
			return Message{}, 0, fmt.Errorf("a message is on connection %d, which no record declares", id)
		}
		m, err := w.message(p.connections[id], int64(uint32(stamp))*1e9+int64(stamp>>32), r.start, r.end-r.start)
		return m, r.end, err
	}
	return Message{}, 0, fmt.Errorf("a chunk holds a record of kind %#02x", r.op)
}

func (p *ros1Parser) connect(w *window, r ros1Record) error {
	id, name := r.number("conn", 4), string(r.find("topic"))
	if r.err != nil || p.connections[id] != nil {
		return r.err
	}
	data, err := w.bytes(r.start, uint64(r.end-r.start))
	if err != nil {
		return err
	}
	fields := ros1Fields{data: data}
	p.connections[id] = p.topics.intern(Topic{
		Name: name, Type: string(fields.find("type")), Encoding: "ros1",
		Definition: string(fields.find("message_definition")), Language: "ros1msg",
	})
	return fields.err
}
