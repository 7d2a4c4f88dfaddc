package usertable

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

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
	leaves := file.Schema().Columns()
	if rows := file.NumRows(); rows < 0 || rows > MaxCells/int64(max(1, len(leaves))) {
		return nil, fmt.Errorf("%s is past the limit of %d cells", path, MaxCells)
	}
	t := &Table{Path: path, rows: int(file.NumRows())}
	for _, leafPath := range leaves {
		leaf, _ := file.Schema().Lookup(leafPath...)
		leaf.Path = leafPath // Lookup gives only the last name
		if err := t.readLeaf(file, leaf); err != nil {
			return nil, fmt.Errorf("%s, column %q: %w", path, leafName(leaf), err)
		}
	}
	return t, nil
}

// leafName leaves out the levels that only mark a list.
func leafName(leaf parquet.LeafColumn) string {
	var parts []string
	for i := 0; i < len(leaf.Path); i++ {
		if leaf.MaxRepetitionLevel > 0 && i > 0 && i+1 < len(leaf.Path) && leaf.Path[i] == "list" {
			i++
			continue
		}
		parts = append(parts, leaf.Path[i])
	}
	if name := strings.Join(parts, "."); !strings.HasPrefix(name, "__index_level_") {
		return clean(name)
	}
	return "index"
}

// readLeaf adds a Parquet column, or a column for each entry of its lists.
func (t *Table) readLeaf(file *parquetfile.File, leaf parquet.LeafColumn) error {
	kind, logical := leaf.Node.Type().Kind(), leaf.Node.Type().String()
	isText := logical == "STRING" || logical == "ENUM" || logical == "JSON"
	if !isText && (kind == parquet.ByteArray || kind == parquet.FixedLenByteArray || kind == parquet.Int96) {
		t.Columns = append(t.Columns, &Column{Name: leafName(leaf), Binary: true, table: t, leaf: leaf.ColumnIndex})
		return nil
	}
	first, row, entry := len(t.Columns), -1, 0
	err := parquetcolumn.Each(file.File, leaf.ColumnIndex, func(v parquet.Value) error {
		entry++
		if v.RepetitionLevel() == 0 {
			row, entry = row+1, 0
		}
		if row < 0 || row >= t.rows {
			return errors.New("it has more rows than the footer says")
		}
		if first+entry == len(t.Columns) {
			if v.IsNull() && leaf.MaxRepetitionLevel > 0 && v.DefinitionLevel() < leaf.MaxDefinitionLevel-1 {
				return nil // an empty list
			}
			if len(t.Columns) >= MaxColumns || (len(t.Columns)+1)*t.rows > MaxCells {
				return fmt.Errorf("its lists pass the limit of %d columns or %d cells", MaxColumns, MaxCells)
			}
			t.Columns = append(t.Columns, t.newColumn(leaf, entry, isText))
		}
		if !v.IsNull() {
			t.Columns[first+entry].set(row, v, strings.HasSuffix(logical, ",false)"))
		}
		return nil
	})
	if err == nil && row+1 != t.rows {
		err = errors.New("it has fewer rows than the footer says")
	}
	if t.rows == 0 {
		t.Columns = append(t.Columns, t.newColumn(leaf, 0, isText))
	}
	if len(t.Columns) == first+1 {
		t.Columns[first].Name = leafName(leaf)
	}
	return err
}

func (t *Table) newColumn(leaf parquet.LeafColumn, entry int, isText bool) *Column {
	c := &Column{Name: fmt.Sprintf("%s[%d]", leafName(leaf), entry), table: t, leaf: leaf.ColumnIndex}
	if isText {
		c.text = make([]string, t.rows)
		return c
	}
	c.numbers = slices.Repeat([]float64{math.NaN()}, t.rows)
	if leaf.Node.Type().Kind() == parquet.Int64 {
		c.whole = make([]int64, t.rows)
	}
	for name, unit := range map[string]time.Duration{"MILLIS": time.Millisecond, "MICROS": time.Microsecond, "NANOS": time.Nanosecond} {
		if strings.Contains(leaf.Node.Type().String(), name) {
			c.unit = unit
		}
	}
	return c
}

// set stores a value that is not null. An infinite number stays missing.
func (c *Column) set(row int, v parquet.Value, unsigned bool) {
	number, _ := parquetcolumn.Number(v)
	switch {
	case v.Kind() == parquet.ByteArray:
		c.text[row] = clean(string(v.ByteArray()))
	case v.Kind() == parquet.Int64:
		c.numbers[row], c.whole[row] = number, v.Int64()
	case v.Kind() == parquet.Boolean || v.Kind() == parquet.Int32 && unsigned:
		c.numbers[row] = float64(v.Uint32())
	case !math.IsInf(number, 0):
		c.numbers[row] = number
	}
}

// Blobs streams the wanted rows of a Binary column, which ascend. Visit owns
// the bytes, which are empty for a null.
func (c *Column) Blobs(wanted []int, visit func(row int, data []byte) error) (err error) {
	if len(wanted) == 0 {
		return nil
	}
	defer vet.Recover(c.table.Path, &err)
	file, err := parquetfile.Open(c.table.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	row := -1
	var stopped error
	err = parquetcolumn.Each(file.File, c.leaf, func(v parquet.Value) error {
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
	return fmt.Errorf("%s, row %d, column %q: %w", c.table.Path, row+2, c.Name, err)
}
