package ros

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/ros/bag"
	"example.com/diffeolab/internal/format/ros/msg"
	"example.com/diffeolab/internal/numeric/lists"
)

const (
	// maxArray is the longest array whose elements are fields, and maxFields the most fields in a topic.
	maxArray  = 1024
	maxFields = 4096
	// A topic that is not kept has its fields listed from this many first messages, and from one in this many after.
	sampleEvery = 101
)

// topic is all the messages of one name and type.
type topic struct {
	bag            *bag.Bag
	name, typeName string
	canonical      string // typeName, the same in ROS 1 and 2
	schemas        map[*bag.Topic]schema
	decoder        msg.Decoder
	count          int
	empty          int // images without data, which are not counted
	// fields have paths that start after the topic's name.
	fields []recording.Field
	listed map[string]bool
	// kept holds every message's time and fields, if they are likely to be asked for.
	kept   *table
	camera *camera
	// problem is the first failure to decode. It matters only if the topic is used.
	problem error
}

type schema struct {
	*msg.Schema
	err error
}

func newTopic(b *bag.Bag, source *bag.Topic) *topic {
	t := &topic{bag: b, name: source.Name, typeName: source.Type, canonical: msg.Canonical(source.Type),
		schemas: map[*bag.Topic]schema{}, listed: map[string]bool{}}
	if t.holdsImages() || t.rank() < notACommand || isTripleName(t.name) {
		t.kept = newTable(nil)
		t.kept.grows = true
	}
	return t
}

func (t *topic) addSource(source *bag.Topic) {
	definition := source.Definition
	if source.Language != "ros1msg" && source.Language != "ros2msg" {
		definition = "" // such as IDL: a built-in definition may serve
	}
	parsed, err := msg.Parse(source.Type, definition, msg.Wire(source.Encoding))
	t.schemas[source] = schema{parsed, err}
}

// is reports whether the topic has one of the given types.
func (t *topic) is(types ...string) bool { return slices.Contains(types, t.canonical) }

func (t *topic) holdsImages() bool { return t.is(imageType, compressedType, scanType) }

// maxArray keeps pixels and ranges out of the fields.
func (t *topic) maxArray() int {
	if t.holdsImages() {
		return 0
	}
	return maxArray
}

// decode decodes a message during a scan; of an image, only what precedes the pixels.
func (t *topic) decode(m bag.Message) (msg.Value, error) {
	s := t.schemas[m.Topic]
	if s.err != nil {
		return msg.Value{}, s.err
	}
	data, headOnly := m.Head, t.holdsImages() && t.camera != nil
	if !headOnly {
		var err error
		if data, err = t.bag.Data(m); err != nil {
			return msg.Value{}, err
		}
	}
	value, err := t.decoder.Decode(s.Schema, data)
	switch {
	case headOnly && errors.Is(err, msg.ErrShort):
		return value, nil
	case err == nil && t.is(imageType, compressedType) && len(value.Field("data").Bytes()) == 0:
		return value, errEmpty
	}
	return value, err
}

// errEmpty marks an image without data, which image_transport publishes when it cannot compress an encoding.
var errEmpty = errors.New("the message holds no image")

func (t *topic) add(m bag.Message) {
	t.count++
	sampled := t.count <= sampleEvery || t.count%sampleEvery == 0
	if t.kept == nil && !sampled {
		return
	}
	value, err := t.decode(m)
	if errors.Is(err, errEmpty) {
		t.count, t.empty = t.count-1, t.empty+1
		return
	}
	if err == nil && t.holdsImages() && t.camera == nil {
		t.camera, err = newCamera(t, value)
	}
	if err != nil && t.problem == nil {
		t.problem = fmt.Errorf("%s: %s: %w", t.bag.Position(m.At), t.name, err)
	}
	if t.kept != nil {
		before := len(t.kept.columns)
		t.kept.add(m, value, t.maxArray())
		sampled = len(t.kept.columns) > before
	}
	if sampled {
		t.listFields(value)
	}
}

// listFields adds the fields of a message that no earlier one had.
func (t *topic) listFields(value msg.Value) {
	var aliases []string // a named element's path by its index
	leaves := msg.Leaves{MaxArray: t.maxArray(), Named: true}
	index := -1
	leaves.Visit = func(path []byte, leaf msg.Value) {
		index++
		if t.listed[string(path)] || len(t.fields) >= maxFields {
			return
		}
		if aliases == nil {
			byIndex := msg.Leaves{MaxArray: leaves.MaxArray, Visit: func(path []byte, _ msg.Value) { aliases = append(aliases, string(path)) }}
			byIndex.Walk(value)
		}
		field := recording.Field{Path: string(path), Text: leaf.IsText()}
		if alias := aliases[index]; alias != field.Path && !t.listed[alias] {
			field.Alias = alias
		}
		t.listed[field.Path], t.listed[aliases[index]] = true, true
		t.fields = append(t.fields, field)
	}
	leaves.Walk(value)
}

// local strips the topic's name from paths.
func (t *topic) local(paths []string) []string {
	return lists.Map(paths, func(path string) string { return strings.TrimPrefix(path, t.name) })
}

func (t *topic) stream() recording.Stream {
	s := recording.Stream{Name: t.name, Type: t.typeName, Count: t.count}
	if t.camera != nil {
		images := t.camera.images
		s.Images = &images
	}
	for _, field := range t.fields {
		field.Path = t.name + field.Path
		if field.Alias != "" {
			field.Alias = t.name + field.Alias
		}
		s.Fields = append(s.Fields, field)
	}
	return s
}
