// Package dds heads the packages for Nilsson and Censi's diffeomorphism dynamical
// systems. The paper's two learners are in pddl and rddl.
//
// Both find φ such that target(s) = source(φ(s)), minimising for each pixel s
//
//	E_s(v) = Σ |source(v) − target(s)|    (eq. 6)
//
// over all pairs and channels. Candidates outside the view are excluded. Ties
// go to the candidate nearest the window's centre, then to raster order.
package dds

import (
	"context"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
)

// BothWays learns φ, and then φ⁻¹ from the same pairs with their frames swapped.
func BothWays(ctx context.Context, p *history.Pairs,
	learn func(context.Context, *history.Pairs) (model.Map, error)) (m model.Motion, err error) {
	if m.Forward, err = learn(ctx, p); err != nil {
		return m, err
	}
	m.Inverse, err = learn(ctx, p.Swapped())
	return m, err
}
