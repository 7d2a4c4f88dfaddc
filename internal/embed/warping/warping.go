// Package warping is Recht and Rahimi's Diffeomorphic Warping. Given readings in
// time order, it finds the smooth map to a few hidden coordinates under which
// they move most plausibly. The answer is defined up to an affine map, which a
// few labelled samples can fix.
package warping

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Series is readings in time order, a sample to a row. Distances between rows
// must mean something, so columns in different units should be scaled first.
type Series struct {
	Readings *mat.Dense
	// Episode numbers each row; the series breaks wherever the number changes. Nil is one episode.
	Episode []int
	// Commands names the step from each row to the next, for the commands prior.
	// The empty name leaves a step free.
	Commands []string
}

// ErrLoop reports samples that need more than one chart, when Loops is Refuse.
var ErrLoop = errors.New("the samples close a loop, which one chart cannot cover")

func (s Series) check() error {
	if s.Readings == nil || s.Readings.IsEmpty() {
		return errors.New("the series has no samples")
	}
	n, _ := s.Readings.Dims()
	if s.Episode != nil && len(s.Episode) != n {
		return fmt.Errorf("there are %d episode numbers for %d samples", len(s.Episode), n)
	}
	if s.Commands != nil && len(s.Commands) != n {
		return fmt.Errorf("there are %d commands for %d samples", len(s.Commands), n)
	}
	return checkFinite(s.Readings, "sample")
}

func checkFinite(x *mat.Dense, row string) error {
	for i := range x.RawMatrix().Rows {
		for j, v := range x.RawRowView(i) {
			if !(math.Abs(v) < 1e100) {
				return fmt.Errorf("%s %d has the value %g in column %d", row, i, v, j+1)
			}
		}
	}
	return nil
}

func (s Series) episodes() []linalg.Span {
	return linalg.Episodes(s.Readings.RawMatrix().Rows, s.Episode)
}

// Result is a fitted warping.
type Result struct {
	Model *Model
	// Embedding is the model applied to the series. It has Options.Dim columns,
	// or one more when Report.Loop is set.
	Embedding *mat.Dense
	Report    Report

	search *search // what labels and Refit need
}

// Fit learns the map from a series' readings to its hidden coordinates.
func Fit(ctx context.Context, s Series, o Options) (*Result, error) {
	prepared, err := Prepare(s, o)
	if err != nil {
		return nil, err
	}
	return prepared.Fit(ctx)
}

// Fit warps the prepared series.
func (p *Prepared) Fit(ctx context.Context) (*Result, error) {
	d := p.dataset
	chosen, err := d.choose(ctx)
	if err != nil {
		return nil, err
	}
	t := chosen.best
	solved, err := chosen.finish(ctx)
	if err != nil {
		return nil, err
	}
	if math.IsInf(solved.value, 0) || math.IsNaN(solved.value) {
		return nil, fmt.Errorf(`the %s solver found fewer than %d independent coordinates: use solver = "determinant"`,
			d.Solver, d.Dim)
	}
	model := &Model{reduce: d.reduce, glitch: d.glitch, smoothing: t.Smoothing, basis: t.space.basis}
	model.coefficients, model.offset = t.space.expand(t.w)
	return &Result{model, linalg.Mul(t.space.features, t.w), chosen.report(solved), chosen}, nil
}
