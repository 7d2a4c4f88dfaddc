package kernel

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// ErrInfeasible reports constraints that no function of the kernel's meets.
var ErrInfeasible = errors.New("no function of this kernel meets the constraints")

// LeastNormSolution is the answer of LeastNorm with its optimality check: Primal equals Dual.
type LeastNormSolution struct {
	Function    *Expansion
	Multipliers []float64 // u, one per constraint; zero where it does not bind
	Primal      float64   // |f|^2
	Dual        float64   // -u'AKA'u - 2b'u
}

// LeastNorm minimises |f|^2 subject to sum_j a[i][j] f(x_j) <= b[i], for each i.
// It maximises the dual over u >= 0; the coefficients of f are then -A'u.
func LeastNorm(k Kernel, x, a *mat.Dense, b []float64) (*LeastNormSolution, error) {
	n, _ := x.Dims()
	if rows, cols := a.Dims(); rows != len(b) || cols != n {
		return nil, fmt.Errorf("the constraints are %d by %d, but there are %d bounds and %d points", rows, cols, len(b), n)
	}
	gram := k.Matrix(x, x)
	q := linalg.MulSymmetric(linalg.Mul(a, gram), a.T())
	u, err := minimiseNonNegative(q, b, stepsPerConstraint*(len(b)+1))
	if err != nil {
		return nil, err
	}
	multipliers := mat.NewVecDense(len(u), u)
	c := linalg.Mul(a.T(), multipliers)
	c.Scale(-1, c)
	return &LeastNormSolution{
		Function:    &Expansion{k, x, c, []float64{0}},
		Multipliers: u,
		Primal:      mat.Inner(c.ColView(0), gram, c.ColView(0)),
		Dual:        -mat.Inner(multipliers, q, multipliers) - 2*floats.Dot(b, u),
	}, nil
}

// A constraint enters the active set once or a few times. Far more often means that rounding has caused a cycle.
const stepsPerConstraint = 20

// minimiseNonNegative minimises u'qu/2 + b'u over u >= 0 by Lawson and Hanson's
// active sets. The gradient qu + b is the slack of the primal constraints.
func minimiseNonNegative(q *mat.Dense, b []float64, maxSteps int) ([]float64, error) {
	// The ridge keeps dependent constraints solvable; if they contradict each
	// other, it ends up absorbing the contradiction, which the last test sees.
	ridge := 1e-13*mat.Trace(q) + math.SmallestNonzeroFloat64
	tolerance := 1e-9 * floats.Norm(b, math.Inf(1))
	u, slack := make([]float64, len(b)), make([]float64, len(b))
	var binding []int
	for range maxSteps {
		for i := range slack {
			slack[i] = floats.Dot(q.RawRowView(i), u) + b[i]
		}
		violation := -floats.Min(slack)
		for _, i := range binding {
			slack[i] = 0
		}
		worst := floats.MinIdx(slack)
		if slack[worst] >= -tolerance {
			if !(violation <= 1e4*tolerance) {
				return nil, ErrInfeasible
			}
			return u, nil
		}
		binding = append(binding, worst)
		for blocked := true; blocked && len(binding) > 0; {
			target, err := solveBinding(q, b, binding, ridge)
			if err != nil {
				return nil, ErrInfeasible
			}
			binding, blocked = stepTowards(u, target.RawMatrix().Data, binding)
		}
	}
	return nil, fmt.Errorf("the least-norm solver %w: the constraints are too nearly dependent", linalg.ErrNotConverged)
}

func solveBinding(q *mat.Dense, b []float64, binding []int, ridge float64) (*mat.Dense, error) {
	sub, rhs := mat.NewDense(len(binding), len(binding), nil), mat.NewDense(len(binding), 1, nil)
	sub.Apply(func(i, j int, _ float64) float64 { return q.At(binding[i], binding[j]) }, sub)
	rhs.Apply(func(i, _ int, _ float64) float64 { return -b[binding[i]] }, rhs)
	return linalg.Solve(sub, ridge, rhs)
}

// stepTowards moves the binding entries of u towards target until one reaches
// zero, and releases that one.
func stepTowards(u, target []float64, binding []int) (still []int, blocked bool) {
	share, first := 1.0, -1
	for at, i := range binding {
		if target[at] < 0 && u[i]/(u[i]-target[at]) < share {
			share, first = u[i]/(u[i]-target[at]), at
		}
	}
	for at, i := range binding {
		u[i] += share * (target[at] - u[i])
		if at == first {
			u[i] = 0
		} else {
			still = append(still, i)
		}
	}
	return still, first >= 0
}
