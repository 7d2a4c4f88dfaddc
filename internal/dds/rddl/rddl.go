// Package rddl is Recursive Discretized Diffeomorphism Learning (Section IV-C).
package rddl

import (
	"context"
	"math"

	"example.com/diffeolab/internal/dds/grid"
	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/simd"
)

// FinestResolution is the smallest spacing that RDDL can be asked for, in pixels.
const FinestResolution = 2.0 / simd.Subpixels

// MaxGrid is the largest grid allowed.
const MaxGrid = 255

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
	return grid.Search(ctx, o.plan(p))
}

// BothWays learns φ and, from the swapped pairs, φ⁻¹. They share the first cycle.
func (o Learner) BothWays(ctx context.Context, p *history.Pairs) (model.Motion, error) {
	return grid.BothWays(ctx, o.plan(p))
}

// A Search is one cycle of RDDL at one pixel. Its area is Grid spacings wide.
type Search struct {
	grid.Step
	SpacingX, SpacingY float64
}

// TracePixel runs RDDL for the pixel at (x, y), and returns every cycle's search.
func (o Learner) TracePixel(p *history.Pairs, x, y int) (searches []Search) {
	for j, step := range grid.Trace(o.plan(p), x, y) {
		spacingX, spacingY := o.Spacing(p.Size, j)
		searches = append(searches, Search{step, spacingX, spacingY})
	}
	return searches
}

func (o Learner) plan(p *history.Pairs) []grid.Cycle {
	cycles := make([]grid.Cycle, o.Cycles(p.Size))
	for j := range cycles {
		x, y := o.Spacing(p.Size, j)
		pairs, whole := p, min(x, y) >= 1
		const leastCell = 2 // pixels; in a smaller cell, every source adjoins a candidate
		if j == 0 && max(x, y) > leastCell {
			pairs = p.LowPassed(x, y)
		}
		unit := 1.0
		if whole {
			unit = simd.Subpixels
		}
		var across, down []int
		for k := range o.Grid {
			steps := (float64(k) - float64(o.Grid-1)/2) * simd.Subpixels / unit
			across, down = append(across, int(unit*math.Round(steps*x))), append(down, int(unit*math.Round(steps*y)))
		}
		cycles[j] = grid.NewCycle(pairs, across, down, whole)
	}
	return cycles
}
