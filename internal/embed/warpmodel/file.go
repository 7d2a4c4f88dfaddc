package warpmodel

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/store/parquetfile"
)

// version is that of the footer's parameters and of the rows.
const version = 1

type footer struct {
	Version int `json:"version"`
	parameters
	Embedding    warping.Header  `json:"embedding"`
	DecoderWidth float64         `json:"decoder_width"`
	Annex        json.RawMessage `json:"annex,omitempty"`
}

// A row is a row of a named matrix, or a whole picture as little-endian float32s.
type row struct {
	Matrix  string    `parquet:"matrix,dict"`
	Values  []float64 `parquet:"values,list"`
	Picture []byte    `parquet:"picture,plain"`
}

// The names of the pictures' rows.
const (
	prototypeRows = "prototypes"
	annexRows     = "annex"
)

// An Annex is what a kind of model that is built on this one stores beside it.
type Annex struct {
	Kind       string
	Parameters json.RawMessage
	Pictures   [][]float32
}

// matrices lists the model's own matrices, and where Read puts them.
func (m *Model) matrices(mean **mat.Dense) ([]string, []**mat.Dense) {
	return []string{"frame_mean", "frame_axes", "whiten", "steps", "decoder_centres"},
		[]**mat.Dense{mean, &m.reduce.Axes, &m.chart.whiten, &m.chart.steps, &m.decoder.centres}
}

// Write stores the model at path.
func (m *Model) Write(path string) error { return m.WriteWith(path, Annex{Kind: Kind}) }

// WriteWith stores the model with an annex, under the annex's kind.
func (m *Model) WriteWith(path string, annex Annex) (err error) {
	embedding, rows := m.chart.warping.Encode()
	header := m.header
	header.Kind = annex.Kind
	if header.Parameters, err = json.Marshal(footer{version, m.parameters, embedding, m.decoder.width, annex.Parameters}); err != nil {
		return err
	}
	mean := mat.NewDense(1, len(m.reduce.Mean), m.reduce.Mean)
	names, matrices := m.matrices(&mean)
	for i, name := range names {
		rows = append(rows, warping.MatrixRows(name, *matrices[i])...)
	}
	return parquetfile.Write(path, model.Format, header, func(write func([]row) error) error {
		for _, r := range rows {
			if err := write([]row{{Matrix: r.Matrix, Values: r.Values}}); err != nil {
				return err
			}
		}
		for i, picture := range slices.Concat(m.prototypes, annex.Pictures) {
			r := row{Matrix: prototypeRows}
			if i >= len(m.prototypes) {
				r.Matrix = annexRows
			}
			if r.Picture, err = binary.Append(nil, binary.LittleEndian, picture); err != nil {
				return err
			}
			if err := write([]row{r}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Open reads a stored model as a predictor.
func Open(path string, _ predict.Chaining) (predict.Predictor, error) {
	m, _, err := Read(path)
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Read loads what Write or WriteWith stored.
func Read(path string) (*Model, Annex, error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return nil, Annex{}, err
	}
	defer file.Close()
	header, err := model.Format.Header(file)
	if err != nil {
		return nil, Annex{}, err
	}
	var f footer
	if err = json.Unmarshal(header.Parameters, &f); f.Version > version {
		return nil, Annex{}, fmt.Errorf("%s has warping model version %d, but this diffeolab reads up to version %d: upgrade it", path, f.Version, version)
	} else if err != nil {
		return nil, Annex{}, fmt.Errorf("%s: damaged footer: %w", path, err)
	}
	header.Parameters = nil
	m := &Model{header: header, parameters: f.parameters, reduce: new(linalg.PCA), chart: new(chart), decoder: &decoder{width: f.DecoderWidth}}
	annex := Annex{Kind: header.Kind, Parameters: f.Annex}
	var rows []warping.Row
	err = parquetfile.Scan(file, func(batch []row) error {
		for _, r := range batch {
			picture := make([]float32, len(r.Picture)/4)
			if _, err := binary.Decode(r.Picture, binary.LittleEndian, picture); err != nil {
				return err
			}
			if slices.ContainsFunc(picture, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
				return fmt.Errorf("%s: a picture has a value that is not a finite number", path)
			}
			switch r.Matrix {
			case prototypeRows:
				m.prototypes = append(m.prototypes, picture)
			case annexRows:
				annex.Pictures = append(annex.Pictures, picture)
			default:
				rows = append(rows, warping.Row{Matrix: r.Matrix, Values: slices.Clone(r.Values)})
			}
		}
		return nil
	})
	if err != nil {
		return nil, Annex{}, err
	}
	if err := m.assemble(f.Embedding, rows); err != nil {
		return nil, Annex{}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return m, annex, nil
}

func (m *Model) assemble(embedding warping.Header, rows []warping.Row) (err error) {
	if m.chart.warping, err = warping.Decode(embedding, rows); err != nil {
		return err
	}
	var mean *mat.Dense
	names, matrices := m.matrices(&mean)
	readings, dim := m.ReadingSize.Pixels()*m.Channels, m.Dim()
	shapes := [][2]int{{1, readings}, {readings, m.chart.warping.Inputs()}, {dim, dim}, {len(m.Commands), dim}, {len(m.prototypes), dim}}
	for i, name := range names {
		if *matrices[i], err = warping.Matrix(rows, name); err != nil {
			return err
		}
		if r, c := (*matrices[i]).Dims(); shapes[i] != [2]int{r, c} {
			return fmt.Errorf("matrix %q is %d by %d, not %d by %d", name, r, c, shapes[i][0], shapes[i][1])
		}
	}
	m.reduce.Mean = mean.RawRowView(0)
	misfit := func(p []float32) bool { return len(p) != m.DecodeSize.Pixels()*m.Channels }
	if m.header.Size.Check() != nil || m.DecodeSize.Check() != nil || m.Channels != 1 && m.Channels != 3 ||
		len(m.Record.Errors) == 0 || m.decoder.width <= 0 || slices.ContainsFunc(m.prototypes, misfit) {
		return errors.New("its pictures do not agree with its footer")
	}
	return nil
}
