package prior

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Sample draws n steps of the prior's Gaussian system from a state of zero,
// with a column per output. An automatic time scale counts as 1.
func (s Spec) Sample(n int, seed uint64) (*mat.Dense, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	if n < 1 {
		return nil, errors.New("a sample needs at least one step")
	}
	sys, err := s.system()
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(seed, 0))
	states, err := gaussianRows(n, sys.process, random)
	if err != nil {
		return nil, err
	}
	row := func(t int) *mat.Dense { return linalg.RowSpan(states, linalg.Span{Start: t, End: t + 1}) }
	row(0).Zero()
	for t := 1; t < n; t++ {
		linalg.AddMul(row(t), row(t-1), sys.a.T())
	}
	x := linalg.Mul(states, sys.c.T())
	if sys.observation != nil {
		noise, err := gaussianRows(n, sys.observation, random)
		if err != nil {
			return nil, err
		}
		x.Add(x, noise)
	}
	return x, nil
}

func gaussianRows(n int, covariance *mat.Dense, random *rand.Rand) (*mat.Dense, error) {
	variances, axes, err := linalg.Eigen(covariance)
	if err != nil {
		return nil, err
	}
	draws := mat.NewDense(n, len(variances), nil)
	draws.Apply(func(_, j int, _ float64) float64 { return math.Sqrt(max(variances[j], 0)) * random.NormFloat64() }, draws)
	return linalg.Mul(draws, axes.T()), nil
}
