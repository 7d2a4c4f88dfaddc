package recording

import (
	"context"
	"fmt"
	"slices"

	"example.com/diffeolab/internal/numeric/lists"
)

// Listed is a Recording whose tables are in memory and whose images are read
// on demand. Every format but the bags builds one.
type Listed struct {
	Sources []Source
	// Tried is what Files returns.
	Tried []string
	notes []string
}

// Source is a stream with the means to read it.
type Source struct {
	Stream
	// Samples has no Columns.
	Samples Samples
	// Column reads the field at a position in Fields.
	Column func(field int) (Column, error)
	Frames FrameReader
}

// FrameReader is Recording.Frames for one stream.
type FrameReader func(ctx context.Context, wanted []int, yield func(Frame) error) error

// rowClock is shared by a table and the images that its rows name.
const rowClock = "rows"

// AddRows adds a stream with a message for each row of the recording's table.
func (l *Listed) AddRows(s Source, rows Samples) {
	s.Count, s.Clock, s.Samples = rows.Count, rowClock, rows
	l.Sources = append(l.Sources, s)
}

// AddNotes passes on the notes of a table that was read.
func (l *Listed) AddNotes(notes []string) { l.notes = append(l.notes, notes...) }

// Notef adds to the Notes.
func (l *Listed) Notef(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

func (l *Listed) Streams() []Stream {
	return lists.Map(l.Sources, func(s Source) Stream { return s.Stream })
}

// Source returns the stream of a name.
func (l *Listed) Source(name string) (Source, error) {
	i := slices.IndexFunc(l.Sources, func(s Source) bool { return s.Name == name })
	if i < 0 {
		return Source{}, fmt.Errorf("there is no stream %q", name)
	}
	return l.Sources[i], nil
}

func (l *Listed) Read(_ context.Context, requests ...Request) ([]Samples, error) {
	answers := make([]Samples, len(requests))
	for i, request := range requests {
		s, err := l.Source(request.Stream)
		if err != nil {
			return nil, err
		}
		answers[i] = s.Samples
		for _, path := range request.Fields {
			field := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Path == path })
			if field < 0 {
				return nil, fmt.Errorf("there is no field %q", path)
			}
			column, err := s.Column(field)
			if err != nil {
				return nil, err
			}
			answers[i].Columns = append(answers[i].Columns, column)
		}
	}
	return answers, nil
}

func (l *Listed) Frames(ctx context.Context, stream string, wanted []int, yield func(Frame) error) error {
	s, err := l.Source(stream)
	if err != nil {
		return err
	}
	return s.Frames(ctx, wanted, yield)
}

func (l *Listed) Notes() []string { return l.notes }
func (l *Listed) Files() []string { return l.Tried }
func (l *Listed) Close() error    { return nil }
