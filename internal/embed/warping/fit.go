package warping

import (
	"context"
	"errors"
	"fmt"
	"math"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Fit learns the map from a series' readings to its hidden coordinates.
func Fit(ctx context.Context, s Series, o Options) (*Result, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	v, err := newSurvey(s, o.withDefaults())
	if err != nil {
		return nil, err
	}
	chosen, err := v.choose(ctx)
	if errors.Is(err, ErrLoop) {
		return nil, fmt.Errorf(`%w: set loops = "widen" to embed them in %d dimensions`, err, v.Dim+1)
	} else if err != nil {
		return nil, err
	}
	t := chosen.best
	outcome, err := chosen.finish(ctx)
	if err != nil {
		return nil, err
	}
	if math.IsInf(outcome.value, 0) || math.IsNaN(outcome.value) {
		return nil, fmt.Errorf(`the %s solver found fewer than %d independent coordinates: use solver = "determinant"`, v.Solver, v.Dim)
	}
	model := &Model{reduce: v.reduce, glitch: v.glitch, smoothing: t.Smoothing, basis: t.space.basis}
	model.coefficients, model.offset = t.space.expand(t.w)
	return &Result{model, linalg.Mul(t.space.features, t.w), chosen.report(outcome), t}, nil
}
