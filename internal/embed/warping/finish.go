package warping

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/relax"
	"example.com/diffeolab/internal/numeric/linalg"
)

const (
	fineSteps = 150
	fineGain  = 1e-7 // per sample
)

// A proof is F at a trial's map, a bound that no map gets below, and the KKT
// ratio of the solver's relaxation.
type proof struct{ value, bound, kkt float64 }

// finish runs the options' solver to convergence at the best setting, and replaces its map.
func (s *search) finish(ctx context.Context) (proof, error) {
	v, t := s.survey, s.best
	var weight []float64
	if v.Prior.HeavyTailed {
		var err error
		if weight, err = v.reweight(t); err != nil {
			return proof{}, err
		}
	}
	if t.filter.Outputs() > 1 {
		return v.finishCoupled(t, weight)
	}
	p := t.problem
	if s.solver() == MaxDet {
		relaxed, err := p.InteriorPoint(ctx, relax.Trace, 1e-5)
		if err != nil {
			return proof{}, err
		}
		answer, err := p.Leading(relaxed, v.Dim)
		if err != nil {
			return proof{}, err
		}
		return t.conclude(p, relax.Trace, relaxed, answer)
	}
	relaxed, _, err := p.Descend(relax.Determinant, t.relaxed, fineSteps, fineGain)
	if err != nil {
		return proof{}, err
	}
	if s.solver() == Spectral {
		return s.finishSpectral(relaxed)
	}
	answer, _, err := v.polish(p, p.Encode(t.omega, t.w), fineSteps, 10*fineGain)
	if err != nil {
		return proof{}, err
	}
	return t.conclude(p, relax.Determinant, relaxed, answer)
}

// solver is the one that gives the answer.
func (s *search) solver() Solver {
	if s.loop {
		return Spectral
	}
	return s.Solver
}

// conclude takes answer as the trial's map, and bounds F by the relaxed point.
func (t *trial) conclude(p *relax.Problem, r relax.Relaxation, relaxed, answer *mat.Dense) (proof, error) {
	certificate, err := p.Certify(r, relaxed)
	if err != nil {
		return proof{}, err
	}
	t.w = p.Coefficients(answer)
	return proof{p.Value(relax.Determinant, answer), certificate.Bound, certificate.Ratio}, nil
}

// finishSpectral takes its bound from the determinant relaxation, so that the gap
// shows what the approximation loses. Its KKT test is the slides', of S = Omega^-1.
func (s *search) finishSpectral(relaxed *mat.Dense) (_ proof, err error) {
	t, p := s.best, s.best.problem
	var answer *mat.Dense
	if s.loop {
		answer, _, err = s.slowest(t, s.Dim+1)
	} else {
		answer, _, err = p.Spectral(t.space.spread, s.Dim)
	}
	if err != nil {
		return proof{}, err
	}
	result, err := t.conclude(p, relax.Determinant, relaxed, answer)
	if err != nil {
		return proof{}, err
	}
	slides, err := p.Certify(relax.Trace, linalg.Identity(t.space.basis.size()))
	result.kkt = slides.Ratio
	return result, err
}

// finishCoupled solves the problem of a prior that couples the coordinates. Their
// order and signs now matter, so it starts from each turn of the trial's map.
func (v *survey) finishCoupled(t *trial, weight []float64) (proof, error) {
	omega := t.precision(weight)
	p, err := relax.New(omega, t.slopes, v.Dim)
	if err != nil {
		return proof{}, err
	}
	var answer *mat.Dense
	least := math.Inf(1)
	for turn := range 2 * v.Dim {
		order := mat.NewDense(v.Dim, v.Dim, nil)
		for a := range v.Dim {
			order.Set(a, (a+turn/2)%v.Dim, 1)
		}
		floats.Scale(float64(1-turn%2*2), order.RawRowView(0))
		polished, value, err := v.polish(p, p.Normalise(p.Encode(omega, linalg.Mul(t.w, order))), fineSteps, 10*fineGain)
		if err != nil {
			return proof{}, err
		}
		if answer == nil || value < least {
			answer, least = polished, value
		}
	}
	spectral, _, err := p.Spectral(t.space.spread, extraColumns)
	if err != nil {
		return proof{}, err
	}
	var start mat.Dense
	start.Augment(answer, spectral)
	relaxed, _, err := p.Descend(relax.Determinant, p.Normalise(&start), fineSteps, fineGain)
	if err != nil {
		return proof{}, err
	}
	return t.conclude(p, relax.Determinant, relaxed, answer)
}

// reweight fits the heavy-tailed prior, whose cost for an innovation e is
// proportional to sqrt(|e|^2 + 0.09) when the mean of |e|^2 is 1. Each round
// replaces that by the quadratic that touches it from above. It returns the last weights.
func (v *survey) reweight(t *trial) ([]float64, error) {
	const rounds = 4
	weight := make([]float64, t.space.features.RawMatrix().Rows)
	for range rounds {
		innovations := t.filter.Whiten(linalg.Mul(t.space.features, t.w))
		for i := range weight {
			weight[i] = floats.Dot(innovations.RawRowView(i), innovations.RawRowView(i))
		}
		mean := floats.Sum(weight)/float64(len(weight)) + math.SmallestNonzeroFloat64
		for i, share := range weight {
			weight[i] = 1 / math.Sqrt(share/mean+0.09)
		}
		relaxed := t.problem.Coefficients(t.relaxed)
		if err := v.pose(t, weight); err != nil {
			return nil, err
		}
		p := t.problem
		answer, _, err := v.polish(p, p.Normalise(p.Encode(t.omega, t.w)), roughSteps, roughGain)
		if err != nil {
			return nil, err
		}
		t.w, t.relaxed = p.Coefficients(answer), p.Normalise(p.Encode(t.omega, relaxed))
	}
	return weight, nil
}
