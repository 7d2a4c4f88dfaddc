package streams

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
)

// Field is a field with the stream that it is in.
type Field struct {
	recording.Field
	Stream recording.Stream
}

// Name is what the log calls the field: a name if it has one, rather than a position.
func (f Field) Name() string {
	switch {
	case f.Alias == "" || !strings.HasSuffix(f.Path, "]"):
		return f.Path
	case f.Stream.Clock != "":
		// A table's columns need not repeat the list that they are in.
		return strings.TrimPrefix(f.Alias, "observation.state.")
	}
	return f.Alias
}

// IsBelow reports whether the field is a part or an entry of what name stands for.
func (f Field) IsBelow(name string) bool {
	return naming.IsPart(strings.TrimPrefix(f.Path, "/"), strings.TrimPrefix(name, "/"))
}

// IsIn reports whether fields has this one.
func (f Field) IsIn(fields []Field) bool {
	return slices.ContainsFunc(fields, func(other Field) bool { return other.Path == f.Path })
}

// Fields lists the fields that pass a test, or all if it is nil. It leaves out empty streams.
func Fields(r recording.Recording, keep func(Field) bool) []Field {
	var fields []Field
	for _, s := range r.Streams() {
		for _, f := range s.Fields {
			if s.Count > 0 && (keep == nil || keep(Field{f, s})) {
				fields = append(fields, Field{f, s})
			}
		}
	}
	return fields
}

// A Match says whether a name stands for a field.
type Match func(f Field, name string) bool

// Named returns those of all that names stand for, each once. A name is tried as
// a path, then loosely or as an alias, then by each of groups, and last as the
// start of several paths.
func Named(all []Field, names []string, groups ...Match) ([]Field, error) {
	isPath := func(f Field, name string) bool { return f.Path == name }
	isAlike := func(f Field, name string) bool {
		return SameName(f.Path, name) || f.Alias != "" && (SameName(f.Alias, name) || SameName(f.Name(), name))
	}
	matches := slices.Concat([]Match{isPath, isAlike}, groups, []Match{Field.IsBelow})
	var fields []Field
	for _, name := range names {
		var found []Field
		for i := 0; i < len(matches) && len(found) == 0; i++ {
			found = lists.Where(all, func(f Field) bool { return matches[i](f, name) })
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("there is no field %q; %s", name, naming.Hint(name, Paths(all)))
		}
		fields = append(fields, lists.Where(found, func(f Field) bool { return !f.IsIn(fields) })...)
	}
	return fields, nil
}

// Paths lists the fields' paths.
func Paths(fields []Field) []string {
	return lists.Map(fields, func(f Field) string { return f.Path })
}

// AlignedWith reports whether the field's messages belong to those of a stream, one to one.
func (f Field) AlignedWith(s recording.Stream) bool {
	return f.Stream.Name == s.Name || s.Clock != "" && f.Stream.Clock == s.Clock
}

// Reading is the content of one field, with the samples of its stream.
type Reading struct {
	Field
	Column  recording.Column
	Samples recording.Samples
}

// Read makes one pass over the recording, for the samples of a leading stream and all the fields.
func Read(ctx context.Context, r recording.Recording, lead recording.Stream, fields []Field) (recording.Samples, []Reading, error) {
	requests := []recording.Request{{Stream: lead.Name}}
	requestOf := map[string]int{lead.Name: 0}
	columns := make([]int, len(fields))
	for i, f := range fields {
		if _, known := requestOf[f.Stream.Name]; !known {
			requestOf[f.Stream.Name] = len(requests)
			requests = append(requests, recording.Request{Stream: f.Stream.Name})
		}
		request := &requests[requestOf[f.Stream.Name]]
		columns[i] = len(request.Fields)
		request.Fields = append(request.Fields, f.Path)
	}
	answers, err := r.Read(ctx, requests...)
	if err != nil {
		return recording.Samples{}, nil, err
	}
	readings := make([]Reading, len(fields))
	for i, f := range fields {
		samples := answers[requestOf[f.Stream.Name]]
		readings[i] = Reading{f, samples.Columns[columns[i]], samples}
	}
	return answers[0], readings, nil
}
