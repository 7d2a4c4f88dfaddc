// Package parquetcolumn decodes a Parquet file one column at a time. It serves
// files whose columns, or their types, are not known until they are opened.
package parquetcolumn

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
)

// BatchSize is the most values that one Read returns: few enough to stay in the processor's cache.
const BatchSize = 512

// Reader reads a column through all of a file's row groups.
type Reader struct {
	groups        []parquet.RowGroup
	column, group int
	chunk         parquet.ColumnChunkValueReader // nil between groups
	batch         [BatchSize]parquet.Value
}

// NewReader starts at the top of a leaf column. The caller closes the result.
func NewReader(file *parquet.File, column int) *Reader {
	return &Reader{groups: file.RowGroups(), column: column}
}

// Read returns from one to limit values, which are valid until the next call, or io.EOF.
func (r *Reader) Read(limit int) ([]parquet.Value, error) {
	for ; r.group < len(r.groups); r.group++ {
		if r.chunk == nil {
			r.chunk = parquet.NewColumnChunkValueReader(r.groups[r.group].ColumnChunks()[r.column])
		}
		n, err := r.chunk.ReadValues(r.batch[:min(limit, BatchSize)])
		if err == nil {
			return r.batch[:n], nil
		} else if err != io.EOF {
			return nil, fmt.Errorf("row group %d: %w", r.group+1, err)
		}
		r.Close()
	}
	return nil, io.EOF
}

// Close releases the page that is being read, which cannot lose data.
func (r *Reader) Close() {
	if r.chunk != nil {
		_ = r.chunk.Close()
		r.chunk = nil
	}
}

// Each visits a column's values, which are valid only during the call, until visit returns an error.
func Each(file *parquet.File, column int, visit func(parquet.Value) error) error {
	r := NewReader(file, column)
	defer r.Close()
	for {
		values, err := r.Read(BatchSize)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		for _, v := range values {
			if err := visit(v); err != nil {
				return err
			}
		}
	}
}

// Number returns an integer or float of any width, and false for all else. Passing v itself would stall the processor.
func Number(v *parquet.Value) (float64, bool) {
	switch v.Kind() {
	case parquet.Float:
		return float64(v.Float()), true
	case parquet.Double:
		return v.Double(), true
	case parquet.Int32:
		return float64(v.Int32()), true
	case parquet.Int64:
		return float64(v.Int64()), true
	}
	return 0, false
}
