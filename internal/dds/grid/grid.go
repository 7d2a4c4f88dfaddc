// Package grid finds each pixel's source by trying every candidate on a grid about its last estimate.
package grid

import (
	"cmp"
	"context"
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/simd"
	"example.com/diffeolab/internal/numeric/stats"
)

// A Cycle is one round's pattern of candidates.
type Cycle struct {
	// Pairs are the histories that it compares.
	Pairs              *history.Pairs
	offsetsX, offsetsY []int
	whole              bool
	// Ties go to the candidate closest to the centre, and then to the first. ranks gives
	// each candidate's place in that order, and byRank lists them in it.
	ranks  []simd.Cost
	byRank []int
}

// NewCycle takes rising offsets in subpixels. If whole, they and those of all earlier cycles are whole pixels.
func NewCycle(p *history.Pairs, offsetsX, offsetsY []int, whole bool) Cycle {
	c := Cycle{p, offsetsX, offsetsY, whole, make([]simd.Cost, len(offsetsX)*len(offsetsY)), stats.Indices(len(offsetsX) * len(offsetsY))}
	squared := func(k int) int { x, y := c.offset(k); return x*x + y*y }
	slices.SortFunc(c.byRank, func(a, b int) int { return cmp.Or(squared(a)-squared(b), a-b) })
	for rank, k := range c.byRank {
		c.ranks[k] = simd.Cost(rank)
	}
	return c
}

func (c *Cycle) offset(candidate int) (x, y int) {
	return c.offsetsX[candidate%len(c.offsetsX)], c.offsetsY[candidate/len(c.offsetsX)]
}

// window is the width of the pixels that a row of candidates may touch, in subpixels.
func (c *Cycle) window() int { return c.offsetsX[len(c.offsetsX)-1] - c.offsetsX[0] + 2*simd.Subpixels }

// Search starts from the identity, and returns the estimates of the last cycle. All cycles must be of one size.
func Search(ctx context.Context, cycles []Cycle) (model.Map, error) {
	return search(ctx, cycles, (*refinement).refine)
}

// BothWays is Search for φ and, on the swapped pairs, for φ⁻¹. The first cycle's offsets must be symmetric about zero.
func BothWays(ctx context.Context, cycles []Cycle) (m model.Motion, err error) {
	forward, inverse := (*refinement).refine, (*refinement).refine
	if cycles[0].whole {
		shared := make(mirror, cycles[0].Pairs.Pixels())
		forward, inverse = func(r *refinement, c *Cycle) { r.refine(c); shared.gather(r) }, shared.apply
	}
	if m.Forward, err = search(ctx, cycles, forward); err != nil {
		return m, err
	}
	swapped := slices.Clone(cycles)
	for j := range swapped {
		swapped[j].Pairs = cycles[j].Pairs.Swapped()
	}
	m.Inverse, err = search(ctx, swapped, inverse)
	return m, err
}

// search leaves the first cycle to begin.
func search(ctx context.Context, cycles []Cycle, begin func(*refinement, *Cycle)) (model.Map, error) {
	p := cycles[len(cycles)-1].Pairs
	phi := model.Identity(p.Size, p.WrapX)
	// A larger grid takes fewer pixels at once, so that their costs stay in the cache.
	batch := max(1, min(max(p.Batch(), 256), p.Batch()*512/len(cycles[0].ranks)))
	return phi, parallel.Batches(ctx, p.Pixels(), batch, func(r *refinement, first, end int) {
		r.start(p.Width, first, end)
		begin(r, &cycles[0])
		for j := 1; j < len(cycles); j++ {
			r.refine(&cycles[j])
		}
		for _, e := range r.estimates {
			phi.X[e.pixel], phi.Y[e.pixel] = float32(e.x)/simd.Subpixels, float32(e.y)/simd.Subpixels
			phi.Residual[e.pixel] = float32(p.MeanDifference(e.distance))
		}
	})
}
