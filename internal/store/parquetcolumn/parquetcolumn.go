// Package parquetcolumn decodes a Parquet file one column at a time. It serves
// files whose columns, or their types, are not known until they are opened.
package parquetcolumn

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
)

// Each visits a column's values, which are valid only during the call, until visit returns an error.
func Each(file *parquet.File, column int, visit func(parquet.Value) error) error {
	batch := make([]parquet.Value, 512) // few enough to stay in the processor's cache
	inGroup := func(number int, group parquet.RowGroup) error {
		chunk := parquet.NewColumnChunkValueReader(group.ColumnChunks()[column])
		defer chunk.Close() //nolint:errcheck // only read
		for {
			n, err := chunk.ReadValues(batch)
			if err == io.EOF {
				return nil
			} else if err != nil {
				return fmt.Errorf("row group %d: %w", number, err)
			}
			for _, v := range batch[:n] {
				if err := visit(v); err != nil {
					return err
				}
			}
		}
	}
	for i, group := range file.RowGroups() {
		if err := inGroup(i+1, group); err != nil {
			return err
		}
	}
	return nil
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
