// Package match finds where small patches of pixels came from, to the whole
// pixel. It is the quick, rough search that other methods start from.
package match

import (
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
)

// Impossible is the cost of a source that is out of view or out of reach.
const Impossible = math.MaxUint64

// A Match says that the patch at (X, Y) came from (X+DX, Y+DY), at some cost.
type Match struct {
	X, Y, DX, DY int
	Cost         uint64
}

// Grid returns unmatched pixels at the centres of evenly spaced cells, in raster order.
func Grid(size frame.Size, columns, rows int) []Match {
	matches := make([]Match, columns*rows)
	for i := range matches {
		x, y := (2*(i%columns)+1)*size.Width/(2*columns), (2*(i/columns)+1)*size.Height/(2*rows)
		matches[i] = Match{X: x, Y: y, Cost: Impossible}
	}
	return matches
}

// Reach is the largest displacement along each axis.
type Reach struct{ X, Y int }

// A Matcher compares patches of one command's pairs.
type Matcher struct {
	pairs *history.Pairs
	reach Reach
	// A patch has 2·radius+1 rows, which lie rowStep apart, of 2·radiusX+1 pixels.
	radius, radiusX, rowStep int
}

// How many values a patch needs: to be found in a whole window, and to choose among a few sources.
const (
	ToSearch = 600
	ToChoose = 100
)

// New returns a Matcher whose patches are just large enough to hold so many
// values: a single pixel, given enough pairs.
func New(p *history.Pairs, reach Reach, enoughValues int) *Matcher {
	const largestRadius = 3
	m := &Matcher{pairs: p, reach: reach, rowStep: max(1, p.Height/120)}
	for m.radius < min(largestRadius, p.Width/8, p.Height/8) && (2*m.radius+1)*(2*m.radius+1)*p.Values() < enoughValues {
		m.radius++
	}
	if !p.WrapX { // A row of a patch is one run of memory, which cannot cross the seam.
		m.radiusX = m.radius
	}
	return m
}

// Search matches each pixel afresh: it tries displacements step pixels apart
// over the whole reach, then refines the best.
func (m *Matcher) Search(ctx context.Context, matches []Match, step int) error {
	for i := range matches {
		matches[i].DX, matches[i].DY, matches[i].Cost = 0, 0, Impossible
	}
	err := m.Improve(ctx, matches, func(_ int, try func(dx, dy int)) {
		try(0, 0)
		for dy := -m.reach.Y / step * step; dy <= m.reach.Y; dy += step {
			for dx := -m.reach.X / step * step; dx <= m.reach.X; dx += step {
				try(dx, dy)
			}
		}
	})
	for finest := false; err == nil && !finest; finest = step == 1 {
		step = (step + 1) / 2
		err = m.Descend(ctx, matches, step)
	}
	return err
}

// Descend tries the eight displacements step pixels from each match's own.
func (m *Matcher) Descend(ctx context.Context, matches []Match, step int) error {
	return m.Improve(ctx, matches, func(i int, try func(dx, dy int)) {
		for _, d := range [...][2]int{{0, -1}, {-1, 0}, {1, 0}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}} {
			try(matches[i].DX+d[0]*step, matches[i].DY+d[1]*step)
		}
	})
}

type trial struct{ match, dx, dy int32 }

type scratch struct {
	trials []trial
	lists  history.Lists
}

// Improve replaces matches[i] by the first of its candidates that costs least,
// if that is less than its present cost. Of matches, candidates may read only the i-th.
func (m *Matcher) Improve(ctx context.Context, matches []Match, candidates func(i int, try func(dx, dy int))) error {
	patch := history.Patch{Width: 2*m.radiusX + 1, Rows: 2*m.radius + 1, Pitch: m.rowStep * m.pairs.Width}
	return parallel.Batches(ctx, len(matches), m.pairs.Batch()/8, func(s *scratch, start, end int) {
		s.trials = s.trials[:0]
		s.lists.Reset()
		var i int
		var listed uint32
		try := func(dx, dy int) {
			target, source, ok := m.corners(matches[i].X, matches[i].Y, dx, dy)
			if !ok {
				return
			}
			if target != listed {
				s.lists.End(int(listed))
			}
			listed, s.lists.Sources = target, append(s.lists.Sources, source)
			s.trials = append(s.trials, trial{int32(i), int32(dx), int32(dy)})
		}
		for i = start; i < end; i++ {
			candidates(i, try)
		}
		s.lists.End(int(listed))
		s.lists.Measure(m.pairs, patch)
		for k, t := range s.trials {
			if best, cost := &matches[t.match], s.lists.Costs[k].Distance(); cost < best.Cost {
				best.DX, best.DY, best.Cost = int(t.dx), int(t.dy), cost
			}
		}
	})
}

// Costs returns what each match's pixel would cost at another displacement.
func (m *Matcher) Costs(ctx context.Context, matches []Match, displacement func(x, y int) (dx, dy int)) ([]Match, error) {
	others := slices.Clone(matches)
	for i := range others {
		others[i].Cost = Impossible
	}
	return others, m.Improve(ctx, others, func(i int, try func(dx, dy int)) { try(displacement(others[i].X, others[i].Y)) })
}

// corners returns the top left corners of a patch and its source, having slid
// them together until both lie within the frame.
func (m *Matcher) corners(x, y, dx, dy int) (target, source uint32, ok bool) {
	p := m.pairs
	if _, inView := p.Pixel(x+dx, y+dy); !inView || max(dx, -dx) > m.reach.X || max(dy, -dy) > m.reach.Y {
		return 0, 0, false
	}
	if !p.WrapX {
		x = slide(x, dx, m.radiusX, p.Width)
	}
	y = slide(y, dy, m.radius*m.rowStep, p.Height)
	target, targetFits := p.Pixel(x, y)
	source, sourceFits := p.Pixel(x+dx, y+dy)
	return target, source, targetFits && sourceFits
}

// slide returns the start of the span about centre that ends within side, both
// as it is and shifted by d. It starts within too, if that is possible.
func slide(centre, d, radius, side int) int {
	return min(max(centre-radius, 0, -d), side-1-2*radius-max(d, 0))
}
