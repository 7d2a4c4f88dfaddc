package warping

import (
	"fmt"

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
}

// Inputs is the number of columns that readings must have.
func (m *Model) Inputs() int { return len(m.reduce.Mean) }

// Dim is the number of coordinates that the model returns.
func (m *Model) Dim() int { return len(m.offset) }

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
	points = linalg.Smooth(points, s.Episode, m.smoothing)
	x := linalg.MapBlocks(points.RawMatrix().Rows, m.Dim(), func(dst *mat.Dense, rows linalg.Span) {
		linalg.AddMul(dst, m.basis.values(linalg.RowSpan(points, rows)), m.coefficients)
	})
	linalg.AddToRows(x, m.offset)
	return x, nil
}
