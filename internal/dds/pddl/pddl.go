// Package pddl is Pointwise Discretized Diffeomorphism Learning (Section IV-B).
package pddl

import (
	"context"
	"math"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/match"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/window"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/simd"
)

// A Learner tries every pixel in a window of width Delta.
type Learner struct {
	Delta float64
	// Exhaustive computes the costs that bounds would rule out. The map is the same.
	Exhaustive bool
}

// Accumulators is the number of sums held by a learner that sees each pair once.
func (o Learner) Accumulators(p *history.Pairs) int {
	reach := window.Reach(p, o.Delta)
	return p.Pixels() * (2*reach.X + 1) * (2*reach.Y + 1)
}

// Learn returns the whole-pixel map that minimises eq. 6.
//
// E is a metric on histories, so most costs need not be computed. Pixels are
// grouped in cells, with centres s₀ among the targets and v₀ among the sources:
//
//	E(s, v) ≥ E(s, v₀) − E(v, v₀) ≥ E(s₀, v₀) − E(s, s₀) − E(v, v₀)
//
// A candidate whose bound exceeds a cost already seen can neither win nor tie.
func (o Learner) Learn(ctx context.Context, p *history.Pairs) (model.Map, error) {
	search := exactSearch{Pairs: p, reach: window.Reach(p, o.Delta), cells: newCells(p.Size)}
	search.phi = model.Identity(p.Size, p.WrapX)
	var err error
	if search.targets, err = search.cells.spread(ctx, p.TargetsOnly(), o.Exhaustive); err != nil {
		return model.Map{}, err
	}
	if search.sources, err = search.cells.spread(ctx, p.Swapped().TargetsOnly(), o.Exhaustive); err != nil {
		return model.Map{}, err
	}
	return search.phi, parallel.Batches(ctx, len(search.cells.all), max(1, p.Batch()/64), search.solve)
}

type exactSearch struct {
	*history.Pairs
	reach            match.Reach
	cells            cells
	targets, sources []spread
	phi              model.Map
}

// A winner is the best candidate so far for the pixel at (x, y).
type winner struct {
	x, y, dx, dy int
	pixel        uint32
	cost         int64
	// toCentre is E(s, s₀).
	toCentre int64
}

// consider makes source the winner if it lies in the window and does better.
func (e *exactSearch) consider(w *winner, source uint32, cost int64) {
	dx, dy := e.Shortest(int(source%uint32(e.Width))-w.x), int(source/uint32(e.Width))-w.y
	if abs(dx) > e.reach.X || abs(dy) > e.reach.Y {
		return
	}
	near, best := dx*dx+dy*dy, w.dx*w.dx+w.dy*w.dy
	if cost < w.cost || cost == w.cost && (near < best || near == best && (dy < w.dy || dy == w.dy && dx < w.dx)) {
		w.dx, w.dy, w.cost = dx, dy, cost
	}
}

type exactScratch struct {
	winners     []winner
	firstWinner []int // of each cell in the batch, and then the end
	// The rounds: centres with centres, pixels with centres, and pixels with pixels.
	centres, halfway, pixels round
	// lastX and lastY are a displacement that won in the last batch.
	lastX, lastY int
}

// solve finds the sources of the pixels in the target cells from first up to end.
func (e *exactSearch) solve(s *exactScratch, first, end int) {
	targets := e.cells.all[first:end]
	s.winners, s.firstWinner = s.winners[:0], append(s.firstWinner[:0], 0)
	for c := first; c < end; c++ {
		for _, m := range e.targets[c].members[:e.targets[c].count] {
			x, y := int(m.pixel)%e.Width, int(m.pixel)/e.Width
			s.winners = append(s.winners, winner{x: x, y: y, pixel: m.pixel, cost: math.MaxInt64, toCentre: m.toCentre})
		}
		s.firstWinner = append(s.firstWinner, len(s.winners))
	}
	e.compareCentres(s, targets)
	e.guess(s, targets)
	e.comparePixelsWithCentres(s)
	e.compareSurvivors(s)
	for _, w := range s.winners {
		e.phi.X[w.pixel], e.phi.Y[w.pixel] = float32(w.x+w.dx), float32(w.y+w.dy)
		e.phi.Residual[w.pixel] = float32(e.MeanDifference(uint64(w.cost)))
	}
	s.lastX, s.lastY = s.winners[0].dx, s.winners[0].dy
}

// compareCentres computes E(s₀, v₀) for every source cell that a target cell's windows may touch.
func (e *exactSearch) compareCentres(s *exactScratch, targets []cell) {
	r, n := &s.centres, 0
	r.reserve(len(targets)*(2*e.reach.Y/cellSide+3)*min(e.cells.columns, 2*e.reach.X/cellSide+4) + 1)
	for t, target := range targets {
		for column, source := range e.cells.all[:e.cells.columns] {
			if abs(e.Shortest(source.x-target.x)) >= e.reach.X+cellSide {
				continue
			}
			for row := max(0, target.top-e.reach.Y) / cellSide; row <= min(e.Height-1, target.bottom-1+e.reach.Y)/cellSide; row++ {
				c := row*e.cells.columns + column
				r.links[n], r.probes[n] = link{int32(t), int32(c)}, simd.Probe{Target: target.centre, Source: e.sources[c].members[0].pixel}
				n++
			}
		}
	}
	r.compute(e.Pairs, n)
}

// guess gives each pixel a cost to beat: from staying put, from the last
// winner, and from around the displacement that suits its cell's centre.
func (e *exactSearch) guess(s *exactScratch, targets []cell) {
	r, n := &s.pixels, 0
	r.reserve(11*len(s.winners) + 1)
	for t, k := 0, 0; t < len(targets); t++ {
		best := k
		for ; k < len(s.centres.links) && int(s.centres.links[k].target) == t; k++ {
			if s.centres.costs[k] < s.centres.costs[best] {
				best = k
			}
		}
		source := &e.cells.all[s.centres.links[best].cell]
		dx, dy := source.x-targets[t].x, source.y-targets[t].y
		for i := s.firstWinner[t]; i < s.firstWinner[t+1]; i++ {
			w := &s.winners[i]
			try := func(dx, dy int) {
				source, inView := e.Pixel(w.x+dx, w.y+dy)
				r.links[n], r.probes[n] = link{target: int32(i)}, simd.Probe{Target: w.pixel, Source: source}
				n += one(inView)
			}
			try(0, 0)
			try(s.lastX, s.lastY)
			for around := range 9 {
				try(dx+around%3-1, dy+around/3-1)
			}
		}
	}
	e.judge(s, r, n)
}

// comparePixelsWithCentres computes E(s, v₀) wherever the looser bound leaves hope.
func (e *exactSearch) comparePixelsWithCentres(s *exactScratch) {
	r, n := &s.halfway, 0
	r.reserve(len(s.centres.links)*cellPixels + 1)
	for k, l := range s.centres.links {
		source, first := &e.sources[l.cell], s.firstWinner[l.target]
		bound, winners := int64(s.centres.costs[k])-source.radius, s.winners[first:s.firstWinner[l.target+1]]
		for i := range winners {
			w := &winners[i]
			r.links[n], r.probes[n] = link{int32(first + i), l.cell}, simd.Probe{Target: w.pixel, Source: source.members[0].pixel}
			n += one(bound <= w.cost+w.toCentre)
		}
	}
	e.judge(s, r, n)
}

// compareSurvivors computes E(s, v) wherever the tighter bound leaves hope.
func (e *exactSearch) compareSurvivors(s *exactScratch) {
	r, n := &s.pixels, 0
	r.reserve(len(s.halfway.links)*cellPixels + 1)
	for k, l := range s.halfway.links {
		w, source := &s.winners[l.target], &e.sources[l.cell]
		excess := int64(s.halfway.costs[k]) - w.cost
		if excess > source.radius {
			continue
		}
		for _, m := range source.members[1:source.count] {
			r.links[n], r.probes[n] = l, simd.Probe{Target: w.pixel, Source: m.pixel}
			n += one(excess <= m.toCentre)
		}
	}
	e.judge(s, r, n)
}

// judge computes the first n costs of a round whose targets are pixels, and updates the winners.
func (e *exactSearch) judge(s *exactScratch, r *round, n int) {
	r.compute(e.Pairs, n)
	for k, l := range r.links {
		if w := &s.winners[l.target]; int64(r.costs[k]) <= w.cost {
			e.consider(w, r.probes[k].Source, int64(r.costs[k]))
		}
	}
}

func abs(n int) int { return max(n, -n) }
