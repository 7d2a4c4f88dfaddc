// Package relax maximises the likelihood of a warping, written over a finite
// basis. For an m by d matrix W of coefficients it minimises
//
//	F(W) = Tr(W' Omega W)/2 - sum_k log |det(G_k W)|
//
// where G_k, d by m, holds the basis functions' slopes along the tangents at
// sample k. F is not convex, but with S = W W' it equals
//
//	R(S) = Tr(Omega S)/2 - sum_k log det(G_k S G_k')/2,
//
// which is convex over S >= 0: the determinant relaxation. Bounding each log det
// by d log(trace/d) gives the slides' looser trace relaxation.
package relax

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Relaxation names a convex lower bound on F.
type Relaxation int

const (
	Determinant Relaxation = iota
	Trace
)

// ErrSingular reports a basis that cannot give the map full rank at every sample.
var ErrSingular = errors.New("the map has no full-rank Jacobian at some samples")

// Problem is one instance of F. Its methods take and return coefficients V in
// which Omega is the identity; Coefficients turns them into W.
type Problem struct {
	dim     int
	samples int
	slopes  *mat.Dense // the G_k, stacked
	whiten  *mat.Dense // whiten Omega whiten' = I
	// blocks is 1, or d for a prior that couples the coordinates. Omega then acts
	// on the columns of W stacked into one, and so does each column of V.
	blocks int
}

// New returns the problem for the G_k stacked in slopes. Omega is m by m, or
// m d by m d when the prior couples the d coordinates.
func New(omega, slopes *mat.Dense, dim int) (*Problem, error) {
	whiten, err := linalg.InverseCholesky(omega, 0)
	if err != nil {
		return nil, err
	}
	rows, m := slopes.Dims()
	return &Problem{dim, rows / dim, slopes, whiten, omega.RawMatrix().Rows / m}, nil
}

// Samples is the number of determinants in F.
func (p *Problem) Samples() int { return p.samples }

func (p *Problem) size() int { return p.whiten.RawMatrix().Rows }

// total is Tr(Omega S) at every stationary point.
func (p *Problem) total() float64 { return float64(p.samples * p.dim) }

// Coefficients returns the W of v.
func (p *Problem) Coefficients(v *mat.Dense) *mat.Dense {
	w := mat.DenseCopyOf(linalg.Mul(v.T(), p.whiten).T()) // which reads whiten along its rows
	if p.blocks == 1 {
		return w
	}
	m, cols := p.size()/p.blocks, v.RawMatrix().Cols
	unstacked := mat.NewDense(m, p.blocks*cols, nil)
	unstacked.Apply(func(i, j int, _ float64) float64 { return w.At(j/cols*m+i, j%cols) }, unstacked)
	return unstacked
}

// adjoint is the transpose of the linear map Coefficients.
func (p *Problem) adjoint(w *mat.Dense) *mat.Dense {
	if p.blocks == 1 {
		return linalg.Mul(p.whiten, w)
	}
	m, cols := p.size()/p.blocks, w.RawMatrix().Cols/p.blocks
	stacked := mat.NewDense(p.size(), cols, nil)
	stacked.Apply(func(i, j int, _ float64) float64 { return w.At(i%m, i/m*cols+j) }, stacked)
	return linalg.Mul(p.whiten, stacked)
}

// Encode returns the V of w, given the Omega that the problem was made from.
func (p *Problem) Encode(omega, w *mat.Dense) *mat.Dense {
	if p.blocks > 1 {
		w = mat.NewDense(p.size(), 1, mat.DenseCopyOf(w.T()).RawMatrix().Data)
	}
	return linalg.Mul(p.whiten, linalg.Mul(omega, w))
}

// Normalise scales v in place to the size that is best for its direction.
func (p *Problem) Normalise(v *mat.Dense) *mat.Dense {
	v.Scale(math.Sqrt(p.total())/mat.Norm(v, 2), v)
	return v
}

// Value returns the relaxation at S = V V'. For the determinant relaxation and
// a V of d columns, that is F.
func (p *Problem) Value(r Relaxation, v *mat.Dense) float64 {
	return halfSquare(v) - p.volume(r, p.images(v), nil)
}

// images returns the blocks G_k W, stacked.
func (p *Problem) images(v *mat.Dense) *mat.Dense { return linalg.Mul(p.slopes, p.Coefficients(v)) }

// gradient returns the gradient of Value at v, given that of the volume in the images.
func (p *Problem) gradient(v, ofVolume *mat.Dense) *mat.Dense {
	gradient := p.adjoint(mat.DenseCopyOf(linalg.Mul(ofVolume.T(), p.slopes).T()))
	gradient.Sub(v, gradient)
	return gradient
}

func halfSquare(v *mat.Dense) float64 {
	data := v.RawMatrix().Data
	return floats.Dot(data, data) / 2
}

// volume returns the sum of log det(M_k)/2, where M_k is B_k B_k' for the blocks
// B_k of images, or in the trace relaxation the multiple of I with its trace.
// Unless gradient is nil, it receives the blocks M_k^-1 B_k; it may be images.
func (p *Problem) volume(r Relaxation, images, gradient *mat.Dense) float64 {
	d, cols := p.dim, images.RawMatrix().Cols
	factor, data := newFactor(d), images.RawMatrix().Data
	sum := 0.0
	for k := range p.samples {
		block := data[k*d*cols:][:d*cols]
		sum += factor.of(r, block)
		if gradient != nil {
			out := gradient.RawMatrix().Data[k*d*cols:][:d*cols]
			copy(out, block)
			factor.solveLower(out)
			factor.solveUpper(out)
		}
	}
	return sum
}
