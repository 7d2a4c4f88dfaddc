package kernel

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Expansion is the function f(y) = Offset + sum of Coefficients[i] k(Centres[i], y),
// with a column of coefficients per output.
type Expansion struct {
	Kernel       Kernel
	Centres      *mat.Dense
	Coefficients *mat.Dense
	Offset       []float64
}

// Apply evaluates the function at each row of x.
func (e *Expansion) Apply(x *mat.Dense) *mat.Dense {
	out := linalg.MapBlocks(x.RawMatrix().Rows, len(e.Offset), func(dst *mat.Dense, s linalg.Span) {
		linalg.AddMul(dst, e.Kernel.Matrix(linalg.RowSpan(x, s), e.Centres), e.Coefficients)
	})
	linalg.AddToRows(out, e.Offset)
	return out
}

// Ridge minimises sum |f(x_i) - y_i|^2 + lambda |f|^2 over the kernel's
// functions plus an offset, which is not penalised.
func Ridge(k Kernel, x, y *mat.Dense, lambda float64) (*Expansion, error) {
	n, _ := x.Dims()
	if err := checkRidge(x, y, lambda); err != nil {
		return nil, err
	}
	ones := mat.NewDense(n, 1, slices.Repeat([]float64{1}, n))
	coefficients, offset, err := SolveWithTrend(k.Matrix(x, x), ones, y, lambda)
	if err != nil {
		return nil, err
	}
	return &Expansion{k, x, coefficients, offset.RawRowView(0)}, nil
}

// SolveWithTrend is ridge regression on a kernel matrix plus unpenalised trend
// columns. It solves [gram + lambda I, trend; trend', 0] [c; b] = [y; 0].
func SolveWithTrend(gram, trend, y *mat.Dense, lambda float64) (c, b *mat.Dense, err error) {
	whiten, err := linalg.InverseCholesky(gram, lambda)
	if err != nil {
		return nil, nil, errors.New("the kernel matrix is singular: raise lambda")
	}
	basis, target := linalg.Mul(whiten, trend), linalg.Mul(whiten, y)
	b = new(mat.Dense)
	if rows, cols := basis.Dims(); rows < cols || b.Solve(basis, target) != nil {
		return nil, nil, errors.New("the samples do not determine the trend")
	}
	target.Sub(target, linalg.Mul(basis, b))
	return linalg.Mul(whiten.T(), target), b, nil
}

// Affine is the function f(y) = y Weights + Offset.
type Affine struct {
	Weights *mat.Dense
	Offset  []float64
}

// Centred returns the function f(y) = (y - mean) weights.
func Centred(weights *mat.Dense, mean []float64) *Affine {
	offset := linalg.Mul(mat.NewDense(1, len(mean), mean), weights).RawRowView(0)
	return &Affine{weights, floats.ScaleTo(offset, -1, offset)}
}

// Apply evaluates the function at each row of x.
func (a *Affine) Apply(x *mat.Dense) *mat.Dense {
	out := linalg.Mul(x, a.Weights)
	linalg.AddToRows(out, a.Offset)
	return out
}

// LinearRidge is Ridge with the linear kernel, solved for the weights, so that
// its time grows linearly with the number of samples.
func LinearRidge(x, y *mat.Dense, lambda float64) (*Affine, error) {
	if err := checkRidge(x, y, lambda); err != nil {
		return nil, err
	}
	meanX, meanY := linalg.Mean(x), linalg.Mean(y)
	centred := linalg.Subtract(x, meanX)
	weights, err := linalg.Solve(linalg.Gram(centred), lambda, linalg.Mul(centred.T(), linalg.Subtract(y, meanY)))
	if err != nil {
		return nil, errors.New("the inputs are linearly dependent: raise lambda")
	}
	f := Centred(weights, meanX)
	floats.Add(f.Offset, meanY)
	return f, nil
}

func checkRidge(x, y *mat.Dense, lambda float64) error {
	if inputs, outputs := x.RawMatrix().Rows, y.RawMatrix().Rows; inputs != outputs {
		return fmt.Errorf("there are %d inputs but %d outputs", inputs, outputs)
	}
	if !(lambda >= 0) {
		return fmt.Errorf("lambda must not be negative, and is %g", lambda)
	}
	return nil
}
