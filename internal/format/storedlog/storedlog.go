// Package storedlog reads a log that diffeolab has converted or simulated, or a
// folder of results that holds one, as a recording that can be paired anew.
package storedlog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"example.com/diffeolab/internal/format/frametable"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/userfile"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/parquetfile/vet"
	"example.com/diffeolab/internal/store/robotlog"
)

// Detect reports whether path is a Parquet file that diffeolab wrote, or a folder with such a log.
func Detect(path string) bool {
	if !usertable.IsParquet(File(path)) {
		return false
	}
	_, _, err := Header(path)
	return !errors.Is(err, parquetfile.ErrForeign)
}

// File returns the file in which a diffeolab log at path would be.
func File(path string) string {
	if inside := filepath.Join(path, "log.parquet"); userfile.Exists(inside) {
		return inside
	}
	return path
}

// Header is robotlog.ReadHeader for a user's file or folder, which may be damaged.
func Header(path string) (_ robotlog.Header, frames int, err error) {
	path = File(path)
	defer vet.Recover(path, &err)
	return robotlog.ReadHeader(path)
}

// Recording is an open log.
type Recording struct {
	recording.Listed
	Log *robotlog.Log
}

// Close closes the log.
func (s *Recording) Close() error {
	s.Log.Close()
	return nil
}

// Open opens the log. One that another program has saved again is read as a table of frames.
func Open(_ context.Context, path string) (_ recording.Recording, err error) {
	path = File(path)
	defer vet.Recover(path, &err)
	header, _, err := Header(path)
	if err != nil {
		return nil, err
	}
	log, err := robotlog.Open(path)
	if errors.Is(err, robotlog.ErrRewritten) {
		return frametable.OpenFile(path, header.Size)
	} else if err != nil {
		return nil, err
	}
	rows := recording.Samples{Count: len(log.Steps)}
	for _, step := range log.Steps {
		rows.Episodes = append(rows.Episodes, step.Episode)
		rows.Breaks = append(rows.Breaks, step.Command == "")
		if log.Interval > 0 {
			rows.Times = append(rows.Times, time.Duration(math.Round(step.Time*1e9)))
		}
	}
	frames := func(_ context.Context, wanted []int, yield func(recording.Frame) error) error {
		for _, i := range wanted {
			decode := func(recording.Detail) (recording.Picture, error) {
				im, err := log.Image(i)
				return recording.Picture{Image: im}, err
			}
			if err := yield(recording.Frame{Where: fmt.Sprintf("%s, row %d", path, i+1), DecodeIn: decode}); err != nil {
				return err
			}
		}
		return nil
	}
	images := &recording.Images{Sensor: log.Sensor, WrapX: log.WrapX, Masked: log.Masked, Paired: true}
	s := &Recording{Log: log}
	s.AddRows(recording.Source{Stream: recording.Stream{Name: "pixels", Type: "images", Images: images}, Frames: frames}, rows)
	s.AddRows(storedFields(log), rows)
	return s, nil
}

// storedFields offers the commands by name and by value, and the state.
func storedFields(log *robotlog.Log) recording.Source {
	fields := []recording.Field{{Path: "command", Text: true, Role: recording.Command, Exact: true}}
	values := recording.Value
	if log.Bins != nil {
		fields[0].Role, values = recording.Other, recording.Command
	}
	for i, name := range log.ValueNames {
		fields = append(fields, recording.Field{Path: fmt.Sprintf("values[%d]", i), Alias: name, Role: values, Meaning: recording.Rate})
	}
	for i, name := range log.StateNames {
		fields = append(fields, recording.Field{Path: fmt.Sprintf("state[%d]", i), Alias: name, Role: recording.State})
	}
	column := func(field int) (c recording.Column, _ error) {
		for _, step := range log.Steps {
			switch entry := field - 1; {
			case entry < 0:
				c.Text = append(c.Text, step.Command)
			case entry >= len(log.ValueNames):
				c.Numbers = append(c.Numbers, step.State[entry-len(log.ValueNames)])
			case step.Command != "":
				c.Numbers = append(c.Numbers, step.Values[entry])
			default:
				c.Numbers = append(c.Numbers, math.NaN())
			}
		}
		return c, nil
	}
	return recording.Source{Stream: recording.Stream{Name: "steps", Type: "table", Fields: fields}, Column: column}
}
