// Package kernel holds positive definite kernels with their derivatives, and
// the classic problems in their Hilbert spaces: ridge regression and the
// function of least norm under linear constraints.
package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Kernel is a symmetric, twice differentiable function k(y, z).
type Kernel interface {
	// Value returns k(y, z).
	Value(y, z []float64) float64
	// Slope returns the derivative of k(y, z) as y moves along u.
	Slope(y, z, u []float64) float64
	// Mixed returns the derivative of Slope(y, z, u) as z moves along v.
	Mixed(y, z, u, v []float64) float64
	// Matrix returns k of each row of a with each row of b.
	Matrix(a, b *mat.Dense) *mat.Dense
}

// Linear is the kernel y.z.
type Linear struct{}

func (Linear) Value(y, z []float64) float64       { return floats.Dot(y, z) }
func (Linear) Slope(_, z, u []float64) float64    { return floats.Dot(u, z) }
func (Linear) Mixed(_, _, u, v []float64) float64 { return floats.Dot(u, v) }
func (Linear) Matrix(a, b *mat.Dense) *mat.Dense  { return linalg.Mul(a, b.T()) }

// Polynomial is the kernel (1 + y.z)^Degree.
type Polynomial struct{ Degree int }

// derivative returns the n-th derivative of (1 + t)^Degree.
func (k Polynomial) derivative(n int, t float64) float64 {
	result := 1.0
	for i := range n {
		result *= float64(k.Degree - i)
	}
	for range k.Degree - n {
		result *= 1 + t
	}
	return result
}

func (k Polynomial) Value(y, z []float64) float64 { return k.derivative(0, floats.Dot(y, z)) }

func (k Polynomial) Slope(y, z, u []float64) float64 {
	return k.derivative(1, floats.Dot(y, z)) * floats.Dot(u, z)
}

func (k Polynomial) Mixed(y, z, u, v []float64) float64 {
	t := floats.Dot(y, z)
	return k.derivative(1, t)*floats.Dot(u, v) + k.derivative(2, t)*floats.Dot(u, z)*floats.Dot(y, v)
}

func (k Polynomial) Matrix(a, b *mat.Dense) *mat.Dense {
	m := linalg.Mul(a, b.T())
	m.Apply(func(_, _ int, t float64) float64 { return k.derivative(0, t) }, m)
	return m
}

// Gaussian is the kernel exp(-|y - z|^2 / (2 Width^2)).
type Gaussian struct{ Width float64 }

func (k Gaussian) Value(y, z []float64) float64 {
	return math.Exp(-linalg.SquaredDistance(y, z) / (2 * k.Width * k.Width))
}

// along returns u.(y - z) / Width^2.
func (k Gaussian) along(y, z, u []float64) float64 {
	sum := 0.0
	for i, v := range u {
		sum += v * (y[i] - z[i])
	}
	return sum / (k.Width * k.Width)
}

func (k Gaussian) Slope(y, z, u []float64) float64 { return -k.Value(y, z) * k.along(y, z, u) }

func (k Gaussian) Mixed(y, z, u, v []float64) float64 {
	return k.Value(y, z) * (floats.Dot(u, v)/(k.Width*k.Width) - k.along(y, z, u)*k.along(y, z, v))
}

func (k Gaussian) Matrix(a, b *mat.Dense) *mat.Dense {
	points := linalg.NewPoints(b)
	return linalg.MapBlocks(a.RawMatrix().Rows, b.RawMatrix().Rows, func(dst *mat.Dense, s linalg.Span) {
		points.SquaredDistancesTo(dst, linalg.RowSpan(a, s))
		linalg.Decay(dst.RawMatrix().Data, 1/(2*k.Width*k.Width))
	})
}
