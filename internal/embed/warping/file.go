package warping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Header is the part of a stored model that is not matrices. With Rows, it lets
// another format hold a model among its own data.
type Header struct {
	Kernel    KernelKind `json:"kernel"`
	Width     float64    `json:"width"`
	Degree    int        `json:"degree"`
	Smoothing float64    `json:"smoothing"`
	Glitch    float64    `json:"glitch"`
}

// Row is one row of one of a stored model's matrices.
type Row struct {
	Matrix string    `parquet:"matrix,dict"`
	Values []float64 `parquet:"values,list"`
}

// MatrixRows returns m as stored rows of the given name. A nil m has none.
func MatrixRows(name string, m *mat.Dense) []Row {
	if m == nil {
		return nil
	}
	rows := make([]Row, m.RawMatrix().Rows)
	for i := range rows {
		rows[i] = Row{name, m.RawRowView(i)}
	}
	return rows
}

// Matrix gathers the stored rows of the given name.
func Matrix(rows []Row, name string) (*mat.Dense, error) {
	var data []float64
	cols := 0
	for _, row := range rows {
		if row.Matrix != name {
			continue
		}
		if len(data) > 0 && len(row.Values) != cols {
			return nil, fmt.Errorf("the rows of matrix %q differ in length", name)
		}
		data = append(data, row.Values...)
		cols = len(row.Values)
	}
	if len(data) == 0 {
		return nil, fmt.Errorf("matrix %q is missing", name)
	}
	m := mat.NewDense(len(data)/cols, cols, data)
	return m, checkFinite(m, name+" row")
}

// Encode returns the model in its stored form.
func (m *Model) Encode() (Header, []Row) {
	rows := []Row{{"mean", m.reduce.Mean}, {"offset", m.offset}}
	rows = append(rows, MatrixRows("axes", mat.DenseCopyOf(m.reduce.Axes.T()))...)
	rows = append(rows, MatrixRows("centres", m.basis.centres)...)
	rows = append(rows, MatrixRows("tangents", m.basis.tangents)...)
	rows = append(rows, MatrixRows("coefficients", m.coefficients)...)
	rows = append(rows, MatrixRows("linear", m.linear)...)
	rows = append(rows, MatrixRows("bounds", m.bounds)...)
	return Header{Kernel: m.basis.kind, Width: m.basis.width, Degree: m.basis.degree, Smoothing: m.smoothing, Glitch: m.glitch}, rows
}

func absentOrSized(m *mat.Dense, rows, cols int) bool {
	return m == nil || m.RawMatrix().Rows == rows && m.RawMatrix().Cols == cols
}

// Decode is the inverse of Encode. It ignores rows of other names.
func Decode(h Header, rows []Row) (*Model, error) {
	m := &Model{smoothing: h.Smoothing, glitch: h.Glitch, basis: basis{kind: h.Kernel, width: h.Width, degree: h.Degree}}
	if err := (Options{Kernel: h.Kernel, Degree: h.Degree, Smoothing: &h.Smoothing}).Check(); err != nil {
		return nil, err
	}
	var errs []error
	matrix := func(name string) *mat.Dense {
		found, err := Matrix(rows, name)
		errs = append(errs, err)
		return found
	}
	mean, offset, axes := matrix("mean"), matrix("offset"), matrix("axes")
	m.basis.centres, m.coefficients = matrix("centres"), matrix("coefficients")
	optional := func(name string) *mat.Dense {
		if !slices.ContainsFunc(rows, func(r Row) bool { return r.Matrix == name }) {
			return nil
		}
		return matrix(name)
	}
	m.basis.tangents, m.linear, m.bounds = optional("tangents"), optional("linear"), optional("bounds")
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	components, inputs := axes.Dims()
	m.reduce = &linalg.PCA{Mean: mean.RawRowView(0), Axes: mat.DenseCopyOf(axes.T())}
	m.offset = offset.RawRowView(0)
	functions, dim := m.coefficients.Dims()
	if inputs != m.Inputs() || dim != m.Dim() || functions != m.basis.size() || m.basis.centres.RawMatrix().Cols != components ||
		m.basis.tangents != nil && m.basis.tangents.RawMatrix().Cols != components ||
		!absentOrSized(m.linear, components, dim) || !absentOrSized(m.bounds, 2, dim) {
		return nil, errors.New("the sizes of the model's matrices do not agree")
	}
	if h.Kernel != Linear && h.Kernel != Polynomial && !(h.Width > 0) {
		return nil, errors.New("the kernel's width is not positive")
	}
	return m, nil
}
