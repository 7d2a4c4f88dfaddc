package embedding

import (
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/series"
	"example.com/diffeolab/internal/table"
)

var format = parquetfile.Format[Description]{Name: "embedding", Version: 1}

// Write stores the description and the coordinates as Parquet.
func (e *Embedding) Write(path string) error {
	return writeMatrices(path, format, e.Description, warping.MatrixRows("coordinates", e.Coordinates))
}

// ReadWith loads a series, and an embedding of it that Write stored.
func ReadWith(seriesPath, path string) (*series.Series, *Embedding, error) {
	s, err := series.Read(seriesPath)
	if err != nil {
		return nil, nil, err
	}
	description, rows, err := readMatrices(path, format)
	if err != nil {
		return nil, nil, err
	} else if len(rows) != len(s.Samples) {
		return nil, nil, fmt.Errorf("the embedding has %d samples, but the series has %d", len(rows), len(s.Samples))
	}
	coordinates, err := warping.Matrix(rows, "coordinates")
	return s, &Embedding{Description: description, Coordinates: coordinates}, err
}

func writeMatrices[Header any](path string, format parquetfile.Format[Header], header Header, rows []warping.Row) error {
	return parquetfile.Write(path, format, header, func(write func([]warping.Row) error) error { return write(rows) })
}

func readMatrices[Header any](path string, format parquetfile.Format[Header]) (header Header, rows []warping.Row, err error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return header, nil, err
	}
	defer file.Close()
	if header, err = format.Header(file); err != nil {
		return header, nil, err
	}
	err = parquetfile.Scan(file, func(batch []warping.Row) error {
		for _, row := range batch {
			rows = append(rows, warping.Row{Matrix: row.Matrix, Values: slices.Clone(row.Values)})
		}
		return nil
	})
	return header, rows, err
}

// SampleTable has the columns sample and episode, and time and held_out where they apply.
func SampleTable(samples []series.Sample) *table.Table {
	t := table.FromRows(samples)
	t.Columns = slices.DeleteFunc(t.Columns, func(c table.Column) bool {
		return c.Kind() == table.KindNull || c.Name == "held_out" && !slices.Contains(c.Values, table.Bool(true))
	})
	return t
}

// Table has a row per sample, in the order of the input: the columns of
// SampleTable, then certainty if it is known, then x1 to xd.
func (e *Embedding) Table(s *series.Series) *table.Table {
	rows := s.RowOfSample()
	t := SampleTable(series.Pick(s.Samples, rows))
	if e.Certainty != nil {
		t.Set(table.Floats("certainty", series.Pick(e.Certainty, rows)))
	}
	for j := range e.Coordinates.RawMatrix().Cols {
		t.Set(table.Floats("x"+strconv.Itoa(j+1), series.Pick(mat.Col(nil, j, e.Coordinates), rows)))
	}
	return t
}
