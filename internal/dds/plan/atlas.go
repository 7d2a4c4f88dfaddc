package plan

import (
	"math"
	"math/cmplx"
	"slices"

	"example.com/diffeolab/internal/dds/plan/moves"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// spacing is the least distance between the atlas's maps. Alignment converges from half of it.
	spacing = 4.0
	// turnRadius and zoomRadius turn an angle and a log scale into the pixels that they move in a usual overlap.
	turnRadius, zoomRadius = 20.0, 28.0
	// mostZoom is the factor beyond which two frames' details no longer compare.
	mostZoom = 2.1
	// leastOverlap is the share of the frame below which chance matches outscore true ones.
	leastOverlap = 0.12
	// mostEntries bounds memory and time. Four axes fit; with more, the longest plans are left out.
	mostEntries = 100_000
	// mostMixed is the size from which an atlas gains too little by mixed orders.
	mostMixed = 12_000
	// mostPairs bounds a scan. The entries of a large atlas keep only some of their pixel pairs, which loses little
	// until one in redundancy is left, because neighbouring samples of the coarsest scale are much alike.
	mostPairs, redundancy = 4_000_000, 2
	// mostRepeats is how often a small command is repeated to get from one entry to the next.
	mostRepeats = 40
	// coarseStride spaces the samples of the coarsest scale.
	coarseStride = 4
)

// A place locates a map in the atlas by its shift, angle and log scale, each in pixels.
type place [4]float64

// The last two coordinates of a place.
const angle, logScale = 2, 3

func (p *Planner) placeOf(s moves.Similarity) place {
	scale, x := moves.Abs(s.Turn), real(s.Shift)
	if p.set.WrapX {
		x = math.Remainder(x, float64(p.set.Width))
	}
	between := math.Sqrt(scale) // a shift is measured halfway between the two frames' scales
	return place{x / between, imag(s.Shift) / between, turnRadius * cmplx.Phase(s.Turn), zoomRadius * math.Log(scale)}
}

func (a place) near(b place, distance float64) bool {
	sum := 0.0
	for d := range a {
		sum += (a[d] - b[d]) * (a[d] - b[d])
	}
	return sum < distance*distance
}

// An entry is a plan in the atlas: a run of one move, and then its parent's plan.
type entry struct {
	parent int
	run    moves.Plan
	shape  moves.Similarity
	twist  float64 // radians by which the map is turned afterwards, about the middle of the overlap
	pairs  []pixelPair
	weight float32 // the share of the frame that pairs stand for
}

// A pixelPair says which pixel of the start a plan brings to a pixel of the goal.
type pixelPair struct{ start, goal uint16 }

func (p *Planner) planOf(e int) (plan moves.Plan) {
	for ; e > 0; e = p.atlas[e].parent {
		plan = append(plan, p.atlas[e].run...)
	}
	return plan
}

// grow lists plans whose maps differ from one another and keep part of the start in view. The first are a regular
// lattice: each turn and zoom, after each shift. Mixed orders then add what else the robot can do.
func (p *Planner) grow() {
	p.atlas = []entry{{shape: moves.Similarity{Turn: 1}}}
	taken := grid{}
	taken.add(place{})
	shifts := func(move int) bool { return moves.Abs(p.set.Moves[move].Shape.Shift) > p.set.Moves[move].Length/2 }
	p.spread(taken, slices.DeleteFunc(slices.Clone(p.set.Usable), shifts), mostEntries)
	p.spread(taken, lists.Where(p.set.Usable, shifts), mostEntries)
	p.spread(taken, p.set.Usable, mostMixed)
}

// spread puts runs of some moves before the plans so far, shortest first, until the atlas has most entries.
func (p *Planner) spread(taken grid, some []int, most int) {
	for parent := 0; parent < len(p.atlas) && len(p.atlas) < most; parent++ {
		plan, from := p.planOf(parent), p.placeOf(p.atlas[parent].shape)
		for _, move := range some {
			if slices.Contains(plan, p.set.Moves[move].Opposite) {
				continue
			}
			child, at := entry{parent: parent, shape: p.atlas[parent].shape}, from
			for len(child.run) < mostRepeats && at.near(from, spacing) {
				child.run, child.shape = append(child.run, move), p.set.Moves[move].Shape.Then(child.shape)
				at = p.placeOf(child.shape)
			}
			pastHalfTurn := math.Abs(at[angle]-from[angle]) > math.Pi*turnRadius
			if !pastHalfTurn && !taken.crowds(at) && p.keepsInView(child.shape) {
				taken.add(at)
				p.atlas = append(p.atlas, child)
			}
		}
	}
}

// twist adds turned copies of the entries of a small atlas. A mount that pans about the vertical while it is tilted
// also rolls the image, by an angle that grows with the pan and that no one map per command can have.
func (p *Planner) twist() {
	const (
		small        = 4000  // entries: a larger atlas has rolls of its own
		rollPerPixel = 0.007 // radians, at a tilt of 30° with a field of view of 60°
	)
	if len(p.atlas) > small {
		return
	}
	for parent, e := range p.atlas {
		most := rollPerPixel * moves.Abs(e.shape.Shift)
		for n := 1.0; (n-0.5)*spacing/turnRadius < most; n++ {
			for _, side := range []float64{-1, 1} {
				p.atlas = append(p.atlas, entry{parent: parent, shape: e.shape, twist: side * n * spacing / turnRadius})
			}
		}
	}
}

// turn applies an entry's twist to points of the start.
func (p *Planner) turn(points []texel.Texel, e *entry) {
	if e.twist == 0 {
		return
	}
	pivot, rotation := p.set.Centre()+e.shape.Shift/2, cmplx.Rect(1, e.twist)
	for i, point := range points {
		z := pivot + rotation*(moves.Position(point)-pivot)
		points[i][0], points[i][1] = float32(real(z)), float32(imag(z))
	}
}

func (p *Planner) keepsInView(s moves.Similarity) bool {
	const side = 12 // points along each side of the frame
	if scale := moves.Abs(s.Turn); !(scale > 1/mostZoom && scale < mostZoom) {
		return false
	}
	width, height, seen := float64(p.set.Width), float64(p.set.Height), 0.0
	for y := 0.5; y < side; y++ {
		for x := 0.5; x < side; x++ {
			z := s.Turn*complex((x/side-0.5)*width, (y/side-0.5)*height) + s.Shift
			if (p.set.WrapX || math.Abs(real(z)) < width/2) && math.Abs(imag(z)) < height/2 {
				seen++
			}
		}
	}
	return p.overlap(seen/(side*side)*width*height, 1, s) >= leastOverlap
}

// overlap returns the smaller of the two frames' shares that they have in common, given a count of the goal's samples.
func (p *Planner) overlap(count float64, stride int, s moves.Similarity) float64 {
	return count * float64(stride*stride) / float64(p.set.Pixels()) * min(1, moves.Square(s.Turn))
}

// A grid finds places that are within spacing of one another. Its cells are twice that wide.
type grid map[[4]int16][]place

func cellOf(at place) (cell, towards [4]int16) {
	for d, v := range at {
		half := int16(math.Floor(v / spacing))
		cell[d], towards[d] = half>>1, 2*(half&1)-1
	}
	return cell, towards
}

func (g grid) add(at place) {
	cell, _ := cellOf(at)
	g[cell] = append(g[cell], at)
}

func (g grid) crowds(at place) bool {
	own, towards := cellOf(at)
	for corner := range int16(1 << len(own)) {
		cell := own
		for d := range cell {
			cell[d] += (corner >> d & 1) * towards[d]
		}
		if slices.ContainsFunc(g[cell], func(other place) bool { return at.near(other, spacing) }) {
			return true
		}
	}
	return false
}

// pairAll goes depth first, so that an entry only has to trace its own run.
func (p *Planner) pairAll() {
	children := make([][]int, len(p.atlas))
	for e := 1; e < len(p.atlas); e++ {
		children[p.atlas[e].parent] = append(children[p.atlas[e].parent], e)
	}
	var visit func(e int, sources []texel.Texel)
	visit = func(e int, sources []texel.Texel) {
		sources = slices.Clone(sources)
		p.set.Trace(sources, p.atlas[e].run)
		p.turn(sources, &p.atlas[e])
		p.pair(&p.atlas[e], sources)
		for _, child := range children[e] {
			visit(child, sources)
		}
	}
	visit(0, p.coarse)
	// A scan waits on memory unless the pairs lie in its order.
	all := slices.Concat(lists.Map(p.atlas, func(e entry) []pixelPair { return e.pairs })...)
	for e := range p.atlas {
		n := len(p.atlas[e].pairs)
		p.atlas[e].pairs, all = all[:n], all[n:]
	}
}

// pair gives an entry its pixel pairs, from the sources of the coarse lattice.
func (p *Planner) pair(e *entry, sources []texel.Texel) {
	pairs := make([]pixelPair, 0, len(sources))
	for i, source := range sources {
		if start := p.set.Pixel(source); start >= 0 {
			pairs = append(pairs, pixelPair{uint16(start), uint16(int(p.coarse[i][1])*p.set.Width + int(p.coarse[i][0]))})
		}
	}
	kept := stats.Stratify(pairs, mostPairs/len(p.atlas))
	count := min(len(pairs), redundancy*len(kept))
	e.pairs, e.weight = slices.Clone(kept), float32(p.overlap(float64(count), coarseStride, e.shape))
}
