package grid

import (
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/simd"
)

// An estimate is where one pixel is thought to come from, in subpixels.
type estimate struct {
	pixel, x, y int
	distance    uint64
	// The present cycle's candidates in view are these rows and columns of its grid.
	columns, rows interval
	// costs has a place for each candidate, and sources one for each column in view.
	costs   []simd.Cost
	sources []uint32
	least   simd.Cost
}

type interval struct{ first, end int }

func (i interval) len() int { return i.end - i.first }

// within returns the offsets that keep centre between the outermost pixel centres.
func within(offsets []int, centre, side int) interval {
	i := interval{0, len(offsets)}
	for i.first < i.end && centre+offsets[i.first] < 0 {
		i.first++
	}
	for i.first < i.end && centre+offsets[i.end-1] > (side-1)*simd.Subpixels {
		i.end--
	}
	return i
}

// A refinement runs the cycles for a batch of pixels.
type refinement struct {
	*Cycle
	estimates []estimate
	// active holds the estimates that have candidates.
	active        []*estimate
	costs         []simd.Cost
	sources, rows []uint32
	grid          simd.Grid
	strip         []byte
	slopes        simd.Slopes
}

func (r *refinement) start(width, first, end int) {
	r.estimates = r.estimates[:0]
	for i := first; i < end; i++ {
		r.estimates = append(r.estimates, estimate{pixel: i, x: i % width * simd.Subpixels, y: i / width * simd.Subpixels})
	}
}

func (r *refinement) refine(c *Cycle) {
	p, across := c.Pairs, len(c.offsetsX)
	r.Cycle, r.active = c, r.active[:0]
	r.costs, r.sources = lists.Resized(r.costs, len(r.estimates)*len(c.ranks)), lists.Resized(r.sources, len(r.estimates)*across)
	for i := range r.estimates {
		e := &r.estimates[i]
		e.columns, e.rows = within(c.offsetsX, e.x, p.Width), within(c.offsetsY, e.y, p.Height)
		if p.WrapX {
			e.columns = interval{0, across}
		}
		e.costs, e.sources = r.costs[i*len(c.ranks):], r.sources[i*across:][:e.columns.len()]
		copy(e.costs, c.ranks)
		if e.columns.len()*e.rows.len() > 0 { // An even grid has no centre, and may lie wholly out of view.
			r.active = append(r.active, e)
		}
	}
	compare := r.compareBlended
	if c.whole {
		compare = r.compareWhole
	} else {
		slices.SortFunc(r.active, func(a, b *estimate) int { return (a.y-b.y)<<32 + a.x - b.x })
	}
	p.Visit(func(_ int, b *history.Block) {
		for _, e := range r.active {
			e.least = simd.NoCost // Only the last block completes the costs.
		}
		compare(b)
	})
	for _, e := range r.active {
		e.move(c, e.least)
	}
}

// move takes the estimate to the candidate that has this cost.
func (e *estimate) move(c *Cycle, cost simd.Cost) {
	dx, dy := c.offset(c.byRank[cost.Rank()])
	e.x, e.y, e.distance = e.x+dx, e.y+dy, cost.Distance()
}

// aim points the grid at an estimate's candidates in some rows, whose pixels start at r.rows.
func (r *refinement) aim(e *estimate, rows interval) *simd.Grid {
	g, across := &r.grid, len(r.offsetsX)
	g.Rows, g.Columns, g.Costs, g.Pitch = r.rows[:rows.len()], e.sources, e.costs[rows.first*across+e.columns.first:], across
	return g
}

// These keep what one pixel compares at once, the rows of its window, and a strip of blended rows in the nearer caches.
const (
	wholeBandBytes   = 64 << 10
	wholeWindowBytes = 256 << 10
	blendedBandBytes = 24 << 10
	stripBytes       = 48 << 10
)

// compareWhole adds one block's share of the costs. It takes a band of the grid's rows at a time for the whole
// batch, because neighbouring pixels' rows overlap, and then find their sources in the cache.
func (r *refinement) compareWhole(b *history.Block) {
	p := r.Pairs
	for _, e := range r.active {
		for k, dx := range r.offsetsX[e.columns.first:e.columns.end] {
			x, _ := p.Column((e.x + dx) / simd.Subpixels)
			e.sources[k] = uint32(x)
		}
	}
	band := max(1, min(wholeBandBytes/len(r.offsetsX), wholeWindowBytes/(r.window()/simd.Subpixels))/b.Stride)
	r.rows = lists.Resized(r.rows, band)
	for top := 0; top < len(r.offsetsY); top += band {
		for _, e := range r.active {
			rows := interval{max(top, e.rows.first), min(top+band, e.rows.end)}
			if rows.len() <= 0 {
				continue
			}
			for k, dy := range r.offsetsY[rows.first:rows.end] {
				r.rows[k] = uint32((e.y + dy) / simd.Subpixels * p.Width)
			}
			e.least = min(e.least, r.aim(e, rows).AddDistances(b.Targets[e.pixel*b.Stride:][:b.Stride], b.Sources, b.Stride))
		}
	}
}

// compareBlended is compareWhole for candidates between pixels. Estimates at one height, with windows that
// overlap or adjoin, share the vertical blends.
func (r *refinement) compareBlended(b *history.Block) {
	window := r.window()
	band := min(max(1, blendedBandBytes/(3*b.Stride*(window/simd.Subpixels))), len(r.offsetsY))
	longest := stripBytes / (band * b.Stride) * simd.Subpixels
	for rest := r.active; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].y == rest[0].y && rest[n].x-rest[n-1].x <= window && rest[n].x-rest[0].x <= longest {
			n++
		}
		r.compareNeighbours(b, rest[:n], band)
		rest = rest[n:]
	}
}

func (r *refinement) compareNeighbours(b *history.Block, estimates []*estimate, band int) {
	left, right := math.MaxInt, math.MinInt
	for _, e := range estimates {
		left, right = min(left, e.x+r.offsetsX[e.columns.first]), max(right, e.x+r.offsetsX[e.columns.end-1])
	}
	left &^= simd.Subpixels - 1
	for _, e := range estimates {
		for k, dx := range r.offsetsX[e.columns.first:e.columns.end] {
			e.sources[k] = uint32(e.x + dx - left)
		}
	}
	width, all := (right-left)/simd.Subpixels+2, estimates[0].rows
	r.rows = lists.Resized(r.rows, band)
	for top := all.first; top < all.end; top += band {
		rows := interval{top, min(top+band, all.end)}
		r.strip = lists.Resized(r.strip, rows.len()*width*b.Stride)
		for k, dy := range r.offsetsY[rows.first:rows.end] {
			r.rows[k] = uint32(k * width)
			r.blendRow(r.strip[k*width*b.Stride:][:width*b.Stride], b, left/simd.Subpixels, estimates[0].y+dy)
		}
		r.slopes = r.slopes.Of(r.strip, b.Stride)
		for _, e := range estimates {
			e.least = min(e.least, r.aim(e, rows).AddBlendedDistances(b.Targets[e.pixel*b.Stride:][:b.Stride], r.strip, r.slopes))
		}
	}
}

// blendRow fills dst with the sources at height y, in subpixels, from column x on.
func (r *refinement) blendRow(dst []byte, b *history.Block, x, y int) {
	pitch := r.Pairs.Width * b.Stride
	above, below := b.Sources[y/simd.Subpixels*pitch:], b.Sources[(y+simd.Subpixels-1)/simd.Subpixels*pitch:]
	x, _ = r.Pairs.Column(x)
	// Past the right edge the row starts again, which is right if it wraps, and has no weight if not.
	for from := x * b.Stride; len(dst) > 0; from = 0 {
		n := min(len(dst), pitch-from)
		simd.Blend(dst[:n], above[from:], below[from:], y%simd.Subpixels)
		dst = dst[n:]
	}
}
