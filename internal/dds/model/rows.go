package model

import (
	"fmt"

	"github.com/parquet-go/parquet-go"

	"example.com/diffeolab/internal/store/parquetcolumn"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/parquetfile/vet"
)

type row struct {
	Command   string  `parquet:"command,dict"`
	Direction string  `parquet:"direction,dict"`
	X         int32   `parquet:"x,delta"`
	Y         int32   `parquet:"y,delta"`
	PhiX      float32 `parquet:"phi_x,snappy"`
	PhiY      float32 `parquet:"phi_y,snappy"`
	Certainty float32 `parquet:"certainty,snappy"`
	Error     float32 `parquet:"error,snappy"`
	Residual  float32 `parquet:"residual,snappy"`
}

// A column says how to fill one field of the rows.
type column struct {
	name     string
	optional bool
	fill     func(rows []row, values []parquet.Value) bool
}

var columns = []column{
	{"command", false, texts(func(r *row) *string { return &r.Command })},
	{"direction", false, texts(func(r *row) *string { return &r.Direction })},
	{"x", false, numbers(func(r *row) *int32 { return &r.X })},
	{"y", false, numbers(func(r *row) *int32 { return &r.Y })},
	{"phi_x", false, numbers(func(r *row) *float32 { return &r.PhiX })},
	{"phi_y", false, numbers(func(r *row) *float32 { return &r.PhiY })},
	{"certainty", false, numbers(func(r *row) *float32 { return &r.Certainty })},
	{"error", true, numbers(func(r *row) *float32 { return &r.Error })},
	{"residual", true, numbers(func(r *row) *float32 { return &r.Residual })},
}

func texts(field func(*row) *string) func([]row, []parquet.Value) bool {
	return func(rows []row, values []parquet.Value) bool {
		last := ""
		for i := range values {
			if values[i].IsNull() {
				return false
			}
			if values[i].Kind() != parquet.ByteArray || string(values[i].ByteArray()) != last {
				last = values[i].String()
			}
			*field(&rows[i]) = last
		}
		return true
	}
}

func numbers[T int32 | float32](field func(*row) *T) func([]row, []parquet.Value) bool {
	return func(rows []row, values []parquet.Value) bool {
		for i := range values {
			number, ok := parquetcolumn.Number(&values[i])
			if !ok {
				return false
			}
			*field(&rows[i]) = T(number)
		}
		return true
	}
}

// scan passes the file's rows to visit in batches. It reads column by column,
// which is several times faster than letting parquet-go assemble rows.
func scan(file *parquetfile.File, visit func([]row) error) (err error) {
	defer vet.Recover(file.Path, &err)
	readers := make([]*parquetcolumn.Reader, len(columns))
	for c, column := range columns {
		if leaf, ok := file.Schema().Lookup(column.name); ok {
			readers[c] = parquetcolumn.NewReader(file.File, leaf.ColumnIndex)
			defer readers[c].Close()
		} else if !column.optional {
			return fmt.Errorf("%s is not a model of maps: it has no column %q", file.Path, column.name)
		}
	}
	batch := make([]row, parquetcolumn.BatchSize)
	for left := file.NumRows(); left > 0; left -= int64(len(batch)) {
		rows := batch[:min(left, int64(len(batch)))]
		for c, reader := range readers {
			for rest := rows; reader != nil && len(rest) > 0; {
				values, err := reader.Read(len(rest))
				if err != nil {
					return fmt.Errorf("%s: column %q: %w", file.Path, columns[c].name, err)
				}
				if !columns[c].fill(rest, values) {
					return fmt.Errorf("%s: column %q has a value that is missing or of the wrong type", file.Path, columns[c].name)
				}
				rest = rest[len(values):]
			}
		}
		if err := visit(rows); err != nil {
			return err
		}
	}
	return nil
}
