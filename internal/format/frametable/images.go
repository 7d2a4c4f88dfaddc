package frametable

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/diffeolab/internal/format/framefolder"
	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/userfile"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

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

// mendOrder sorts the rows of a table that was written from a plainly sorted
// list of file names, 1, 10, 2, if its times or else its pictures show that.
func mendOrder(l *recording.Listed, table *usertable.Table, images *usertable.Column) {
	if !slices.IsSorted(images.Text()) || slices.IsSortedFunc(images.Text(), naming.CompareNatural) {
		return
	}
	listed := images.Text()
	order := stats.Indices(len(listed))
	slices.SortStableFunc(order, func(a, b int) int { return naming.CompareNatural(listed[a], listed[b]) })
	rows, err := Rows(table)
	switch {
	case err != nil, rows.Times != nil && slices.IsSorted(rows.Times):
		return
	case rows.Times != nil && slices.IsSorted(lists.Map(order, func(i int) time.Duration { return rows.Times[i] })):
	case !framefolder.IsSmoother(lists.Map(listed, newPathFinder(l, table, images).find), order):
		return
	}
	table.SortBy(images, naming.CompareNatural)
	l.Notef("The table lists its frames as 1, 10, 2. They were put in the order of their numbers.")
}

// camerasOf makes a stream of each column of images, except those whose files are not there while others' are.
// A table that only lists one camera's frames among other tables gives the stream its own name.
func camerasOf(l *recording.Listed, table *usertable.Table, name string, size frame.Size) ([]recording.Source, error) {
	columns := ImageColumns(table)
	present := lists.Where(columns, func(c *usertable.Column) bool {
		isThere := func(cell string) bool { return userfile.Exists(newPathFinder(l, table, c).find(cell)) }
		const tries = 3 // so that a camera with a lost file is still reported
		return c.Binary || slices.ContainsFunc(stats.Thin(lists.Where(c.Text(), isFilled), tries), isThere)
	})
	if len(present) == 0 {
		present = columns
	}
	if !slices.ContainsFunc(table.Columns, func(c *usertable.Column) bool { return c.Binary }) {
		mendOrder(l, table, present[0])
	}
	rows, err := Rows(table)
	if err != nil {
		return nil, err
	}
	var cameras []recording.Source
	for i, column := range present {
		own := strings.TrimSuffix(column.Name, ".bytes")
		switch {
		case name != "" && len(columns) == 1:
			own = name
		case i == 0 && isNamed(column, imageNames):
			own = "image"
		}
		s, err := imagesOf(l, table, column, own, size)
		if err != nil {
			return nil, err
		}
		// The table's name comes only now, as a "depth" in it says nothing of each column.
		if name != "" && len(columns) > 1 {
			s.Name = name + "." + own
		}
		s.Count, s.Samples = rows.Count, rows
		cameras = append(cameras, s)
	}
	return cameras, nil
}

// imagesOf makes a stream of the images that a column names or holds.
func imagesOf(
	l *recording.Listed, table *usertable.Table, column *usertable.Column, name string, size frame.Size,
) (recording.Source, error) {
	if !column.Binary {
		finder := newPathFinder(l, table, column)
		return imagefile.Source(name, func(i int) (string, string) { return finder.find(column.Text()[i]), table.Where(i) }), nil
	}
	s := recording.Source{Stream: imagefile.Stream(name)}
	decode := func(_ int, data []byte, detail recording.Detail) (recording.Picture, error) {
		return imagefile.DecodeFor(data, s.Images.Sensor.Kind, detail)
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
func rawPixels(table *usertable.Table, known frame.Size) (BlobDecoder, error) {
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
	return func(row int, data []byte, _ recording.Detail) (recording.Picture, error) {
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

// BlobDecoder makes a picture of the bytes in a row.
type BlobDecoder func(row int, data []byte, detail recording.Detail) (recording.Picture, error)

// Blobs reads images that a Parquet column holds whole.
func Blobs(table *usertable.Table, column *usertable.Column, decode BlobDecoder) recording.FrameReader {
	return func(_ context.Context, wanted []int, yield func(recording.Frame) error) error {
		return column.Blobs(wanted, func(row int, data []byte) error {
			return yield(recording.Frame{Where: table.Where(row), DecodeIn: func(detail recording.Detail) (recording.Picture, error) {
				return decode(row, data, detail)
			}})
		})
	}
}
