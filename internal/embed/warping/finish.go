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
	fineSteps = 150  // by then the map has all but stopped moving, though F may still creep down
	fineGain  = 1e-7 // per sample
	// The barrier method needs a few Newton steps for each barrier, and stops at this duality gap per sample.
	newtonSteps, barrierGap = 50, 1e-5
)

// An outcome is F at a trial's map, a bound that no map gets below, and the KKT ratio of the solver's relaxation.
type outcome struct {
	value, bound, kkt float64
	converged         bool
}

// finish runs the options' solver with its full number of steps at the best setting, and replaces its map.
func (s *search) finish(ctx context.Context) (outcome, error) {
	d, t := s.dataset, s.best
	var weight []float64
	if d.Prior.HeavyTailed {
		var err error
		if weight, err = d.reweight(t); err != nil {
			return outcome{}, err
		}
	}
	if t.filter.Outputs() > 1 {
		return d.finishCoupled(t, weight)
	}
	p := t.problem
	if s.solver() == MaxDet {
		relaxed, err := p.InteriorPoint(ctx, newtonSteps, barrierGap)
		if err != nil {
			return outcome{}, err
		}
		answer, err := p.Leading(relaxed.V, d.Dim)
		if err != nil {
			return outcome{}, err
		}
		return t.conclude(p, relax.Trace, relaxed, relax.Solution{V: answer, Converged: true})
	}
	relaxed, err := p.Descend(relax.Determinant, t.relaxed, fineSteps, fineGain)
	if err != nil {
		return outcome{}, err
	}
	if s.solver() == Spectral {
		return s.finishSpectral(relaxed)
	}
	answer, err := d.polish(p, p.Encode(t.omega, t.w), fineSteps, 10*fineGain)
	if err != nil {
		return outcome{}, err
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
func (t *trial) conclude(p *relax.Problem, r relax.Relaxation, relaxed, answer relax.Solution) (outcome, error) {
	certificate, err := p.Certify(r, relaxed.V)
	if err != nil {
		return outcome{}, err
	}
	t.w = p.Coefficients(answer.V)
	converged := relaxed.Converged && answer.Converged
	return outcome{p.Value(relax.Determinant, answer.V), certificate.Bound, certificate.Ratio, converged}, nil
}

// finishSpectral takes its bound from the determinant relaxation, so that the gap
// shows what the approximation loses. Its KKT test is the slides', of S = Omega^-1.
func (s *search) finishSpectral(relaxed relax.Solution) (_ outcome, err error) {
	t, p := s.best, s.best.problem
	var answer relax.Solution
	if s.loop {
		answer, _, err = s.slowest(t, s.Dim+1)
	} else {
		answer, err = p.Spectral(t.space.spread, s.Dim)
	}
	if err != nil {
		return outcome{}, err
	}
	result, err := t.conclude(p, relax.Determinant, relaxed, answer)
	if err != nil {
		return outcome{}, err
	}
	slides, err := p.Certify(relax.Trace, linalg.Identity(t.space.basis.size()))
	result.kkt = slides.Ratio
	return result, err
}

// finishCoupled solves the problem of a prior that couples the coordinates. Their
// order and signs now matter, so it starts from each turn of the trial's map.
func (d *dataset) finishCoupled(t *trial, weight []float64) (outcome, error) {
	omega := t.precision(weight)
	p, err := relax.New(omega, t.slopes, d.Dim)
	if err != nil {
		return outcome{}, err
	}
	var answer relax.Solution
	for turn := range 2 * d.Dim {
		order := mat.NewDense(d.Dim, d.Dim, nil)
		for a := range d.Dim {
			order.Set(a, (a+turn/2)%d.Dim, 1)
		}
		floats.Scale(float64(1-turn%2*2), order.RawRowView(0))
		polished, err := d.polish(p, p.Normalise(p.Encode(omega, linalg.Mul(t.w, order))), fineSteps, 10*fineGain)
		if err != nil {
			return outcome{}, err
		}
		if answer.V == nil || polished.Value < answer.Value {
			answer = polished
		}
	}
	spectral, err := p.Spectral(t.space.spread, extraColumns)
	if err != nil {
		return outcome{}, err
	}
	var start mat.Dense
	start.Augment(answer.V, spectral.V)
	relaxed, err := p.Descend(relax.Determinant, p.Normalise(&start), fineSteps, fineGain)
	if err != nil {
		return outcome{}, err
	}
	return t.conclude(p, relax.Determinant, relaxed, answer)
}

// reweight fits the heavy-tailed prior, whose cost for an innovation e is
// proportional to sqrt(|e|^2 + 0.09) when the mean of |e|^2 is 1. Each round
// replaces that by the quadratic that touches it from above. It returns the last weights.
func (d *dataset) reweight(t *trial) ([]float64, error) {
	const rounds = 4 // a fixed effort: each round lowers the cost, and the first ones lower it most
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
		if err := d.pose(t, weight); err != nil {
			return nil, err
		}
		p := t.problem
		answer, err := d.polish(p, p.Normalise(p.Encode(t.omega, t.w)), roughSteps, roughGain)
		if err != nil {
			return nil, err
		}
		t.w, t.relaxed = p.Coefficients(answer.V), p.Normalise(p.Encode(t.omega, relaxed))
	}
	return weight, nil
}
