package baselines

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// fitTICA is time-lagged independent component analysis, of the readings or, as
// in Harrigan and Pande's landmark form, of a Gaussian kernel's values.
func (m *Model) fitTICA(x *mat.Dense, episode []int) error {
	s := m.Settings
	features := func(x *mat.Dense) *mat.Dense { return x }
	if s.Method == KernelTICA {
		landmarks := linalg.Rows(x, stats.Stratify(stats.Indices(x.RawMatrix().Rows), s.Landmarks))
		gaussian := kernel.Gaussian{Width: s.Width * Spread(x)}
		features = func(x *mat.Dense) *mat.Dense { return gaussian.Matrix(x, landmarks) }
	}
	fitted := features(x)
	slowest, err := Slowest(fitted, episode, s.Lag, s.Ridge, s.Dim)
	if err != nil {
		return err
	}
	m.Embedding = slowest.Apply(fitted)
	m.extendBy(func(x *mat.Dense) *mat.Dense { return slowest.Apply(features(x)) })
	return nil
}

// Slowest returns the dim uncorrelated combinations of x's columns that correlate best with themselves lag rows later.
// They solve (C − D/2) v = λ (C + ridge) v, where C is the covariance and D the mean square of the changes over the
// lag. The ridge is a share of the columns' mean variance.
func Slowest(x *mat.Dense, episode []int, lag int, ridge float64, dim int) (*kernel.Affine, error) {
	n, cols := x.Dims()
	if cols < dim {
		return nil, tooFlat(cols, dim)
	}
	mean := linalg.Mean(x)
	covariance := linalg.Gram(linalg.Subtract(x, mean))
	covariance.Scale(1/float64(n), covariance)
	changes, pairs := mat.NewDense(n, cols, nil), 0
	for _, e := range linalg.Episodes(n, episode) {
		for i := e.Start + lag; i < e.End; i++ {
			floats.SubTo(changes.RawRowView(i), x.RawRowView(i), x.RawRowView(i-lag))
			pairs++
		}
	}
	if pairs <= dim {
		return nil, fmt.Errorf("the episodes are too short for a lag of %d samples", lag)
	}
	lagged := linalg.Gram(changes)
	lagged.Scale(-0.5/float64(pairs), lagged)
	lagged.Add(lagged, covariance)
	whiten, err := linalg.InverseCholesky(covariance, ridge*mat.Trace(covariance)/float64(cols))
	if err != nil {
		return nil, err
	}
	_, vectors, err := linalg.Eigen(linalg.MulSymmetric(linalg.Mul(whiten, lagged), whiten.T()))
	if err != nil {
		return nil, err
	}
	return kernel.Centred(linalg.Mul(whiten.T(), linalg.Columns(vectors, 0, dim)), mean), nil
}
