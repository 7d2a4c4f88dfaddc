package linalg

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ErrNotFinite reports a matrix that holds NaN or an infinity.
var ErrNotFinite = errors.New("the values are too large, or are not numbers")

// ErrNotConverged reports an iterative solver that reached its limit short of its tolerance.
var ErrNotConverged = errors.New("did not converge")

// Eigen returns all eigenvalues of the symmetric matrix a, largest first, and
// the unit eigenvectors as columns, each with its largest entry positive.
func Eigen(a *mat.Dense) ([]float64, *mat.Dense, error) {
	n, _ := a.Dims()
	if sum := mat.Sum(a); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, nil, ErrNotFinite
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, mat.DenseCopyOf(a).RawMatrix().Data), true) {
		return nil, nil, fmt.Errorf("the eigenvalues %w", ErrNotConverged)
	}
	values, vectors := eigen.Values(nil), new(mat.Dense)
	eigen.VectorsTo(vectors)
	slices.Reverse(values)
	for i := range n {
		slices.Reverse(vectors.RawRowView(i))
	}
	fixSigns(vectors)
	return values, vectors, nil
}

// LeadingEigen returns the first k results of Eigen, for k up to the size of a,
// in time proportional to the number of entries of a. It stops once every
// |a v - value v| is below tolerance times the largest eigenvalue in size, and returns
// its last estimates with ErrNotConverged if that does not happen.
//
// It is a restarted block Krylov method; a block finds repeated eigenvalues,
// which a single vector would miss.
func LeadingEigen(a *mat.Dense, k int, tolerance float64) ([]float64, *mat.Dense, error) {
	const (
		maxRestarts = 100 // by then a dense solver would have been quicker at the sizes in use
		spare       = 2   // further vectors, which speed up the last of the k
		basisSize   = 42  // for a small block; a larger basis means fewer restarts but dearer ones
	)
	n, _ := a.Dims()
	block := (k + spare + tileRows - 1) / tileRows * tileRows
	size := block * max(3, basisSize/block)
	if n <= size+block {
		values, vectors, err := Eigen(a)
		if err != nil {
			return nil, nil, err
		}
		return values[:k], mat.DenseCopyOf(Columns(vectors, 0, k)), nil
	}
	random := rand.New(rand.NewPCG(1, 1))
	basis, image := mat.NewDense(size, n, nil), mat.NewDense(size, n, nil) // a vector to a row
	first := Span{0, block}
	orthonormalise(basis, first, random)
	RowSpan(image, first).Copy(Mul(RowSpan(basis, first), a))
	for restart := 0; ; restart++ {
		for at := block; at < size; at += block {
			next := Span{at, at + block}
			RowSpan(basis, next).Copy(RowSpan(image, Span{at - block, at}))
			orthonormalise(basis, next, random)
			RowSpan(image, next).Copy(Mul(RowSpan(basis, next), a))
		}
		values, small, err := Eigen(MulSymmetric(basis, image.T()))
		if err != nil {
			return nil, nil, err
		}
		leading := Columns(small, 0, block).T()
		RowSpan(basis, first).Copy(Mul(leading, basis))
		RowSpan(image, first).Copy(Mul(leading, image))
		worst, residual := 0.0, make([]float64, n)
		for i := range k {
			floats.AddScaledTo(residual, image.RawRowView(i), -values[i], basis.RawRowView(i))
			worst = max(worst, floats.Norm(residual, 2))
		}
		if worst > tolerance*max(values[0], -values[size-1]) {
			if restart < maxRestarts {
				continue
			}
			err = fmt.Errorf("the %d leading eigenvectors %w: their eigenvalues lie too close to others", k, ErrNotConverged)
		}
		vectors := mat.DenseCopyOf(RowSpan(basis, Span{0, k}).T())
		fixSigns(vectors)
		return values[:k], vectors, err
	}
}

// orthonormalise makes the rows in s orthonormal to each other and to all
// earlier rows. A row with nothing new in it is replaced at random.
func orthonormalise(basis *mat.Dense, s Span, random *rand.Rand) {
	block := RowSpan(basis, s)
	for range 2 { // the second pass removes the first one's rounding errors
		if s.Start > 0 {
			earlier := RowSpan(basis, Span{0, s.Start})
			overlap := Mul(earlier, block.T())
			overlap.Scale(-1, overlap)
			AddMul(block, overlap.T(), earlier)
		}
		for i := s.Start; i < s.End; i++ {
			row := basis.RawRowView(i)
			for from := s.Start; !normaliseAgainst(row, basis, Span{from, i}); from = 0 {
				for j := range row {
					row[j] = random.NormFloat64()
				}
			}
		}
	}
}

func normaliseAgainst(row []float64, basis *mat.Dense, s Span) bool {
	before := floats.Dot(row, row)
	for j := s.Start; j < s.End; j++ {
		floats.AddScaled(row, -floats.Dot(row, basis.RawRowView(j)), basis.RawRowView(j))
	}
	after := floats.Dot(row, row)
	if after <= 1e-26*before { // what is left is rounding error
		return false
	}
	floats.Scale(1/math.Sqrt(after), row)
	return true
}

func fixSigns(vectors *mat.Dense) {
	n, k := vectors.Dims()
	sign := make([]float64, k)
	for i := range n {
		for j, v := range vectors.RawRowView(i) {
			if math.Abs(v) > math.Abs(sign[j]) {
				sign[j] = v
			}
		}
	}
	for j, largest := range sign {
		sign[j] = math.Copysign(1, largest)
	}
	for i := range n {
		floats.Mul(vectors.RawRowView(i), sign)
	}
}
