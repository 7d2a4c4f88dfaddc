package relax

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// InteriorPoint minimises a relaxation over all S >= 0 by the barrier method:
// Newton steps on R(S) - eps log det(S)/2, for falling eps, until the duality gap
// is below tolerance per sample. It returns a square V with S = V V'. The prior
// must not couple the coordinates.
func (p *Problem) InteriorPoint(ctx context.Context, r Relaxation, tolerance float64) (*mat.Dense, error) {
	const (
		shrink    = 5
		maxNewton = 50
	)
	m := p.size()
	v := p.Normalise(linalg.Identity(m))
	for eps := p.total() / float64(m); ; eps /= shrink {
		for range maxNewton {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			step, decrement, err := p.newtonStep(r, v, eps)
			if err != nil {
				return nil, err
			}
			moved := p.advance(r, v, step, eps, decrement)
			if moved == nil {
				break
			}
			if v = moved; decrement < 0.05*eps {
				break
			}
		}
		if eps*float64(m)/2 <= tolerance*float64(p.samples) { // the gap on the central path
			return v, nil
		}
	}
}

// A probe is one linear function of a step X: the sum of weight b_i' X b_j over its terms.
type probe []struct {
	i, j   int
	weight float64
}

// probes lists the functions whose squares sum to the relaxation's Hessian.
func (p *Problem) probes(r Relaxation) []probe {
	var all []probe
	for first := 0; first < p.samples*p.dim; first += p.dim {
		var trace probe
		for i := first; i < first+p.dim; i++ {
			trace = append(trace, probe{{i, i, 1 / math.Sqrt(float64(p.dim))}}...)
			if r == Determinant {
				all = append(all, probe{{i, i, 1}})
				for j := first; j < i; j++ {
					all = append(all, probe{{i, j, math.Sqrt2}})
				}
			}
		}
		if r == Trace {
			all = append(all, trace)
		}
	}
	return all
}

// newtonStep returns the X for which V (I + X) V' is the Newton step, and the
// squared Newton decrement. In X the Hessian is eps I + A'A, with a row of A per
// probe, so Woodbury's identity leaves a system with an unknown per probe, not
// one per entry of S.
func (p *Problem) newtonStep(r Relaxation, v *mat.Dense, eps float64) (*mat.Dense, float64, error) {
	scaled, _ := p.scaledSlopes(r, v)
	b := linalg.Mul(scaled, p.Coefficients(v))
	downhill := linalg.Gram(b) // minus twice the gradient
	downhill.Sub(downhill, linalg.Gram(v))
	floats.AddScaled(flat(downhill), eps, flat(linalg.Identity(p.size())))

	probes, inner, bDownhill := p.probes(r), linalg.Gram(b.T()), linalg.Mul(b, downhill)
	system, measured := mat.NewDense(len(probes), len(probes), nil), mat.NewDense(len(probes), 1, nil)
	for k, one := range probes {
		row := system.RawRowView(k)
		for _, s := range one {
			flat(measured)[k] += s.weight * floats.Dot(bDownhill.RawRowView(s.i), b.RawRowView(s.j))
			left, right := inner.RawRowView(s.i), inner.RawRowView(s.j)
			for l, other := range probes {
				for _, t := range other {
					row[l] += s.weight * t.weight * (left[t.i]*right[t.j] + left[t.j]*right[t.i]) / 2
				}
			}
		}
	}
	whiten, err := linalg.InverseCholesky(system, eps)
	if err != nil {
		return nil, 0, ErrSingular
	}
	multipliers := flat(linalg.Mul(whiten.T(), linalg.Mul(whiten, measured)))
	mixed := mat.NewDense(p.samples*p.dim, p.size(), nil)
	for k, one := range probes {
		for _, s := range one {
			floats.AddScaled(mixed.RawRowView(s.i), multipliers[k]*s.weight/2, b.RawRowView(s.j))
			floats.AddScaled(mixed.RawRowView(s.j), multipliers[k]*s.weight/2, b.RawRowView(s.i))
		}
	}
	step := linalg.MulSymmetric(b.T(), mixed)
	step.Sub(downhill, step)
	step.Scale(1/eps, step)
	return step, floats.Dot(flat(step), flat(downhill)) / 2, nil
}

// advance backtracks along a Newton step until S stays positive and the barrier
// function falls enough. It returns nil when rounding leaves nothing to gain.
func (p *Problem) advance(r Relaxation, v, step *mat.Dense, eps, decrement float64) *mat.Dense {
	before := p.Value(r, v)
	for length := 1.0; length > 1e-6; length /= 2 {
		moved := linalg.Identity(p.size())
		floats.AddScaled(flat(moved), length, flat(step))
		whiten, err := linalg.InverseCholesky(moved, 0)
		if err != nil {
			continue
		}
		trial := linalg.Mul(v, linalg.Mul(moved, whiten.T()))
		after := p.Value(r, trial)
		for i := range p.size() {
			after += eps * math.Log(whiten.At(i, i))
		}
		if after <= before-0.1*length*decrement {
			return trial
		}
	}
	return nil
}
