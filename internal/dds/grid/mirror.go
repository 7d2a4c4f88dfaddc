package grid

import (
	"sync/atomic"

	"example.com/diffeolab/internal/numeric/simd"
)

// A mirror holds each source pixel's best candidate in the first cycle of φ⁻¹. That cycle compares the same
// pixels as the first of φ, from the other side, so it needs no distances of its own. Costs are complemented,
// so that zero stands for none.
type mirror []atomic.Uint64

// gather takes the costs of a first cycle whose offsets are whole pixels, and symmetric about zero.
func (m mirror) gather(r *refinement) {
	across, last, width := len(r.offsetsX), len(r.ranks)-1, r.Pairs.Width
	for _, e := range r.active {
		y := e.pixel / width
		for row := e.rows.first; row < e.rows.end; row++ {
			best, first := m[(y+r.offsetsY[row]/simd.Subpixels)*width:], row*across+e.columns.first
			for k, x := range e.sources {
				cost := ^uint64(e.costs[first+k].WithRank(r.ranks[last-first-k]))
				for held := best[x].Load(); cost > held && !best[x].CompareAndSwap(held, cost); {
					held = best[x].Load()
				}
			}
		}
	}
}

// apply stands in for r.refine(c).
func (m mirror) apply(r *refinement, c *Cycle) {
	for i := range r.estimates {
		if e := &r.estimates[i]; m[e.pixel].Load() != 0 {
			e.move(c, simd.Cost(^m[e.pixel].Load()))
		}
	}
}
