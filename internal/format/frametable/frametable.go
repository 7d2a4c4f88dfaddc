// Package frametable reads a CSV or Parquet table with a row per frame, which
// names its image file or holds the image itself.
package frametable

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/framefolder"
	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/userfile"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/naming"
)

// Detect reports whether path is a table, or a folder with one.
func Detect(path string) bool {
	if userfile.IsFolder(path) {
		return len(In(path)) > 0
	}
	return IsTable(path) || usertable.IsParquet(path)
}

// Open reads the table at path, or the one in the folder there.
func Open(ctx context.Context, path string) (opened recording.Recording, err error) {
	tables := In(path)
	switch len(tables) {
	case 0:
		return OpenFile(path, frame.Size{})
	case 1:
		opened, err = OpenFile(tables[0], frame.Size{})
	default:
		err = notALog{fmt.Errorf("%s holds several tables, %s: give the one to read, or name it log.csv",
			path, userfile.List(tables))}
	}
	// Tables of something else may lie among a folder's frames.
	images, _ := framefolder.Images(path)
	if errors.Is(err, recording.ErrUnknown) && len(images) > 1 && !isLogName(tables[0]) {
		return framefolder.Open(ctx, path)
	}
	return opened, err
}

// notALog is a recording.ErrUnknown with a message of its own.
type notALog struct{ error }

func (notALog) Is(target error) bool { return target == recording.ErrUnknown }

func isLogName(path string) bool {
	// Windows hides the .txt that Notepad adds.
	name := strings.ToLower(filepath.Base(path))
	return name == "log.csv.txt" || IsTable(name) && userfile.Stem(name) == "log"
}

// IsTable reports whether a file is named like a table.
func IsTable(name string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".parquet"}, strings.ToLower(filepath.Ext(name)))
}

// In returns the tables in a folder: only those named log, if there are any.
func In(folder string) []string {
	if logs := userfile.In(folder, isLogName); len(logs) > 0 {
		return logs
	}
	return userfile.In(folder, IsTable)
}

// OpenFile reads a table. It is given the size of bare pixels, if the file's footer has it.
func OpenFile(path string, size frame.Size) (recording.Recording, error) {
	table, err := Read(path)
	if err != nil {
		return nil, err
	}
	l := &recording.Listed{}
	l.AddNotes(table.Notes)
	images := ImageColumns(table)
	if len(images) > 0 && !slices.ContainsFunc(images, func(c *usertable.Column) bool { return c.Binary }) && isMisSorted(table, images[0]) {
		table.SortBy(images[0], naming.CompareNatural)
		l.Notef("The table lists its frames as 1, 10, 2. They were put in the order of their numbers.")
	}
	rows, err := Rows(table)
	if err != nil {
		return nil, err
	}
	for _, column := range images {
		s, err := imagesOf(l, table, column, size)
		if err != nil {
			return nil, err
		}
		l.AddRows(s, rows)
	}
	if len(images) == 0 {
		folder := filepath.Dir(path)
		l.Tried = append(l.Tried, folder)
		paths, _ := framefolder.Images(folder)
		if len(paths) != table.Rows() {
			return nil, notALog{fmt.Errorf("%s has no column named image (it has %s), and its %d rows do not match the %d images beside it",
				path, naming.List(table.Names()), table.Rows(), len(paths))}
		}
		l.AddRows(imagefile.Source("image", func(i int) (string, string) { return paths[i], "" }), rows)
	}
	l.AddRows(Fields(table, images, recording.State), rows)
	return l, nil
}

// ImageColumns returns the columns that hold or name images, the one named so first.
func ImageColumns(table *usertable.Table) []*usertable.Column {
	var columns []*usertable.Column
	for _, c := range table.Columns {
		named := isNamed(c, imageNames[:2])
		inRecord := strings.HasSuffix(c.Name, ".path") && table.Find(strings.TrimSuffix(c.Name, "path")+"bytes") != nil
		switch {
		case inRecord || !c.Binary && c.IsNumeric():
		case named:
			columns = slices.Insert(columns, 0, c)
		case c.Binary || slices.ContainsFunc(c.Text()[:min(3, table.Rows())], imagefile.IsImage):
			columns = append(columns, c)
		}
	}
	return columns
}

// isMisSorted recognises rows written from a plainly sorted list of file names,
// unless their times vouch for them.
func isMisSorted(table *usertable.Table, images *usertable.Column) bool {
	names := images.Text()
	if !slices.IsSorted(names) || slices.IsSortedFunc(names, naming.CompareNatural) {
		return false
	}
	rows, err := Rows(table)
	return err == nil && (rows.Times == nil || !slices.IsSorted(rows.Times))
}

// imagesOf makes a stream of the images that a column names or holds.
func imagesOf(l *recording.Listed, table *usertable.Table, column *usertable.Column, size frame.Size) (recording.Source, error) {
	name := strings.TrimSuffix(column.Name, ".bytes")
	if isNamed(column, imageNames) {
		name = "image"
	}
	if _, err := l.Source(name); err == nil {
		name = column.Name
	}
	if !column.Binary {
		folder, err := filepath.Abs(filepath.Dir(table.Path))
		finder := pathFinder{folder: folder, tried: &l.Tried, entries: map[string]map[string]string{}}
		return imagefile.Source(name, func(i int) (string, string) { return finder.find(column.Text()[i]), table.Where(i) }), err
	}
	s := recording.Source{Stream: imagefile.Stream(name)}
	decode := func(_ int, data []byte) (recording.Picture, error) {
		return imagefile.DecodeFor(data, s.Images.Sensor.Kind)
	}
	if isNamed(column, []string{"pixels"}) {
		var err error
		if decode, err = rawPixels(table, size); err != nil {
			return s, err
		}
	}
	s.Frames = Blobs(table, column, decode)
	return s, nil
}

// rawPixels decodes a column of bare pixels, whose size is known or in two others.
func rawPixels(table *usertable.Table, known frame.Size) (func(row int, data []byte) (recording.Picture, error), error) {
	var sides [2][]float64
	for i, name := range []string{"width", "height"} {
		column := table.Find(name)
		if column == nil && !known.IsZero() {
			sides[i] = slices.Repeat([]float64{float64([]int{known.Width, known.Height}[i])}, table.Rows())
			continue
		} else if column == nil {
			return nil, fmt.Errorf("%s has a pixels column, so it needs width and height columns too", table.Path)
		}
		var err error
		if sides[i], err = column.Numbers(); err != nil {
			return nil, err
		}
	}
	return func(row int, data []byte) (recording.Picture, error) {
		size := frame.Size{Width: int(sides[0][row]), Height: int(sides[1][row])}
		if err := size.Check(); err != nil {
			return recording.Picture{}, err
		}
		if len(data) != size.Pixels() && len(data) != 3*size.Pixels() {
			return recording.Picture{}, fmt.Errorf("%d bytes are neither a grey nor an RGB frame of %v", len(data), size)
		}
		return recording.Picture{Image: frame.Image{Size: size, Channels: len(data) / size.Pixels(), Pix: data}}, nil
	}, nil
}

// Blobs reads images that a Parquet column holds whole.
func Blobs(table *usertable.Table, column *usertable.Column, decode func(row int, data []byte) (recording.Picture, error)) recording.FrameReader {
	return func(_ context.Context, wanted []int, yield func(recording.Frame) error) error {
		return column.Blobs(wanted, func(row int, data []byte) error {
			return yield(recording.Frame{Where: table.Where(row), Decode: func() (recording.Picture, error) { return decode(row, data) }})
		})
	}
}
