// Package ros presents a ROS 1 or ROS 2 bag as a recording: a stream per topic,
// with a field for every number and text in its messages.
package ros

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/ros/bag"
	"example.com/diffeolab/internal/format/ros/msg"
)

// Recording is an open bag. It implements recording.Recording.
type Recording struct {
	path   string
	bag    *bag.Bag
	topics []*topic // by name
	clock  clock
	paired *triples // nil unless the bag has the Y0, U0, Y1 layout
}

// Detect returns a test for bags in one kind of container.
func Detect(container bag.Container) func(path string) bool {
	return func(path string) bool {
		_, err := os.Stat(filepath.Join(path, "log.csv")) // a folder of frames may keep the bag that they came from
		return err != nil && bag.Detect(path) == container
	}
}

// Open walks through a bag once. On the way it keeps the times and places of
// images and the values of likely commands, which is all that most conversions need.
func Open(ctx context.Context, path string) (*Recording, error) {
	b, err := bag.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Recording{path: path, bag: b, clock: clock{origin: math.MaxInt64}}
	if err := r.listTopics(ctx); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return r, nil
}

func (r *Recording) listTopics(ctx context.Context) error {
	// Publishers of one topic may each bring their own definition of its type.
	type identity struct{ name, typeName string }
	known := map[identity]*topic{}
	of := map[*bag.Topic]*topic{}
	topicOf := func(source *bag.Topic) *topic {
		if of[source] == nil {
			id := identity{source.Name, msg.Canonical(source.Type)}
			if known[id] == nil {
				known[id] = newTopic(r.bag, source)
				r.topics = append(r.topics, known[id])
			}
			of[source] = known[id]
			of[source].addSource(source)
		}
		return of[source]
	}
	err := r.bag.Scan(ctx, func(m bag.Message) error {
		r.clock.origin, r.clock.end = min(r.clock.origin, m.Time), max(r.clock.end, m.Time)
		topicOf(m.Topic).add(m)
		return nil
	})
	if err != nil {
		return err
	}
	for _, source := range r.bag.Topics {
		topicOf(source)
	}
	slices.SortStableFunc(r.topics, func(a, b *topic) int { return strings.Compare(a.name, b.name) })
	for _, t := range r.topics {
		// The paper's triples are matched by equal times, whatever those are.
		if t.camera != nil && !isTripleName(t.name) {
			r.clock.leaveOutUnstarted(t)
			r.clock.findResets(t)
		}
	}
	uses := map[string]int{}
	for _, t := range r.topics {
		uses[t.name]++
		if uses[t.name] > 1 { // one name, another type
			t.name += fmt.Sprint("#", uses[t.name])
		}
		t.kept.sort(&r.clock)
		if t.camera != nil && t.kept.interleaved() {
			return fmt.Errorf("the files in %s hold %s at the same times, so they are not one recording: give one of them", r.path, t.name)
		}
	}
	assignRoles(r.topics)
	r.paired, err = findTriples(r.topics)
	return err
}

func (r *Recording) find(name string) (*topic, error) {
	if i := slices.IndexFunc(r.topics, func(t *topic) bool { return t.name == name }); i >= 0 {
		return r.topics[i], nil
	}
	return nil, fmt.Errorf("%s has no topic %s", r.path, name)
}

// Streams implements recording.Recording.
func (r *Recording) Streams() []recording.Stream {
	var streams []recording.Stream
	if r.paired != nil {
		streams = append(streams, r.paired.stream())
	}
	for _, t := range r.topics {
		if !r.paired.includes(t) {
			streams = append(streams, t.stream())
		}
	}
	return streams
}

// Read implements recording.Recording. Messages are in order of time.
func (r *Recording) Read(ctx context.Context, requests ...recording.Request) ([]recording.Samples, error) {
	all := make([]recording.Samples, len(requests))
	topics, tables := make([]*topic, len(requests)), make([]*table, len(requests))
	unread := map[*bag.Topic][]int{}
	for i, request := range requests {
		t, err := r.find(request.Stream)
		if err != nil {
			return nil, err
		}
		topics[i], tables[i] = t, t.kept
		if t.problem != nil && len(request.Fields) > 0 {
			return nil, t.problem
		}
		if t.kept == nil {
			tables[i] = newTable(t.local(request.Fields))
			for source := range t.schemas {
				unread[source] = append(unread[source], i)
			}
		}
	}
	if len(unread) > 0 {
		err := r.bag.Scan(ctx, func(m bag.Message) error {
			for _, i := range unread[m.Topic] {
				value, err := topics[i].decode(m)
				if err != nil && len(requests[i].Fields) > 0 {
					return err
				}
				tables[i].add(m, value, topics[i].maxArray())
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for i, t := range topics {
		if r.paired.includes(t) {
			all[i] = r.paired.samples(requests[i].Fields)
			continue
		}
		tables[i].sort(&r.clock)
		all[i] = tables[i].samples(&r.clock, t.local(requests[i].Fields))
		if t.hasSeveralPublishers() {
			holdValues(all[i])
		}
	}
	return all, nil
}

// Frames implements recording.Recording.
func (r *Recording) Frames(ctx context.Context, stream string, wanted []int, yield func(recording.Frame) error) error {
	t, err := r.find(stream)
	if err != nil {
		return err
	}
	if t.camera == nil {
		return errors.Join(fmt.Errorf("%s holds no images", stream), t.problem)
	}
	for _, i := range wanted {
		source, row := t, i
		if r.paired.includes(t) {
			source, row = r.paired.frames[i].topic, r.paired.frames[i].image
		}
		if err := errors.Join(ctx.Err(), yield(source.frame(row))); err != nil {
			return err
		}
	}
	return nil
}

// Notes implements recording.Recording.
func (r *Recording) Notes() []string {
	notes := slices.Concat(r.bag.Losses, r.clock.allNotes())
	for _, t := range r.topics {
		if t.empty > 0 && t.count > 0 {
			notes = append(notes, fmt.Sprintf("%d messages of %s hold no image, and were left out.", t.empty, t.name))
		}
		// Nobody misses the fields of /rosout, but a command or image that cannot be read is news.
		if t.problem != nil && t.kept != nil {
			notes = append(notes, fmt.Sprintf("%s cannot be decoded: %v.", t.name, errors.Unwrap(t.problem)))
		}
	}
	if r.paired != nil && r.paired.incomplete > 0 {
		notes = append(notes, fmt.Sprintf("%d Y0 frames have no U0 and Y1 of the same time, and were left out.", r.paired.incomplete))
	}
	return notes
}

// Files implements recording.Recording. A bag names no other files.
func (r *Recording) Files() []string { return nil }

// Close implements recording.Recording.
func (r *Recording) Close() error { return r.bag.Close() }
