package warping

import (
	"fmt"
	"math"

	"example.com/diffeolab/internal/embed/warping/prior"
	"example.com/diffeolab/internal/numeric/linalg"
)

// Report says what a fit chose and how well it solved its problem.
type Report struct {
	Samples int
	Dim     int // of the embedding
	Solver  Solver
	// Likelihood is the penalised log-likelihood per sample. No map over the same
	// basis exceeds Bound; Gap is their difference. A small gap certifies the
	// optimisation, not the accuracy.
	Likelihood, Bound, Gap float64
	// KKT is at least 1, and is 1 exactly when the solver's relaxation is solved.
	// For the spectral solver it is the slides' test of S = Omega^-1.
	KKT float64
	// Converged is false if the solver ran out of steps. Bound holds all the same.
	Converged bool
	// Confusion is near 0 when samples that are neighbours in the embedding have
	// like readings, and near 1 when the embedding says nothing about the readings.
	Confusion float64

	Setting
	Functions int // size of the basis
	// Noise is the share of the readings' variance that neighbours in time do not predict.
	Noise float64
	// Loop is set when the samples close a loop and got one more dimension.
	Loop bool
	// Explains is set when a flexible map fits the prior, and keeps unlike readings apart.
	Explains bool
	// Notes are sentences for the user; Warnings are those that cast doubt on the result.
	Notes, Warnings []string
}

func (s *search) report(solved outcome) Report {
	t := s.best
	n, _ := s.points.Dims()
	determinants := float64(t.problem.Samples())
	perCoordinate := t.filter.LogScale - float64(t.filter.Innovations)*math.Log(2*math.Pi)/2
	normaliser := perCoordinate * float64(s.Dim/t.filter.Outputs()) / float64(n)
	r := Report{
		Samples: n, Dim: t.w.RawMatrix().Cols, Solver: s.solver(),
		Likelihood: normaliser - solved.value/determinants,
		Bound:      normaliser - solved.bound/determinants,
		KKT:        solved.kkt, Converged: solved.converged,
		Confusion: s.meter.confusion(linalg.Mul(t.space.metered, t.w)),
		Setting:   t.Setting, Functions: t.space.basis.size(), Noise: s.noise, Loop: s.loop,
	}
	r.Gap, r.Neighbours = r.Bound-r.Likelihood, t.patches.neighbours
	s.explain(&r)
	return r
}

// confused is the confusion at which neighbours in the embedding differ by over half as much, in RMS, as any two samples.
const confused = 0.3

func (r *Report) notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) warnf(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (s *search) explain(r *Report) {
	if r.Loop {
		r.notef("The samples close a loop, which no chart of dimension %d covers, so they are embedded in %d dimensions.", s.Dim, r.Dim)
	}
	if !r.Converged {
		r.notef("The solver reached its limit of steps before it converged. More could gain at most the duality gap.")
	}
	s.explainReadings(r)
	stiff := s.Ridge == 0 && r.Ridge == s.stiff().Ridge
	if stiff {
		r.notef("The series is too noisy or too short to show a curved manifold of dimension %d, so the map is kept nearly linear.", s.Dim)
	}
	if r.Confusion > confused {
		r.warnf("Samples with unlike readings lie together in the embedding (confusion %.2f). The series may need more than %d coordinates or more than one chart.", r.Confusion, r.Dim)
	}
	r.Explains = !stiff && r.Confusion <= confused && (r.Loop || !s.unexplained(s.best))
}

func (d *dataset) explainReadings(r *Report) {
	if d.mended > 0 {
		r.notef("Samples that jump far away and straight back were taken for glitches, and replaced by their neighbours' median: %d. smoothing = 0 prevents that.", d.mended)
	}
	if d.Smoothing == nil && r.Smoothing > 0 {
		r.notef("Noise is about %.2g%% of the readings' variance, so they are blurred in time over %.3g samples; smoothing = 0 prevents that.", 100*r.Noise, r.Smoothing)
	}
	if r.Noise > Unordered && d.Prior.Kind != prior.Independent && d.Prior.Kind != prior.System {
		r.warnf("Each sample is unrelated to the next, so the prior on motion has nothing to go by. Are the rows in time order?")
	}
}
