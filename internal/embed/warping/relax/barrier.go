package relax

import (
	"cmp"
	"context"
	"math"
	"slices"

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
	at := &iterate{v, p.images(v)}
	for eps := p.total() / float64(m); ; eps /= shrink {
		// With the last eps in its Hessian, the first step follows the path's tangent. Newton's own would overshoot.
		centred, curvature := false, shrink*eps
		for i := 0; i < steps && !centred; i++ {
			step, decrement, err := p.newtonStep(at, eps, curvature)
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return Solution{}, err
			}
			moved := p.advance(at, step, eps, decrement)
			centred = curvature == eps && (moved == nil || decrement < central*eps)
			at, curvature = cmp.Or(moved, at), eps
		}
		if eps*float64(m)/2 <= tolerance*float64(p.samples) { // the gap on the central path
			return Solution{at.v, p.Value(Trace, at.v), centred}, nil
		}
	}
}

// An iterate is a V with its images, which each step carries along.
type iterate struct{ v, images *mat.Dense }

func (p *Problem) traceValue(at *iterate) float64 {
	return halfSquare(at.v) - p.volume(Trace, at.images, nil)
}

// newtonStep returns the X for which V (I + X) V' is the Newton step, and the squared Newton decrement. In X the
// Hessian is curvature I + A'A, where row k of A sums b' X b / sqrt(d) over the d rows b of sample k. So Woodbury's
// identity leaves a system with an unknown per sample, not one per entry of S.
func (p *Problem) newtonStep(at *iterate, eps, curvature float64) (*mat.Dense, float64, error) {
	v, b, factor := at.v, mat.DenseCopyOf(at.images), newFactor(p.dim)
	for block := range slices.Chunk(flat(b), p.dim*p.size()) {
		factor.of(Trace, block)
		factor.solveLower(block)
	}
	downhill := linalg.Gram(b) // minus twice the gradient
	downhill.Sub(downhill, linalg.Gram(v))
	floats.AddScaled(flat(downhill), eps, flat(linalg.Identity(p.size())))

	weight, inner, bDownhill := 1/math.Sqrt(float64(p.dim)), linalg.Gram(b.T()), linalg.Mul(b, downhill)
	system, measured := mat.NewDense(p.samples, p.samples, nil), mat.NewDense(p.samples, 1, nil)
	for i := range p.samples * p.dim {
		flat(measured)[i/p.dim] += weight * floats.Dot(bDownhill.RawRowView(i), b.RawRowView(i))
		row, products := system.RawRowView(i/p.dim), inner.RawRowView(i)
		for k := range row {
			ofSample := products[k*p.dim:][:p.dim]
			row[k] += weight * weight * dot(ofSample, ofSample)
		}
	}
	multipliers, err := linalg.Solve(system, curvature, measured)
	if err != nil {
		return nil, 0, ErrSingular
	}
	mixed := bDownhill // which is no longer needed
	for i := range p.samples * p.dim {
		floats.ScaleTo(mixed.RawRowView(i), multipliers.At(i/p.dim, 0)*weight, b.RawRowView(i))
	}
	step := linalg.MulSymmetric(b.T(), mixed)
	step.Sub(downhill, step)
	step.Scale(1/curvature, step)
	return step, floats.Dot(flat(step), flat(downhill)) / 2, nil
}

// advance backtracks along a Newton step until S stays positive and the barrier
// function falls enough. It returns nil when rounding leaves nothing to gain.
func (p *Problem) advance(at *iterate, step *mat.Dense, eps, decrement float64) *iterate {
	before := p.traceValue(at)
	for length := 1.0; length > 1e-6; length /= 2 {
		moved := linalg.Identity(p.size())
		floats.AddScaled(flat(moved), length, flat(step))
		whiten, err := linalg.InverseCholesky(moved, 0)
		if err != nil {
			continue
		}
		root := linalg.Mul(moved, whiten.T())
		trial := &iterate{linalg.Mul(at.v, root), linalg.Mul(at.images, root)}
		after := p.traceValue(trial)
		for i := range p.size() {
			after += eps * math.Log(whiten.At(i, i))
		}
		if after <= before-0.1*length*decrement {
			return trial
		}
	}
	return nil
}
