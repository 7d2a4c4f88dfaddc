package linalg

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ErrNotPositive reports a matrix that is not positive definite.
var ErrNotPositive = errors.New("the matrix is not positive definite")

// InverseCholesky returns the lower triangular w for which w (a + ridge I) w' is
// the identity. The inverse of a + ridge I is then w'w. Only a's lower triangle matters.
func InverseCholesky(a *mat.Dense, ridge float64) (*mat.Dense, error) {
	n, _ := a.Dims()
	work := mat.DenseCopyOf(a)
	for i := range n {
		work.Set(i, i, work.At(i, i)+ridge)
	}
	w := mat.NewDense(n, n, nil)
	if !inverseCholesky(w, work) {
		return nil, ErrNotPositive
	}
	return w, nil
}

// Solve returns (a + ridge I)^-1 b, for a symmetric a that the ridge makes positive definite.
func Solve(a *mat.Dense, ridge float64, b *mat.Dense) (*mat.Dense, error) {
	whiten, err := InverseCholesky(a, ridge)
	if err != nil {
		return nil, err
	}
	return Mul(whiten.T(), Mul(whiten, b)), nil
}

// inverseCholesky halves the problem, so that nearly all its work is products. It overwrites a.
func inverseCholesky(w, a *mat.Dense) bool {
	n, _ := a.Dims()
	if n <= 3*tileCols { // too few tiles for products to pay
		return smallInverseCholesky(w, a)
	}
	half := (n/2 + tileCols - 1) / tileCols * tileCols
	block := func(m *mat.Dense, i, j int) *mat.Dense {
		edges := [3]int{0, half, n}
		return m.Slice(edges[i], edges[i+1], edges[j], edges[j+1]).(*mat.Dense)
	}
	if !inverseCholesky(block(w, 0, 0), block(a, 0, 0)) {
		return false
	}
	factor := Mul(block(a, 1, 0), block(w, 0, 0).T())
	var negated mat.Dense
	negated.Scale(-1, factor)
	AddMul(block(a, 1, 1), &negated, factor.T())
	if !inverseCholesky(block(w, 1, 1), block(a, 1, 1)) {
		return false
	}
	AddMul(block(w, 1, 0), block(w, 1, 1), Mul(&negated, block(w, 0, 0)))
	return true
}

func smallInverseCholesky(w, a *mat.Dense) bool {
	for i := range a.RawMatrix().Rows {
		factor, inverse := a.RawRowView(i), w.RawRowView(i)
		inverse[i] = 1
		for j := range i {
			factor[j] = (factor[j] - floats.Dot(factor[:j], a.RawRowView(j)[:j])) * w.At(j, j)
			floats.AddScaled(inverse[:j+1], -factor[j], w.RawRowView(j)[:j+1])
		}
		pivot := factor[i] - floats.Dot(factor[:i], factor[:i])
		if !(pivot > 0) || math.IsInf(pivot, 0) {
			return false
		}
		floats.Scale(1/math.Sqrt(pivot), inverse[:i+1])
	}
	return true
}

// MulUpper returns a upper, for an upper triangular matrix, skipping most of its zeros.
func MulUpper(a, upper *mat.Dense) *mat.Dense {
	rows, n := a.Dims()
	c := mat.NewDense(rows, n, nil)
	for lo := 0; lo < n; lo += colBlock {
		hi := min(lo+colBlock, n)
		AddMul(Columns(c, lo, hi), Columns(a, 0, hi), upper.Slice(0, hi, lo, hi))
	}
	return c
}

// Identity returns the n by n identity matrix.
func Identity(n int) *mat.Dense {
	identity := mat.NewDense(n, n, nil)
	for i := range n {
		identity.Set(i, i, 1)
	}
	return identity
}
