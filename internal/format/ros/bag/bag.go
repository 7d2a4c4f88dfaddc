// Package bag reads the containers that ROS records into: ROS 1 bags, MCAP
// files and ROS 2 SQLite bags, whole or split, plain or compressed. It yields
// serialised messages; package msg decodes them.
//
// No index in a file is trusted or needed, so a recording that a crash cut off
// reads like any other, up to its last complete record.
package bag

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/numeric/lists"
)

// MaxRecord is the largest record, chunk or message, in bytes once decompressed.
const MaxRecord = recording.MaxRecordBytes

// headSize is how much of a large message Scan reads unasked: enough for its header.
const headSize = 1 << 10

// Topic is a named stream of messages of one type.
type Topic struct {
	Name, Type string
	// Encoding says how messages are serialised: "ros1", "cdr", or one foreign to ROS.
	Encoding string
	// Definition describes Type in the given Language ("ros1msg", "ros2msg", ...).
	// Both are empty if the file does not say.
	Definition, Language string
}

// Location says where a message is stored.
type Location struct {
	part, chunk int32 // chunk is the index of a compressed span, or inFile
	offset      int64 // in the chunk, in the file, or a row id
	size        int32
	packed      bool // the message is itself compressed
}

const inFile = -1

// File returns the index of the file that holds the message.
func (l Location) File() int { return int(l.part) }

// Message is one recorded message. It is valid only during the call that receives it.
type Message struct {
	Topic *Topic
	Time  int64 // when it was recorded, in nanoseconds
	At    Location
	// Index counts the messages in stored order.
	Index int
	// Head is the start of the serialised message, often all of it.
	Head  []byte
	whole bool
}

// part is one file of a bag.
type part interface {
	// scan visits every complete message, and describes what a crash took, if anything.
	scan(ctx context.Context, topics *topicSet, visit func(Message) error) (loss string, err error)
	read(at Location) ([]byte, error)
	position(at Location) string
	close() error
}

// Bag is a recording in one or several files.
type Bag struct {
	// Topics lists the topics in order of appearance, and Losses describes
	// whatever is missing from the recording. Scan fills in both.
	Topics []*Topic
	Losses []string

	listing listing
	parts   []part
	topics  topicSet
	chunks  chunkCache
	scratch string // a temporary folder, made when first needed
}

// Open opens a bag file or a folder that holds one recording.
func Open(path string) (*Bag, error) {
	listing, err := list(path)
	if err != nil {
		return nil, err
	}
	b := &Bag{listing: listing, topics: topicSet{known: map[Topic]*Topic{}}}
	for _, name := range listing.files {
		p, err := b.openPart(name)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", name, err), b.Close())
		}
		b.parts = append(b.parts, p)
	}
	return b, nil
}

// Close releases the bag's files.
func (b *Bag) Close() error {
	errs := lists.Map(b.parts, part.close)
	if b.scratch != "" {
		errs = append(errs, os.RemoveAll(b.scratch))
	}
	return errors.Join(errs...)
}

// Scan visits every message in stored order, which need not be the order in
// time. An error from visit comes back with the message's file and position.
func (b *Bag) Scan(ctx context.Context, visit func(Message) error) error {
	b.Losses = append([]string(nil), b.listing.losses...)
	count := 0
	for i, p := range b.parts {
		loss, err := p.scan(ctx, &b.topics, func(m Message) (err error) {
			m.Index = count
			count++
			m.At.part = int32(i)
			// rosbag2 can compress each message; no CDR header looks like zstd's magic.
			if m.Topic.Encoding == "cdr" && bytes.HasPrefix(m.Head, zstdMagic) {
				m.At.packed = true
				if m.whole {
					m.Head, err = unpack(m.Head)
				} else {
					m.Head, err = b.Read(m.At)
				}
				m.whole = true
			}
			if err == nil {
				err = visit(m)
			}
			if err != nil {
				return locatedError{fmt.Errorf("%s: %s: %w", p.position(m.At), m.Topic.Name, err)}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", b.listing.files[i], err)
		}
		if loss != "" {
			b.Losses = append(b.Losses, fmt.Sprintf("%s is cut off: %s.", b.listing.subject(i), loss))
		}
	}
	if count < b.listing.messages {
		b.Losses = append(b.Losses, fmt.Sprintf("%d of the %d messages that %s lists are lost.",
			b.listing.messages-count, b.listing.messages, metadataName))
	}
	b.Topics = b.topics.list
	return nil
}

// Data returns the whole of a message that Scan is visiting.
func (b *Bag) Data(m Message) ([]byte, error) {
	if m.whole {
		return m.Head, nil
	}
	return b.Read(m.At)
}

// Read returns a message in memory of its own. It is safe for concurrent use,
// and fastest when messages are read roughly in stored order.
func (b *Bag) Read(at Location) ([]byte, error) {
	data, err := b.parts[at.part].read(at)
	if err != nil || !at.packed {
		return data, err
	}
	return unpack(data)
}

// Position names a message's file and its place in it, for an error message.
func (b *Bag) Position(at Location) string {
	return b.listing.files[at.part] + ": " + b.parts[at.part].position(at)
}

// locatedError already says where in its file it arose.
type locatedError struct{ error }

func (e locatedError) Unwrap() error { return e.error }

// topicSet gives one identity to a topic, however many publishers and files repeat it.
type topicSet struct {
	known map[Topic]*Topic
	list  []*Topic
}

func (s *topicSet) intern(t Topic) *Topic {
	if s.known[t] == nil {
		s.known[t] = &t
		s.list = append(s.list, &t)
	}
	return s.known[t]
}
