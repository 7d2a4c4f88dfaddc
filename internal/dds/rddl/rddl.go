// Package rddl is Recursive Discretized Diffeomorphism Learning (Section IV-C).
package rddl

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/simd"
	"example.com/diffeolab/internal/numeric/stats"
)

// FinestResolution is the smallest spacing that RDDL can be asked for, in pixels.
const FinestResolution = 2.0 / simd.Subpixels

// MaxGrid is the largest grid whose candidates can be ranked in rankBits.
const (
	MaxGrid  = 255
	rankBits = 16
)

// A Learner refines a grid of candidates for each pixel. Cycle j
// tries Grid × Grid candidates that cover a window of width Delta·Lambdaʲ about
// the last estimate. They are whole pixels while the spacing is at least a
// pixel, and bilinear samples after that. The first cycle averages both frames
// over a candidate's cell, or it could miss a source that lies between two.
type Learner struct {
	Delta, Lambda float64
	Grid          int
	// Resolution is the spacing, in pixels, that the last cycle must reach.
	Resolution float64
	// MaxCycles stops learning early, unless it is zero.
	MaxCycles int
}

// Spacing returns the distance between candidates in cycle j, in pixels.
func (o Learner) Spacing(size frame.Size, j int) (x, y float64) {
	share := o.Delta * math.Pow(o.Lambda, float64(j)) / float64(o.Grid)
	return share * float64(size.Width), share * float64(size.Height)
}

// Cycles returns the number of cycles: the paper's j* + 1.
func (o Learner) Cycles(size frame.Size) int {
	for n := 1; ; n++ {
		if x, y := o.Spacing(size, n-1); max(x, y) <= o.Resolution*(1+1e-9) || n == o.MaxCycles {
			return n
		}
	}
}

// Accumulators is the number of sums held by a learner that sees each pair once per cycle.
func (o Learner) Accumulators(p *history.Pairs) int { return p.Pixels() * o.Grid * o.Grid }

// Learn returns the estimate of the last cycle.
func (o Learner) Learn(ctx context.Context, p *history.Pairs) (model.Map, error) {
	return o.run(ctx, p, o.plan(p))
}

// BothWays learns φ and, from the swapped pairs, φ⁻¹. They share the first cycle's averages.
func (o Learner) BothWays(ctx context.Context, p *history.Pairs) (m model.Motion, err error) {
	cycles := o.plan(p)
	if m.Forward, err = o.run(ctx, p, cycles); err != nil {
		return m, err
	}
	for j := range cycles {
		cycles[j].pairs = cycles[j].pairs.Swapped()
	}
	m.Inverse, err = o.run(ctx, p, cycles)
	return m, err
}

func (o Learner) run(ctx context.Context, p *history.Pairs, cycles []cycle) (model.Map, error) {
	phi := model.Identity(p.Size, p.WrapX)
	// A larger grid takes fewer pixels at once, so that their candidates stay in the cache.
	batch := max(1, min(p.Batch(), p.Batch()*256/(o.Grid*o.Grid)))
	return phi, parallel.Batches(ctx, p.Pixels(), batch, func(r *refinement, first, end int) {
		r.start(p.Width, first, end)
		for _, c := range cycles {
			r.refine(c)
		}
		for _, e := range r.estimates {
			phi.X[e.pixel], phi.Y[e.pixel] = float32(e.x)/simd.Subpixels, float32(e.y)/simd.Subpixels
			phi.Residual[e.pixel] = float32(r.MeanDifference(e.cost))
		}
	})
}

// A cycle is one round's pattern of candidates. Lengths are in subpixels.
type cycle struct {
	pairs              *history.Pairs
	offsetsX, offsetsY []int
	whole              bool
	// Ties go by closeness to the centre. closeness gives each candidate's
	// rank, in raster order, and byCloseness lists them by rank.
	closeness   []uint64
	byCloseness []int
}

func (o Learner) plan(p *history.Pairs) []cycle {
	cycles := make([]cycle, o.Cycles(p.Size))
	for j := range cycles {
		x, y := o.Spacing(p.Size, j)
		c := cycle{pairs: p, whole: min(x, y) >= 1, closeness: make([]uint64, o.Grid*o.Grid)}
		const leastCell = 2 // pixels; in a smaller cell, every source adjoins a candidate
		if j == 0 && max(x, y) > leastCell {
			c.pairs = p.LowPassed(x, y)
		}
		unit := 1.0
		if c.whole {
			unit = simd.Subpixels
		}
		for k := range o.Grid {
			steps := (float64(k) - float64(o.Grid-1)/2) * simd.Subpixels / unit
			c.offsetsX = append(c.offsetsX, int(unit*math.Round(steps*x)))
			c.offsetsY = append(c.offsetsY, int(unit*math.Round(steps*y)))
		}
		order := stats.Indices(len(c.closeness))
		squared := func(k int) int { x, y := c.offsetsX[k%o.Grid], c.offsetsY[k/o.Grid]; return x*x + y*y }
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(squared(a), squared(b)) })
		for rank, k := range order {
			c.closeness[k] = uint64(rank)
		}
		c.byCloseness = order
		cycles[j] = c
	}
	return cycles
}
