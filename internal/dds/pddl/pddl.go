// Package pddl is Pointwise Discretized Diffeomorphism Learning (Section IV-B).
package pddl

import (
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/grid"
	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/match"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/window"
	"example.com/diffeolab/internal/numeric/lists"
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
	if o.Exhaustive {
		return tryAll(ctx, p, window.Reach(p, o.Delta))
	}
	search := exactSearch{Pairs: p, reach: window.Reach(p, o.Delta), cells: newCells(p.Size)}
	search.phi = model.Identity(p.Size, p.WrapX)
	var err error
	if search.targets, err = search.cells.spread(ctx, p.TargetsOnly()); err != nil {
		return model.Map{}, err
	}
	if search.sources, err = search.cells.spread(ctx, p.Swapped().TargetsOnly()); err != nil {
		return model.Map{}, err
	}
	return search.phi, parallel.Batches(ctx, len(search.cells.all), max(1, p.Batch()/64), search.solve)
}

func tryAll(ctx context.Context, p *history.Pairs, reach match.Reach) (model.Map, error) {
	var across, down []int
	for dx := -reach.X; dx <= reach.X; dx++ {
		if p.Shortest(dx) == dx {
			across = append(across, dx*simd.Subpixels)
		}
	}
	for dy := -reach.Y; dy <= reach.Y; dy++ {
		down = append(down, dy*simd.Subpixels)
	}
	return grid.Search(ctx, []grid.Cycle{grid.NewCycle(p, across, down, true)})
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

// A round's sources are the centres of cells.
type round struct {
	history.Lists
	cells []int32
}

func (r *round) Reset() {
	r.Lists.Reset()
	r.cells = r.cells[:0]
}

// A bound is E(s₀, v₀) less the radius of the source's cell.
type bound struct {
	cost   int64
	centre uint32
	cell   int32
}

type exactScratch struct {
	winners     []winner
	firstWinner []int // of each cell in the batch, and then the end
	// The rounds: centres with centres, pixels with centres, and pixels with pixels.
	centres, halfway round
	pixels           history.Lists
	hopeful          []bound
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
	r := &s.centres
	r.Reset()
	for _, target := range targets {
		for column, source := range e.cells.all[:e.cells.columns] {
			if abs(e.Shortest(source.x-target.x)) >= e.reach.X+cellSide {
				continue
			}
			for row := max(0, target.top-e.reach.Y) / cellSide; row <= min(e.Height-1, target.bottom-1+e.reach.Y)/cellSide; row++ {
				c := row*e.cells.columns + column
				r.Sources, r.cells = append(r.Sources, e.cells.all[c].centre), append(r.cells, int32(c))
			}
		}
		r.End(int(target.centre))
	}
	r.Measure(e.Pairs, history.OnePixel)
}

// guess gives each pixel a cost to beat: from staying put, from the last
// winner, and from around the displacement that suits its cell's centre.
func (e *exactSearch) guess(s *exactScratch, targets []cell) {
	l := &s.pixels
	l.Reset()
	for t, target := range targets {
		start, end := s.centres.Span(t)
		costs := s.centres.Costs[start:end]
		source := &e.cells.all[s.centres.cells[start+slices.Index(costs, slices.Min(costs))]]
		dx, dy := source.x-target.x, source.y-target.y
		for _, w := range s.winners[s.firstWinner[t]:s.firstWinner[t+1]] {
			try := func(dx, dy int) {
				if source, inView := e.Pixel(w.x+dx, w.y+dy); inView {
					l.Sources = append(l.Sources, source)
				}
			}
			try(0, 0)
			try(s.lastX, s.lastY)
			for around := range 9 {
				try(dx+around%3-1, dy+around/3-1)
			}
			l.End(int(w.pixel))
		}
	}
	e.judge(s, l)
}

// comparePixelsWithCentres computes E(s, v₀) wherever the looser bound leaves hope.
func (e *exactSearch) comparePixelsWithCentres(s *exactScratch) {
	r := &s.halfway
	r.Reset()
	for t := range len(s.firstWinner) - 1 {
		winners, most := s.winners[s.firstWinner[t]:s.firstWinner[t+1]], int64(0)
		for i := range winners {
			most = max(most, winners[i].cost+winners[i].toCentre)
		}
		start, end := s.centres.Span(t)
		hopeful, n := lists.Resized(s.hopeful, end-start), 0
		for k := start; k < end; k++ {
			cell := s.centres.cells[k]
			hopeful[n] = bound{int64(s.centres.Costs[k].Distance()) - e.sources[cell].radius, s.centres.Sources[k], cell}
			n += one(hopeful[n].cost <= most)
		}
		s.hopeful = hopeful[:n]
		for _, w := range winners {
			n := len(r.Sources)
			sources, cells := extended(r.Sources, len(s.hopeful)), extended(r.cells, len(s.hopeful))
			for _, b := range s.hopeful {
				sources[n], cells[n] = b.centre, b.cell
				n += one(b.cost <= w.cost+w.toCentre)
			}
			r.Sources, r.cells = sources[:n], cells[:n]
			r.End(int(w.pixel))
		}
	}
	e.judge(s, &r.Lists)
}

// compareSurvivors computes E(s, v) wherever the tighter bound leaves hope.
func (e *exactSearch) compareSurvivors(s *exactScratch) {
	l := &s.pixels
	l.Reset()
	for i, w := range s.winners {
		start, end := s.halfway.Span(i)
		n, sources := len(l.Sources), extended(l.Sources, (end-start)*cellPixels)
		for k := start; k < end; k++ {
			source, excess := &e.sources[s.halfway.cells[k]], int64(s.halfway.Costs[k].Distance())-w.cost
			if excess > source.radius {
				continue
			}
			for _, m := range source.members[1:source.count] {
				sources[n] = m.pixel
				n += one(excess <= m.toCentre)
			}
		}
		l.Sources = sources[:n]
		l.End(int(w.pixel))
	}
	e.judge(s, l)
}

// judge measures lists that are one to a winner, and updates the winners.
func (e *exactSearch) judge(s *exactScratch, l *history.Lists) {
	l.Measure(e.Pairs, history.OnePixel)
	for i := range s.winners {
		w := &s.winners[i]
		start, end := l.Span(i)
		for k, cost := range l.Costs[start:end] {
			if distance := int64(cost.Distance()); distance <= w.cost {
				e.consider(w, l.Sources[start+k], distance)
			}
		}
	}
}

// extended returns s with n more entries, whose values are arbitrary.
func extended[T any](s []T, n int) []T { return slices.Grow(s, n)[:len(s)+n] }

// one returns 1 if keep is true. Whether a bound holds is a coin toss to the
// branch predictor, so entries are always written, and kept by counting them.
func one(keep bool) int {
	if keep {
		return 1
	}
	return 0
}

func abs(n int) int { return max(n, -n) }
