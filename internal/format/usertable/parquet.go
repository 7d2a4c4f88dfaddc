package usertable

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/store/parquetcolumn"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/parquetfile/vet"
)

func readParquet(path string) (_ *Table, err error) {
	defer vet.Recover(path, &err)
	file, err := parquetfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	leaves := leavesOf(file)
	if rows := file.NumRows(); rows < 0 || rows > MaxCells/int64(max(1, len(leaves))) {
		return nil, fmt.Errorf("%s is past the limit of %d cells", path, MaxCells)
	}
	t, durations := &Table{Path: path, rows: int(file.NumRows())}, durationUnits(file)
	var leftOut []string
	for _, l := range leaves {
		m, name := l.meaning(), clean(l.name)
		m.unit = cmp.Or(m.unit, durations[l.name])
		if strings.HasPrefix(name, "__index_level_") {
			name = "index"
		}
		blobs := func(wanted []int, visit func(int, []byte) error) error {
			return readBlobs(path, l.Index(), name, wanted, visit)
		}
		switch isBytes := m.text == nil && m.number == nil; {
		case l.inMap || isBytes && !l.holdsImages(file):
			leftOut = append(leftOut, name)
		case isBytes:
			t.Columns = append(t.Columns, &Column{Name: name, Binary: true, table: t, blobs: []blobPart{{0, blobs}}})
		default:
			columns, err := t.readLeaf(file, l, m)
			if err != nil {
				return nil, fmt.Errorf("%s, column %q: %w", path, name, err)
			}
			t.addList(name, columns)
		}
	}
	return t, t.leaveOut(leftOut, "hold maps or bytes other than images")
}

// holdsImages judges a column of bytes by its name, so that a damaged image is reported, or else by its first value.
func (l leaf) holdsImages(file *parquetfile.File) (isImage bool) {
	name := strings.ToLower(l.name)
	if name == "pixels" || name == "image" || strings.HasSuffix(name, ".bytes") {
		return len(l.lists) == 0
	}
	_ = parquetcolumn.Each(file.File, l.Index(), func(v parquet.Value) error { // what cannot be read is no image
		if len(v.ByteArray()) == 0 {
			return nil
		}
		isImage = imagefile.IsEncoded(v.ByteArray())
		return io.EOF
	})
	return isImage && len(l.lists) == 0
}

// readLeaf returns a Parquet column, or a column for each place in its lists, the innermost changing fastest.
func (t *Table) readLeaf(file *parquetfile.File, l leaf, m meaning) ([]*Column, error) {
	root, count := &place{}, 0
	newColumn := func() *Column {
		c := t.newColumn(m.text != nil, m.isLong)
		c.unit, c.unsigned = m.unit, m.unsigned
		return c
	}
	row, indices := -1, make([]int, len(l.lists))
	err := parquetcolumn.Each(file.File, l.Index(), func(v parquet.Value) error {
		// The repetition level says which list moves on to its next entry. Those within it start again.
		level := v.RepetitionLevel()
		clear(indices[level:])
		if level == 0 {
			row++
		} else {
			indices[level-1]++
		}
		if row < 0 || row >= t.rows {
			return errors.New("it has more rows than the footer says")
		}
		if len(l.lists) > 0 && v.DefinitionLevel() < l.lists[len(l.lists)-1] {
			return nil // a list is empty or null
		}
		p := root.at(indices)
		if p.column == nil {
			count++
			if err := t.checkRoom(count); err != nil {
				return err
			}
			p.column = newColumn()
		}
		switch {
		case v.IsNull():
		case m.text != nil:
			p.column.text[row] = m.text(v)
		default:
			p.column.setNumber(row, m.number(v), v.Int64())
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case row+1 != t.rows:
		return nil, errors.New("it has fewer rows than the footer says")
	case count == 0:
		return []*Column{newColumn()}, nil
	}
	return root.columns(), nil
}

// place is a position in nested lists. It has a column, or the entries of the next list.
type place struct {
	column  *Column
	entries map[int]*place
}

func (p *place) at(indices []int) *place {
	for _, i := range indices {
		if p.entries == nil {
			p.entries = map[int]*place{}
		}
		if p.entries[i] == nil {
			p.entries[i] = &place{}
		}
		p = p.entries[i]
	}
	return p
}

func (p *place) columns() (columns []*Column) {
	if p.column != nil {
		return []*Column{p.column}
	}
	for _, i := range slices.Sorted(maps.Keys(p.entries)) {
		columns = append(columns, p.entries[i].columns()...)
	}
	return columns
}

func readBlobs(path string, column int, name string, wanted []int, visit func(row int, data []byte) error) (err error) {
	defer vet.Recover(path, &err)
	file, err := parquetfile.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	row := -1
	var stopped error
	err = parquetcolumn.Each(file.File, column, func(v parquet.Value) error {
		row++
		if row != wanted[0] {
			return nil
		}
		stopped = visit(row, bytes.Clone(v.ByteArray()))
		wanted = wanted[1:]
		if stopped != nil || len(wanted) == 0 {
			return io.EOF
		}
		return nil
	})
	switch err {
	case io.EOF:
		return stopped
	case nil:
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("%s, row %d, column %q: %w", path, row+2, name, err)
}
