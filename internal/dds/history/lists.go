package history

import (
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/simd"
)

// Lists compare some targets with a list of sources each, in one pass over the blocks.
type Lists struct {
	// Sources holds the lists one after another, and Costs their distances once measured.
	Sources []uint32
	Costs   []simd.Cost
	ends    []listEnd
	grid    simd.Grid
}

type listEnd struct{ target, end int }

// Reset forgets all lists.
func (l *Lists) Reset() { l.Sources, l.ends = l.Sources[:0], l.ends[:0] }

// End makes a list for target of the sources that were appended since the last one.
func (l *Lists) End(target int) { l.ends = append(l.ends, listEnd{target, len(l.Sources)}) }

// Span returns where the i-th list starts and ends.
func (l *Lists) Span(i int) (start, end int) {
	if i > 0 {
		start = l.ends[i-1].end
	}
	return start, l.ends[i].end
}

// A Patch is Rows runs of Width pixels, which start Pitch pixels apart.
type Patch struct{ Width, Rows, Pitch int }

// OnePixel is the smallest patch.
var OnePixel = Patch{Width: 1, Rows: 1}

// Measure sets each cost to the L1 distance between the histories of the patches that start at its target and source.
func (l *Lists) Measure(p *Pairs, patch Patch) {
	l.Costs = lists.Resized(l.Costs, len(l.Sources))
	clear(l.Costs)
	l.grid.Rows = append(l.grid.Rows[:0], 0)
	p.Visit(func(_ int, b *Block) {
		start := 0
		for _, list := range l.ends {
			l.grid.Columns, l.grid.Costs = l.Sources[start:list.end], l.Costs[start:list.end]
			for row := 0; row < patch.Rows && start < list.end; row++ {
				down := row * patch.Pitch
				l.grid.AddDistances(b.Targets[(list.target+down)*b.Stride:][:patch.Width*b.Stride], b.Sources[down*b.Stride:], b.Stride)
			}
			start = list.end
		}
	})
}
