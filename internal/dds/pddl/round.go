package pddl

import (
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/numeric/simd"
)

// A round is a list of costs to compute. Each is for some target, a cell or a
// pixel given by its place in the batch, and comes from some source cell.
type round struct {
	links  []link
	probes []simd.Probe
	costs  []uint64
}

type link struct{ target, cell int32 }

// reserve empties the round, and makes room for n entries.
func (r *round) reserve(n int) {
	r.links, r.probes = slices.Grow(r.links[:0], n)[:n], slices.Grow(r.probes[:0], n)[:n]
}

// compute finds the costs of the first n entries, and drops the rest.
func (r *round) compute(p *history.Pairs, n int) {
	r.links, r.probes = r.links[:n], r.probes[:n]
	r.costs = p.Distances(r.costs, r.probes, 1)
}

// one returns 1 if keep is true. Whether a bound holds is a coin toss to the
// branch predictor, so entries are always written, and kept by counting them.
func one(keep bool) int {
	if keep {
		return 1
	}
	return 0
}
