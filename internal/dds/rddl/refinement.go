package rddl

import (
	"cmp"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/numeric/simd"
)

// An estimate is where one pixel is thought to come from, in subpixels.
type estimate struct {
	pixel, x, y int
	cost        uint64
	// The present cycle's candidates in view are these rows and columns of its grid.
	columns, rows interval
	// least is the lowest cost so far, above its candidate's rank: one minimum,
	// which needs no branch, then settles ties too.
	least uint64
	// firstCost is where its costs begin in a blended cycle.
	firstCost int
}

// take considers the candidates of one row, whose costs come first, and returns the other costs.
func (e *estimate) take(c *cycle, row int, costs []uint64) []uint64 {
	ranks, least := c.closeness[row*len(c.offsetsX)+e.columns.first:][:e.columns.len()], e.least
	for column, cost := range costs[:len(ranks)] {
		least = min(least, cost<<rankBits|ranks[column])
	}
	e.least = least
	return costs[len(ranks):]
}

type interval struct{ first, end int }

func (i interval) len() int { return i.end - i.first }

func (i interval) has(k int) bool { return k >= i.first && k < i.end }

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
	*history.Pairs
	estimates []estimate
	// costs lists the candidates in view. A single estimate's are in raster order.
	costs     []uint64
	probes    []simd.Probe
	positions []int32
	row       []byte
	// byPlace holds the estimates that have candidates, in raster order of their sources.
	byPlace []*estimate
}

func (r *refinement) start(width, first, end int) {
	r.estimates = r.estimates[:0]
	for i := first; i < end; i++ {
		r.estimates = append(r.estimates, estimate{pixel: i, x: i % width * simd.Subpixels, y: i / width * simd.Subpixels})
	}
}

func (r *refinement) refine(c cycle) {
	r.Pairs = c.pairs
	grid, candidates := len(c.offsetsX), 0
	for i := range r.estimates {
		e := &r.estimates[i]
		e.columns, e.rows, e.least = within(c.offsetsX, e.x, r.Width), within(c.offsetsY, e.y, r.Height), math.MaxUint64
		if r.WrapX {
			e.columns = interval{0, grid}
		}
		candidates += e.columns.len() * e.rows.len()
	}
	if c.whole {
		r.searchWhole(&c, candidates)
	} else {
		r.searchBlended(&c, candidates)
	}
	for i := range r.estimates {
		if e := &r.estimates[i]; e.least < math.MaxUint64 { // An even grid has no centre, and may lie wholly out of view.
			best := c.byCloseness[e.least&(1<<rankBits-1)]
			e.x, e.y, e.cost = e.x+c.offsetsX[best%grid], e.y+c.offsetsY[best/grid], e.least>>rankBits
		}
	}
}

// searchWhole takes one row of the grid at a time for the whole batch, because
// neighbouring pixels' rows overlap, and then find their sources in the L1 cache.
func (r *refinement) searchWhole(c *cycle, candidates int) {
	r.probes = slices.Grow(r.probes[:0], candidates)[:candidates]
	rest := r.probes
	for row, dy := range c.offsetsY {
		for i := range r.estimates {
			e := &r.estimates[i]
			if !e.rows.has(row) {
				continue
			}
			start, offsets := (e.y+dy)/simd.Subpixels*r.Width, c.offsetsX[e.columns.first:e.columns.end]
			for k, dx := range offsets {
				x, _ := r.Column((e.x + dx) / simd.Subpixels)
				rest[k] = simd.Probe{Target: uint32(e.pixel), Source: uint32(start + x)}
			}
			rest = rest[len(offsets):]
		}
	}
	r.costs = r.Distances(r.costs, r.probes, 1)
	costs := r.costs
	for row := range c.offsetsY {
		for i := range r.estimates {
			if e := &r.estimates[i]; e.rows.has(row) {
				costs = e.take(c, row, costs)
			}
		}
	}
}

func (r *refinement) searchBlended(c *cycle, candidates int) {
	r.costs, r.byPlace = slices.Grow(r.costs[:0], candidates)[:candidates], r.byPlace[:0]
	clear(r.costs)
	for i, first := 0, 0; i < len(r.estimates); i++ {
		if e := &r.estimates[i]; e.columns.len()*e.rows.len() > 0 {
			e.firstCost, r.byPlace = first, append(r.byPlace, e)
			first += e.columns.len() * e.rows.len()
		}
	}
	slices.SortFunc(r.byPlace, func(a, b *estimate) int { return cmp.Or(a.y-b.y, a.x-b.x) })
	r.Visit(func(_ int, b *history.Block) {
		for rest := r.byPlace; len(rest) > 0; {
			n := c.sharing(rest, b.Stride)
			r.compareBlended(c, b, rest[:n])
			rest = rest[n:]
		}
	})
	for _, e := range r.byPlace {
		for row, costs := e.rows.first, r.costs[e.firstCost:]; row < e.rows.end; row++ {
			costs = e.take(c, row, costs)
		}
	}
}

// sharing counts the first estimates that lie at one height, with windows that overlap or adjoin.
func (c *cycle) sharing(byPlace []*estimate, stride int) int {
	const rowBytes = 8 << 10 // with the sources and targets, such a row stays in the L1 cache
	first, window := byPlace[0], c.offsetsX[len(c.offsetsX)-1]-c.offsetsX[0]+2*simd.Subpixels
	for n := 1; n < len(byPlace); n++ {
		if e := byPlace[n]; e.y != first.y || e.x-byPlace[n-1].x > window || (e.x-first.x)/simd.Subpixels*stride > rowBytes {
			return n
		}
	}
	return len(byPlace)
}

// compareBlended adds one block's share of the costs of estimates at one height. Each row of their candidates
// shares one vertical blend.
func (r *refinement) compareBlended(c *cycle, b *history.Block, estimates []*estimate) {
	left, right := math.MaxInt, math.MinInt
	for _, e := range estimates {
		left, right = min(left, e.x+c.offsetsX[e.columns.first]), max(right, e.x+c.offsetsX[e.columns.end-1])
	}
	left &^= simd.Subpixels - 1
	r.positions = r.positions[:0]
	for _, e := range estimates {
		for _, dx := range c.offsetsX[e.columns.first:e.columns.end] {
			r.positions = append(r.positions, int32(e.x+dx-left))
		}
	}
	length, pitch, rows := ((right-left)/simd.Subpixels+2)*b.Stride, r.Width*b.Stride, estimates[0].rows
	r.row = slices.Grow(r.row[:0], length)[:length]
	firstColumn, _ := r.Column(left / simd.Subpixels)
	for row, dy := range c.offsetsY[rows.first:rows.end] {
		y := estimates[0].y + dy
		above, below := b.Sources[y/simd.Subpixels*pitch:], b.Sources[(y+simd.Subpixels-1)/simd.Subpixels*pitch:]
		// Past the right edge the row starts again, which is right if it wraps, and has no weight if not.
		for rest, from := r.row, firstColumn*b.Stride; len(rest) > 0; from = 0 {
			n := min(len(rest), pitch-from)
			simd.Blend(rest[:n], above[from:], below[from:], y%simd.Subpixels)
			rest = rest[n:]
		}
		positions := r.positions
		for _, e := range estimates {
			n := e.columns.len()
			simd.AddBlendedDistances(r.costs[e.firstCost+row*n:], b.Targets[e.pixel*b.Stride:][:b.Stride], r.row, positions[:n])
			positions = positions[n:]
		}
	}
}
