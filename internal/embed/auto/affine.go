package auto

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/numeric/linalg"
)

// whitened returns the affine image of x that has mean 0 and the identity for its covariance.
func whitened(x *mat.Dense) (*mat.Dense, error) {
	centred := linalg.Subtract(x, linalg.Mean(x))
	whiten, err := linalg.InverseCholesky(linalg.Gram(centred), 0)
	if err != nil {
		return nil, err
	}
	whiten.Scale(math.Sqrt(float64(x.RawMatrix().Rows)), whiten)
	return linalg.Mul(centred, whiten.T()), nil
}

// disagreement is the RMS distance of whitened b from the nearest affine image of a, over its spread: 0 if they are
// the same embedding, and 1 if they are unrelated.
func disagreement(a, b *mat.Dense) float64 {
	b, err := whitened(b)
	if err != nil {
		return 1
	}
	align, err := kernel.LinearRidge(a, b, 0)
	if err != nil {
		return 1
	}
	return math.Sqrt(squaredDistance(align.Apply(a), b)) / mat.Norm(b, 2)
}

func squaredDistance(a, b *mat.Dense) (sum float64) {
	for i := range a.RawMatrix().Rows {
		sum += linalg.SquaredDistance(a.RawRowView(i), b.RawRowView(i))
	}
	return sum
}

// sideBySide joins matrices that have the same rows.
func sideBySide(parts ...*mat.Dense) *mat.Dense {
	cols := 0
	for _, part := range parts {
		cols += part.RawMatrix().Cols
	}
	joined, at := mat.NewDense(parts[0].RawMatrix().Rows, cols, nil), 0
	for _, part := range parts {
		linalg.Columns(joined, at, at+part.RawMatrix().Cols).Copy(part)
		at += part.RawMatrix().Cols
	}
	return joined
}

// leading returns a view of the first columns of x, at most that many.
func leading(x *mat.Dense, columns int) *mat.Dense {
	return linalg.Columns(x, 0, min(columns, x.RawMatrix().Cols))
}
