// Package dds learns a diffeomorphism from pairs of frames with the two methods
// of Nilsson and Censi: PDDL, which tries every pixel in a window, and RDDL,
// which refines a grid of candidates.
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
	"example.com/diffeolab/internal/numeric/parallel"
)

// BothWays learns φ, and then φ⁻¹ from the same pairs with their frames swapped.
func BothWays(ctx context.Context, p *history.Pairs, learn func(context.Context, *history.Pairs) (model.Map, error)) (m model.Motion, err error) {
	if m.Forward, err = learn(ctx, p); err == nil {
		m.Inverse, err = learn(ctx, p.Swapped())
	}
	return m, err
}

// inBatches calls work on consecutive ranges of batch items that cover n.
func inBatches[Scratch any](ctx context.Context, n, batch int, work func(scratch *Scratch, first, end int)) error {
	return parallel.ForWith(ctx, (n+batch-1)/batch, func() *Scratch { return new(Scratch) }, func(scratch *Scratch, i int) error {
		work(scratch, i*batch, min(n, (i+1)*batch))
		return nil
	})
}

// shortest returns the horizontal step that equals dx, going the short way round if the frame wraps.
func shortest(p *history.Pairs, dx int) int {
	switch {
	case p.WrapX && 2*dx > p.Width:
		return dx - p.Width
	case p.WrapX && 2*dx <= -p.Width:
		return dx + p.Width
	}
	return dx
}

func abs(n int) int { return max(n, -n) }
