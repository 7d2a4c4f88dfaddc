package relax

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Certificate is what a point S proves about the whole problem.
type Certificate struct {
	// Value is the relaxation at S, scaled so that Tr(Omega S) = N d.
	Value float64
	// Bound is Value - (N d/2) log Ratio. No W has F below it.
	Bound float64
	// Ratio is the largest eigenvalue of Omega^-1 H, with H = sum_k G_k' M_k^-1 G_k.
	// It is at least 1, and S meets the KKT conditions exactly when it is 1.
	Ratio float64
}

// Certify applies the KKT test to S = V V', and bounds F by it.
func (p *Problem) Certify(r Relaxation, v *mat.Dense) (Certificate, error) {
	v = p.Normalise(mat.DenseCopyOf(v))
	scaled, volume := p.scaledSlopes(r, v)
	if math.IsInf(volume, 0) || math.IsNaN(volume) {
		return Certificate{}, ErrSingular
	}
	h := p.whitened(linalg.Gram(scaled))
	top, _, err := linalg.LeadingEigen(h, 1, 1e-7)
	if errors.Is(err, linalg.ErrNotConverged) { // an estimate that is too low would give a false bound
		top, _, err = linalg.Eigen(h)
	}
	if err != nil {
		return Certificate{}, err
	}
	c := Certificate{Value: p.total()/2 - volume, Ratio: max(top[0], 1)}
	c.Bound = c.Value - p.total()/2*math.Log(c.Ratio)
	return c, nil
}

// scaledSlopes returns the blocks L_k^-1 G_k, where L_k L_k' = M_k, and the volume of v.
func (p *Problem) scaledSlopes(r Relaxation, v *mat.Dense) (*mat.Dense, float64) {
	images, scaled := p.images(v).RawMatrix(), mat.DenseCopyOf(p.slopes)
	factor, volume, raw := newFactor(p.dim), 0.0, scaled.RawMatrix()
	for k := range p.samples {
		volume += factor.of(r, images.Data[k*p.dim*images.Cols:][:p.dim*images.Cols])
		factor.solveLower(raw.Data[k*p.dim*raw.Cols:][:p.dim*raw.Cols])
	}
	return scaled, volume
}

// whitened rewrites the form Tr(W' a W) as a form in V.
func (p *Problem) whitened(a *mat.Dense) *mat.Dense {
	m, _ := a.Dims()
	left := mat.NewDense(p.size(), p.size(), nil)
	for b := range p.blocks {
		linalg.AddMul(linalg.Columns(left, b*m, (b+1)*m), linalg.Columns(p.whiten, b*m, (b+1)*m), a)
	}
	return linalg.MulSymmetric(left, p.whiten.T())
}

// Spectral returns the k directions that maximise Tr(W' spread W) for their cost
// under the prior. With the covariance of the basis functions as spread, this is the
// spectral approximation. It leaves the solution's Value unset.
func (p *Problem) Spectral(spread *mat.Dense, k int) (Solution, error) {
	_, v, err := linalg.LeadingEigen(p.whitened(spread), min(k, p.size()), 1e-6)
	if err != nil && !errors.Is(err, linalg.ErrNotConverged) {
		return Solution{}, err
	}
	return Solution{V: p.Normalise(v), Converged: err == nil}, nil
}

// Leading returns the k leading directions of S = V V', at the best scale.
func (p *Problem) Leading(v *mat.Dense, k int) (*mat.Dense, error) {
	_, axes, err := linalg.Eigen(linalg.Gram(v))
	if err != nil {
		return nil, err
	}
	return p.Normalise(linalg.Mul(v, linalg.Columns(axes, 0, k))), nil
}
