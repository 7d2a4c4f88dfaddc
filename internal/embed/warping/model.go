package warping

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Model is a fitted map from readings to hidden coordinates. It is safe for concurrent use.
type Model struct {
	reduce       *linalg.PCA // centres, rotates and scales the readings
	glitch       float64
	smoothing    float64
	basis        basis
	coefficients *mat.Dense
	offset       []float64
	linear       *mat.Dense // weights on the reduced readings themselves, or nil
	bounds       *mat.Dense // each output's least and greatest value, or nil
}

// Inputs is the number of columns that readings must have.
func (m *Model) Inputs() int { return len(m.reduce.Mean) }

// Dim is the number of coordinates that the model returns.
func (m *Model) Dim() int { return len(m.offset) }

// AtRate returns the model for a series that is sampled that many times as often as the one that it was fitted to.
func (m *Model) AtRate(rate float64) *Model {
	adapted := *m
	adapted.smoothing *= rate
	adapted.glitch /= min(rate, 1) // real motion covers more in a longer step
	return &adapted
}

// Apply returns the hidden coordinates of each sample of a series, seen before
// or not. Within episodes, a model may first mend glitches and blur in time,
// so give unrelated samples different episode numbers.
func (m *Model) Apply(s Series) (*mat.Dense, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if _, cols := s.Readings.Dims(); cols != m.Inputs() {
		return nil, fmt.Errorf("the model was fitted to %d columns of readings, but this series has %d", m.Inputs(), cols)
	}
	points := m.reduce.Project(s.Readings)
	mendGlitches(points, s.episodes(), m.glitch)
	return m.AtPoints(points, s.Episode), nil
}

// AtPoints is Apply for readings that are already reduced, as those of Prepared are.
func (m *Model) AtPoints(points *mat.Dense, episode []int) *mat.Dense {
	points = linalg.Smooth(points, episode, m.smoothing)
	x := linalg.MapBlocks(points.RawMatrix().Rows, m.Dim(), func(dst *mat.Dense, rows linalg.Span) {
		linalg.AddMul(dst, m.basis.values(linalg.RowSpan(points, rows)), m.coefficients)
	})
	if m.linear != nil {
		linalg.AddMul(x, points, m.linear)
	}
	linalg.AddToRows(x, m.offset)
	if m.bounds != nil {
		x.Apply(func(_, j int, v float64) float64 { return min(max(v, m.bounds.At(0, j)), m.bounds.At(1, j)) }, x)
	}
	return x
}

// Within returns the model with each output confined to the range of that column of x, and as much again on each side.
func (m *Model) Within(x *mat.Dense) *Model {
	confined := *m
	confined.bounds = mat.NewDense(2, m.Dim(), nil)
	for j := range m.Dim() {
		column := mat.Col(nil, j, x)
		low, high := slices.Min(column), slices.Max(column)
		confined.bounds.SetCol(j, []float64{low - (high - low), high + (high - low)})
	}
	return &confined
}
