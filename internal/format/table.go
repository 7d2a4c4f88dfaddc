package format

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/naming"
)

// tableFormat is a CSV or Parquet table with a row per frame, which names its
// image file or holds the image itself.
var tableFormat = format{
	name: "table of frames",
	matches: func(path string, info fs.FileInfo) bool {
		if info.IsDir() {
			return len(tablesIn(path)) > 0
		}
		return isTableName(path) || usertable.IsParquet(path)
	},
	open: func(ctx context.Context, path string, options Options) (recording.Recording, error) {
		tables := tablesIn(path)
		if len(tables) == 0 {
			return openTable(path, frame.Size{})
		}
		var opened recording.Recording
		var err error = notALog{fmt.Errorf("%s holds several tables, %s: give the one to read, or name it log.csv", path, naming.List(baseNames(tables)))}
		if len(tables) == 1 {
			opened, err = openTable(tables[0], frame.Size{})
		}
		// Tables of something else may lie among a folder's frames.
		if images, _ := imagesUnder(path); errors.Is(err, ErrUnknown) && len(images) > 1 && !isLogName(tables[0]) {
			return folderFormat.open(ctx, path, options)
		}
		return opened, err
	},
}

func isLogName(path string) bool {
	// Windows hides the .txt that Notepad adds.
	name := strings.ToLower(filepath.Base(path))
	return name == "log.csv.txt" || isTableName(name) && stem(name) == "log"
}

func isTableName(name string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".parquet"}, strings.ToLower(filepath.Ext(name)))
}

// tablesIn returns the tables in a folder: only those named log, if there are any.
func tablesIn(folder string) []string {
	if logs := filesIn(folder, isLogName); len(logs) > 0 {
		return logs
	}
	return filesIn(folder, isTableName)
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func baseNames(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	return names
}

// openTable is given the size of bare pixels, if the file's footer has it.
func openTable(path string, size frame.Size) (recording.Recording, error) {
	table, err := readLogTable(path)
	if err != nil {
		return nil, err
	}
	l := &listed{notes: table.Notes}
	images := imageColumns(table)
	if len(images) > 0 && !slices.ContainsFunc(images, func(c *usertable.Column) bool { return c.Binary }) && isMisSorted(table, images[0]) {
		table.SortBy(images[0], naming.CompareNatural)
		l.notef("The table lists its frames as 1, 10, 2. They were put in the order of their numbers.")
	}
	rows, err := tableRows(table)
	if err != nil {
		return nil, err
	}
	for _, column := range images {
		s, err := l.imagesOf(table, column, size)
		if err != nil {
			return nil, err
		}
		l.addRows(s, rows)
	}
	if len(images) == 0 {
		folder := filepath.Dir(path)
		l.files = append(l.files, folder)
		paths, _ := imagesUnder(folder)
		if len(paths) != table.Rows() {
			return nil, notALog{fmt.Errorf("%s has no column named image (it has %s), and its %d rows do not match the %d images beside it",
				path, naming.List(table.Names()), table.Rows(), len(paths))}
		}
		l.addRows(imageFiles("image", func(i int) (string, string) { return paths[i], "" }), rows)
	}
	l.addRows(tableFields(table, images, recording.State), rows)
	return l, nil
}

// imageColumns returns the columns that hold or name images, the one named so first.
func imageColumns(table *usertable.Table) []*usertable.Column {
	var columns []*usertable.Column
	for _, c := range table.Columns {
		named := isNamed(c, imageNames[:2])
		inRecord := strings.HasSuffix(c.Name, ".path") && table.Find(strings.TrimSuffix(c.Name, "path")+"bytes") != nil
		switch {
		case inRecord || !c.Binary && c.IsNumeric():
		case named:
			columns = slices.Insert(columns, 0, c)
		case c.Binary || slices.ContainsFunc(c.Text()[:min(3, table.Rows())], isImageName):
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
	rows, err := tableRows(table)
	return err == nil && (rows.Times == nil || !slices.IsSorted(rows.Times))
}

func (l *listed) imagesOf(table *usertable.Table, column *usertable.Column, size frame.Size) (source, error) {
	name := strings.TrimSuffix(column.Name, ".bytes")
	if isNamed(column, imageNames) {
		name = "image"
	}
	if _, err := l.source(name); err == nil {
		name = column.Name
	}
	if !column.Binary {
		folder, err := filepath.Abs(filepath.Dir(table.Path))
		finder := pathFinder{folder: folder, tried: &l.files, entries: map[string]map[string]string{}}
		return imageFiles(name, func(i int) (string, string) { return finder.find(column.Text()[i]), table.Where(i) }), err
	}
	s := source{Stream: imageStream(name)}
	decode := func(_ int, data []byte) (recording.Picture, error) { return decodeImage(data, s.Images.Sensor.Kind) }
	if isNamed(column, []string{"pixels"}) {
		var err error
		if decode, err = rawPixels(table, size); err != nil {
			return s, err
		}
	}
	s.frames = imageBlobs(table, column, decode)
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
