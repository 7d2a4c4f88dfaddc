package linalg

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ErrConstant reports samples that are all the same.
var ErrConstant = errors.New("every sample is the same")

// PCA is a projection onto principal components.
type PCA struct {
	Mean     []float64
	Axes     *mat.Dense // a unit column per component, its largest entry positive
	Variance []float64  // of each component, with divisor n - 1, largest first
}

// FitPCA finds the k leading principal components of the rows of x, or fewer if
// x has lower rank. The tolerance is LeadingEigen's. It works on the Gram matrix
// of the shorter side of x and makes no copy of x, so wide images are fine.
func FitPCA(x *mat.Dense, k int, tolerance float64) (*PCA, error) {
	const chunk = 512 // rows that are centred at a time
	n, cols := x.Dims()
	p := &PCA{Mean: Mean(x)}
	wide := cols > n
	centred := func(at int) mat.Matrix { // a chunk of the longer side, as rows
		end := min(at+chunk, max(n, cols))
		if wide {
			return Subtract(Columns(x, at, end), p.Mean[at:end]).T()
		}
		return Subtract(RowSpan(x, Span{at, end}), p.Mean)
	}
	gram := mat.NewDense(min(n, cols), min(n, cols), nil)
	for at := 0; at < max(n, cols); at += chunk {
		AddGram(gram, centred(at))
	}
	values, vectors, err := LeadingEigen(gram, min(k, n, cols), tolerance)
	if err != nil {
		return nil, err
	}
	for _, v := range values {
		if v > 1e-13*values[0] { // any less is rounding error
			p.Variance = append(p.Variance, v/float64(n-1))
		}
	}
	if len(p.Variance) == 0 {
		return nil, ErrConstant
	}
	p.Axes = mat.DenseCopyOf(Columns(vectors, 0, len(p.Variance)))
	if wide {
		scores := p.Axes
		scores.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(values[j]) }, scores)
		p.Axes = mat.NewDense(cols, len(p.Variance), nil)
		ForBlocks(cols, chunk, func(s Span) { AddMul(RowSpan(p.Axes, s), centred(s.Start), scores) })
		fixSigns(p.Axes)
	}
	return p, nil
}

// Project returns the components of each row of x.
func (p *PCA) Project(x *mat.Dense) *mat.Dense {
	n, cols := x.Dims()
	return MapBlocks(n, p.Axes.RawMatrix().Cols, func(scores *mat.Dense, s Span) {
		const chunk = 4 * depthBlock
		buffer := mat.NewDense(s.Len(), min(chunk, cols), nil)
		for lo := 0; lo < cols; lo += chunk {
			hi := min(lo+chunk, cols)
			centred := Columns(buffer, 0, hi-lo)
			for i := range s.Len() {
				floats.SubTo(centred.RawRowView(i), x.RawRowView(s.Start + i)[lo:hi], p.Mean[lo:hi])
			}
			AddMul(scores, centred, RowSpan(p.Axes, Span{lo, hi}))
		}
	})
}
