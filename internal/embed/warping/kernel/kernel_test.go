package kernel

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

var kernels = []Kernel{Linear{}, Polynomial{1}, Polynomial{3}, Gaussian{1.3}}

func random(seed uint64, rows, cols int) *mat.Dense {
	r := rand.New(rand.NewPCG(seed, 0))
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(_, _ int, _ float64) float64 { return r.NormFloat64() }, m)
	return m
}

func TestKernelsHaveTheirValuesAndDerivatives(t *testing.T) {
	points := mat.NewDense(4, 2, []float64{1, 2, 0.5, 1, 0.3, -1, 2, 0.7})
	y, z, u, v := points.RawRowView(0), points.RawRowView(1), points.RawRowView(2), points.RawRowView(3)
	const h = 1e-5
	moved := func(x []float64, by float64, along []float64) []float64 {
		return floats.AddScaledTo(make([]float64, 2), x, by, along)
	}
	for i, want := range []float64{2.5, 3.5, 3.5 * 3.5 * 3.5, math.Exp(-1.25 / 3.38)} {
		k := kernels[i]
		slope := (k.Value(moved(y, h, u), z) - k.Value(moved(y, -h, u), z)) / (2 * h)
		mixed := (k.Slope(y, moved(z, h, v), u) - k.Slope(y, moved(z, -h, v), u)) / (2 * h)
		got := []float64{k.Value(y, z), k.Matrix(points, points).At(0, 1), k.Slope(y, z, u), k.Mixed(y, z, u, v)}
		if !floats.EqualApprox(got, []float64{want, want, slope, mixed}, 1e-7) {
			t.Errorf("%#v: got %v, want %g twice, %g and %g", k, got, want, slope, mixed)
		}
	}
}

func TestPositivity(t *testing.T) {
	points := random(1, 25, 2)
	for _, k := range kernels {
		if p, err := CheckPositivity(k.Value, points); err != nil || !p.Positive {
			t.Errorf("%#v: %+v, %v", k, p, err)
		}
	}
	box := func(y, z []float64) float64 { return max(0, min(1, 2-linalg.SquaredDistance(y, z))) }
	p, err := CheckPositivity(box, points)
	sum := 0.0
	for i, a := range p.Witness {
		for j, b := range p.Witness {
			sum += a * b * box(points.RawRowView(i), points.RawRowView(j))
		}
	}
	if err != nil || p.Positive || !p.Symmetric || sum > -0.1 {
		t.Errorf("a flat-topped function gave %+v, %v, with sum %g", p, err, sum)
	}
	skewed := func(y, z []float64) float64 { return floats.Dot(y, z) + y[0]*z[1] - y[1]*z[0] }
	if p, _ := CheckPositivity(skewed, points); p.Symmetric || p.Positive {
		t.Errorf("an asymmetric function gave %+v", p)
	}
}

func TestRidgeIsStationary(t *testing.T) {
	const lambda = 0.3
	x, y := random(1, 30, 3), random(2, 30, 2)
	for _, k := range kernels {
		f, err := Ridge(k, x, y, lambda)
		if err != nil {
			t.Fatal(err)
		}
		// The gradient vanishes when the residuals are lambda c and sum to zero.
		var residual mat.Dense
		residual.Sub(y, f.Apply(x))
		residual.Scale(1/lambda, &residual)
		if !mat.EqualApprox(&residual, f.Coefficients, 1e-8) || floats.Norm(linalg.Mean(&residual), 2) > 1e-9 {
			t.Errorf("%#v is not at the minimum", k)
		}
	}
	dual, _ := Ridge(Linear{}, x, y, lambda)
	primal, err := LinearRidge(x, y, lambda)
	if unseen := random(3, 5, 3); err != nil || !mat.EqualApprox(primal.Apply(unseen), dual.Apply(unseen), 1e-10) {
		t.Errorf("the weights and the expansion disagree: %v", err)
	}
}

func TestLeastNormFindsTheWidestMargin(t *testing.T) {
	// f(2, 0) >= 1, f(0, 1) >= 1 and f(5, 5) >= 1 are met best by f(y) = (1/2, 1).y.
	x := mat.NewDense(3, 2, []float64{2, 0, 0, 1, 5, 5})
	a := mat.NewDense(3, 3, []float64{-1, 0, 0, 0, -1, 0, 0, 0, -1})
	s, err := LeastNorm(Linear{}, x, a, []float64{-1, -1, -1})
	if err != nil {
		t.Fatal(err)
	}
	if got := append(s.Multipliers, s.Primal, s.Dual); !floats.EqualApprox(got, []float64{0.25, 1, 0, 1.25, 1.25}, 1e-9) {
		t.Errorf("got %v", got)
	}
}

func TestLeastNormIsFeasibleWithNoGap(t *testing.T) {
	for seed := range uint64(20) {
		x, a := random(seed, 12, 3), random(seed+100, 20, 12)
		b := linalg.Mul(a, random(seed+200, 12, 1)).RawMatrix().Data // feasible, since some f takes any values
		s, err := LeastNorm(Gaussian{1}, x, a, b)
		if err != nil {
			t.Fatal(seed, err)
		}
		excess := linalg.Mul(a, s.Function.Apply(x)).RawMatrix().Data
		floats.Sub(excess, b)
		if floats.Max(excess) > 1e-6 || floats.Min(s.Multipliers) < 0 || math.Abs(s.Primal/s.Dual-1) > 1e-6 {
			t.Errorf("seed %d: excess %g, primal %g, dual %g", seed, floats.Max(excess), s.Primal, s.Dual)
		}
	}
}

func TestLeastNormRefusesContradictions(t *testing.T) {
	x, a := mat.NewDense(1, 1, []float64{3}), mat.NewDense(2, 1, []float64{1, -1})
	if _, err := LeastNorm(Gaussian{1}, x, a, []float64{0, -1}); !errors.Is(err, ErrInfeasible) {
		t.Errorf("f <= 0 and f >= 1 gave %v", err)
	}
}

func TestActiveSetsSayWhenTheyRunOutOfSteps(t *testing.T) {
	q, b := linalg.Identity(3), []float64{-1, -2, -3} // all three bind, and each step adds one
	if _, err := minimiseNonNegative(q, b, 2); !errors.Is(err, linalg.ErrNotConverged) {
		t.Errorf("two steps gave %v", err)
	}
	if u, err := minimiseNonNegative(q, b, 4); err != nil || !floats.EqualApprox(u, []float64{1, 2, 3}, 1e-9) {
		t.Errorf("four steps gave %v, %v", u, err)
	}
}
