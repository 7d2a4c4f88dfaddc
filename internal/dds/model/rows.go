package model

import (
	"fmt"

	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/parquetcolumn"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/parquetfile/vet"
)

type row struct {
	Command   string  `parquet:"command,dict"`
	Direction string  `parquet:"direction,dict"`
	X         int32   `parquet:"x,delta"`
	Y         int32   `parquet:"y,delta"`
	PhiX      float32 `parquet:"phi_x"`
	PhiY      float32 `parquet:"phi_y"`
	Certainty float32 `parquet:"certainty"`
	Error     float32 `parquet:"error"`
	Residual  float32 `parquet:"residual"`
}

// A batch holds some rows, column by column. Commands and directions are places in texts.
type batch struct {
	texts                                  parquetcolumn.Labels
	command, direction, x, y               []int32
	phiX, phiY, certainty, error, residual []float32
}

// A column reads the next n values into its part of a batch.
type column struct {
	read  func(n int) error
	close func()
}

// open takes a missing column to hold zeros.
func open[T int32 | float32](file *parquetfile.File, name string, into *[]T, decode parquetcolumn.Decoder[T]) column {
	leaf := file.Root().Column(name)
	if leaf == nil || !leaf.Leaf() {
		return column{close: func() {}, read: func(n int) error { *into = make([]T, n); return nil }}
	}
	typed := parquetcolumn.NewTyped(leaf, decode)
	return column{close: typed.Close, read: func(n int) error {
		*into = lists.Resized(*into, n)
		if err := typed.Read(*into); err != nil {
			return fmt.Errorf("%s: column %q: %w", file.Path, name, err)
		}
		return nil
	}}
}

// scan passes the file's rows to visit in batches. It reads column by column,
// which is many times faster than letting parquet-go assemble rows.
func scan(file *parquetfile.File, visit func(*batch) error) (err error) {
	defer vet.Recover(file.Path, &err)
	for _, name := range []string{"command", "direction", "x", "y", "phi_x", "phi_y", "certainty"} {
		if _, ok := file.Schema().Lookup(name); !ok {
			return fmt.Errorf("%s is not a model of maps: it has no column %q", file.Path, name)
		}
	}
	var b batch
	whole, fraction := parquetcolumn.Numbers[int32], parquetcolumn.Numbers[float32]
	columns := []column{
		open(file, "command", &b.command, b.texts.Decode), open(file, "direction", &b.direction, b.texts.Decode),
		open(file, "x", &b.x, whole), open(file, "y", &b.y, whole),
		open(file, "phi_x", &b.phiX, fraction), open(file, "phi_y", &b.phiY, fraction), open(file, "certainty", &b.certainty, fraction),
		open(file, "error", &b.error, fraction), open(file, "residual", &b.residual, fraction),
	}
	for _, c := range columns {
		defer c.close()
	}
	const batchRows = 1024
	for left := file.NumRows(); left > 0; left -= batchRows {
		for _, c := range columns {
			if err := c.read(int(min(left, batchRows))); err != nil {
				return err
			}
		}
		if err := visit(&b); err != nil {
			return err
		}
	}
	return nil
}
