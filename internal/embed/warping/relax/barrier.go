package relax

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// InteriorPoint minimises the trace relaxation over all S >= 0 by the barrier method: up to the given number of Newton
// steps on R(S) - eps log det(S)/2, for each of a falling series of eps, until the duality gap is below tolerance per
// sample. Its V is square. The prior must not couple the coordinates.
func (p *Problem) InteriorPoint(ctx context.Context, steps int, tolerance float64) (Solution, error) {
	const (
		shrink  = 5    // little enough that a few Newton steps regain the central path
		central = 0.05 // the squared Newton decrement, over eps, at which a point counts as on that path
	)
	m := p.size()
	v := p.Normalise(linalg.Identity(m))
	for eps := p.total() / float64(m); ; eps /= shrink {
		centred := false
		for i := 0; i < steps && !centred; i++ {
			step, decrement, err := p.newtonStep(v, eps)
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return Solution{}, err
			}
			moved := p.advance(v, step, eps, decrement)
			centred = moved == nil || decrement < central*eps
			v = cmp.Or(moved, v)
		}
		if eps*float64(m)/2 <= tolerance*float64(p.samples) { // the gap on the central path
			return Solution{v, p.Value(Trace, v), centred}, nil
		}
	}
}

// newtonStep returns the X for which V (I + X) V' is the Newton step, and the squared Newton decrement. In X the
// Hessian is eps I + A'A, where row k of A sums b' X b / sqrt(d) over the d rows b of sample k. So Woodbury's identity
// leaves a system with an unknown per sample, not one per entry of S.
func (p *Problem) newtonStep(v *mat.Dense, eps float64) (*mat.Dense, float64, error) {
	scaled, _ := p.scaledSlopes(Trace, v)
	b := linalg.Mul(scaled, p.Coefficients(v))
	downhill := linalg.Gram(b) // minus twice the gradient
	downhill.Sub(downhill, linalg.Gram(v))
	floats.AddScaled(flat(downhill), eps, flat(linalg.Identity(p.size())))

	weight, inner, bDownhill := 1/math.Sqrt(float64(p.dim)), linalg.Gram(b.T()), linalg.Mul(b, downhill)
	system, measured := mat.NewDense(p.samples, p.samples, nil), mat.NewDense(p.samples, 1, nil)
	for i := range p.samples * p.dim {
		flat(measured)[i/p.dim] += weight * floats.Dot(bDownhill.RawRowView(i), b.RawRowView(i))
		row := system.RawRowView(i / p.dim)
		for j, product := range inner.RawRowView(i) {
			row[j/p.dim] += weight * weight * (product * product)
		}
	}
	multipliers, err := linalg.Solve(system, eps, measured)
	if err != nil {
		return nil, 0, ErrSingular
	}
	var mixed mat.Dense
	mixed.Apply(func(i, _ int, entry float64) float64 { return multipliers.At(i/p.dim, 0) * weight * entry }, b)
	step := linalg.MulSymmetric(b.T(), &mixed)
	step.Sub(downhill, step)
	step.Scale(1/eps, step)
	return step, floats.Dot(flat(step), flat(downhill)) / 2, nil
}

// advance backtracks along a Newton step until S stays positive and the barrier
// function falls enough. It returns nil when rounding leaves nothing to gain.
func (p *Problem) advance(v, step *mat.Dense, eps, decrement float64) *mat.Dense {
	before := p.Value(Trace, v)
	for length := 1.0; length > 1e-6; length /= 2 {
		moved := linalg.Identity(p.size())
		floats.AddScaled(flat(moved), length, flat(step))
		whiten, err := linalg.InverseCholesky(moved, 0)
		if err != nil {
			continue
		}
		trial := linalg.Mul(v, linalg.Mul(moved, whiten.T()))
		after := p.Value(Trace, trial)
		for i := range p.size() {
			after += eps * math.Log(whiten.At(i, i))
		}
		if after <= before-0.1*length*decrement {
			return trial
		}
	}
	return nil
}
