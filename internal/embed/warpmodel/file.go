package warpmodel

import (
	"cmp"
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

// version is that of the footer's parameters and of the rows. Version 2 adds a map's linear part and bounds, which may be absent.
const version = 2

type footer struct {
	Version int `json:"version"`
	parameters
	Embedding    warping.Header  `json:"embedding"`
	DecoderWidth float64         `json:"decoder_width"`
	Extension    json.RawMessage `json:"annex,omitempty"`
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
	extensionRows = "annex"
)

// An Extension is what a kind of model that is built on this one stores beside it.
type Extension struct {
	Kind       string
	Parameters json.RawMessage
	Pictures   [][]float32
}

// Write stores the model at path.
func (m *Model) Write(path string) error { return m.WriteWith(path, Extension{Kind: Kind}) }

// WriteWith stores the model with an extension, under the extension's kind.
func (m *Model) WriteWith(path string, extension Extension) (err error) {
	embedding, rows := m.chart.warping.Encode()
	header := m.header
	header.Kind = extension.Kind
	if header.Parameters, err = json.Marshal(footer{version, m.parameters, embedding, m.decoder.width, extension.Parameters}); err != nil {
		return err
	}
	rows = slices.Concat(rows, []warping.Row{{Matrix: "frame_mean", Values: m.reduce.Mean}},
		warping.MatrixRows("frame_axes", m.reduce.Axes), warping.MatrixRows("whiten", m.chart.whiten),
		warping.MatrixRows("steps", m.chart.steps), warping.MatrixRows("decoder_centres", m.decoder.centres))
	return parquetfile.Write(path, model.Format, header, func(write func([]row) error) error {
		for _, r := range rows {
			if err := write([]row{{Matrix: r.Matrix, Values: r.Values}}); err != nil {
				return err
			}
		}
		for i, picture := range slices.Concat(m.prototypes, extension.Pictures) {
			r := row{Matrix: prototypeRows}
			if i >= len(m.prototypes) {
				r.Matrix = extensionRows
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
func Read(path string) (*Model, Extension, error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return nil, Extension{}, err
	}
	defer file.Close()
	header, err := model.Format.Header(file)
	if err != nil {
		return nil, Extension{}, err
	}
	var f footer
	err = json.Unmarshal(header.Parameters, &f)
	if f.Version > version {
		return nil, Extension{}, fmt.Errorf("%s has warping model version %d, but this diffeolab reads up to version %d: upgrade it",
			path, f.Version, version)
	} else if err != nil {
		return nil, Extension{}, fmt.Errorf("%s: damaged footer: %w", path, err)
	}
	header.Parameters = nil
	m := &Model{header: header, parameters: f.parameters, reduce: new(linalg.PCA), chart: new(chart), decoder: &decoder{width: f.DecoderWidth}}
	extension := Extension{Kind: header.Kind, Parameters: f.Extension}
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
			case extensionRows:
				extension.Pictures = append(extension.Pictures, picture)
			default:
				rows = append(rows, warping.Row{Matrix: r.Matrix, Values: slices.Clone(r.Values)})
			}
		}
		return nil
	})
	if err != nil {
		return nil, Extension{}, err
	}
	if err := m.assemble(f.Embedding, rows); err != nil {
		return nil, Extension{}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return m, extension, nil
}

func (m *Model) assemble(embedding warping.Header, rows []warping.Row) (err error) {
	if m.chart.warping, err = warping.Decode(embedding, rows); err != nil {
		return err
	}
	matrix := func(name string, height, width int) *mat.Dense {
		found, failure := warping.Matrix(rows, name)
		if failure == nil {
			if r, c := found.Dims(); r != height || c != width {
				failure = fmt.Errorf("matrix %q is %d by %d, not %d by %d", name, r, c, height, width)
			}
		}
		err = cmp.Or(err, failure)
		return found
	}
	readings, dim := m.ReadingSize.Pixels()*m.Channels, m.Dim()
	mean := matrix("frame_mean", 1, readings)
	m.reduce.Axes = matrix("frame_axes", readings, m.chart.warping.Inputs())
	m.chart.whiten, m.chart.steps = matrix("whiten", dim, dim), matrix("steps", len(m.Commands), dim)
	m.decoder.centres = matrix("decoder_centres", len(m.prototypes), dim)
	if err != nil {
		return err
	}
	m.reduce.Mean = mean.RawRowView(0)
	misfit := func(p []float32) bool { return len(p) != m.DecodeSize.Pixels()*m.Channels }
	if m.header.Size.Check() != nil || m.DecodeSize.Check() != nil || m.Channels != 1 && m.Channels != 3 ||
		len(m.Record.Errors) == 0 || m.decoder.width <= 0 || slices.ContainsFunc(m.prototypes, misfit) {
		return errors.New("its pictures do not agree with its footer")
	}
	return nil
}
