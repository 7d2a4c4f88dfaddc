package plan

import (
	"cmp"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"example.com/diffeolab/internal/dds/plan/moves"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// landmarks is how many points stand for a map. Maps are smooth, so more change nothing.
	landmarks = 24
	// stepCost, in pixels, is what a command must gain to be worth sending.
	stepCost = 0.1
	// shapeRadius weighs errors of angle and scale as at the frame's edge. In a narrow overlap they would
	// otherwise be traded for a fraction of a step sideways.
	shapeRadius = 40.0
	// idleRadius weighs them for a robot that has no command to correct them, and should not go sideways to try.
	idleRadius = 5.0
	// patience is how many plans are edited in vain before the search ends. It crosses gaps of two edits.
	patience = 3
)

// A target is a map that a plan should have: the goal's pixels are at sources in the start.
type target struct {
	*Planner
	pixels, traced  []texel.Texel
	sources, spokes []complex128 // spokes are the sources less their mean, over their sum of squares
	spread          float64      // the sources' mean squared distance from their mean
	underway        moves.Plan
}

func (p *Planner) targetOf(m *match, underway moves.Plan) *target {
	t := &target{Planner: p, underway: underway}
	points := make([]texel.Texel, len(m.sources))
	m.correct(points)
	seen := lists.Where(stats.Indices(len(points)), func(i int) bool { return p.set.Pixel(points[i]) >= 0 })
	for _, i := range stats.Stratify(seen, landmarks) {
		t.pixels, t.sources = append(t.pixels, m.pixels[i]), append(t.sources, moves.Position(points[i]))
	}
	t.spokes = slices.Clone(t.sources)
	cmplxs.AddConst(-cmplxs.Sum(t.sources)/complex(float64(len(t.sources)), 0), t.spokes)
	squares := real(cmplxs.Dot(t.spokes, t.spokes))
	t.spread = squares / float64(len(t.spokes))
	cmplxs.ScaleReal(1/(squares+1), t.spokes)
	return t
}

// A draft is a plan, with the root-mean-square distance of its map from the target, and the cost to minimise.
type draft struct {
	plan       moves.Plan
	miss, cost float64
}

func (t *target) judge(plan moves.Plan) draft {
	plan = t.zoomByHalves(plan)
	t.traced = append(t.traced[:0], t.pixels...)
	t.set.Trace(t.traced, slices.Concat(t.underway, plan))
	var squares float64
	var turn complex128
	for i, point := range t.traced {
		off := moves.Position(point) - t.sources[i]
		if t.set.WrapX {
			off = complex(math.Remainder(real(off), float64(t.set.Width)), imag(off))
		}
		squares += moves.Square(off) / float64(len(t.traced))
		turn += off * cmplx.Conj(t.spokes[i])
	}
	// What a similarity explains of the miss is weighed anew: real(turn) is its log scale, and imag(turn) its angle.
	shape := complex(radius(len(t.zooms) > 0)*real(turn), radius(t.turns)*imag(turn))
	rest := max(squares-t.spread*moves.Square(turn), 0)
	cost := math.Sqrt(rest+moves.Square(shape)) + stepCost*float64(len(plan))
	return draft{plan, math.Sqrt(squares), cost}
}

// zoomByHalves puts half of the zooming first and half last. How far the other commands move the image depends on the
// zoom, and the model has their average. Halfway between the start and the goal is likeliest to be near that.
func (t *target) zoomByHalves(plan moves.Plan) moves.Plan {
	isZoom := func(move int) bool { return t.set.Moves[move].Opposite >= 0 && slices.Contains(t.zooms, move) }
	zooms := lists.Where(plan, isZoom)
	if len(zooms) == 0 {
		return plan
	}
	return slices.Concat(zooms[:len(zooms)/2], slices.DeleteFunc(slices.Clone(plan), isZoom), zooms[len(zooms)/2:])
}

func radius(hasCommand bool) float64 {
	if hasCommand {
		return shapeRadius
	}
	return idleRadius
}

// edit searches best first from a plan. Of the plans with the same commands, it follows only the best order.
func (t *target) edit(plan moves.Plan) draft {
	const noGain = 0.02 // pixels
	best := t.judge(plan)
	open, cheapest := []draft{best}, map[uint64]float64{tally(plan): best.cost}
	for idle := 0; idle <= patience && len(open) > 0; {
		next := open[0]
		open = open[1:]
		if next.cost > cheapest[tally(next.plan)] {
			continue
		}
		idle++
		for _, edited := range t.edits(next.plan) {
			d, key := t.judge(edited), tally(edited)
			if known, seen := cheapest[key]; seen && !(d.cost < known-noGain) {
				continue
			}
			cheapest[key], open = d.cost, append(open, d)
			if d.cost < best.cost {
				best, idle = d, 0
			}
		}
		slices.SortStableFunc(open, func(a, b draft) int { return cmp.Compare(a.cost, b.cost) })
	}
	return best
}

// tally hashes a plan's commands without their order.
func tally(plan moves.Plan) (sum uint64) {
	for _, move := range plan {
		sum += rand.NewPCG(uint64(move), 0).Uint64()
	}
	return sum
}

// edits lists the plans that differ by one insertion, deletion or replacement, or by a command or a whole run of it
// going to an end. None holds a command and its opposite.
func (t *target) edits(plan moves.Plan) (edited []moves.Plan) {
	insert := func(into moves.Plan, at int) {
		for _, move := range t.set.Usable {
			repeats := at > 0 && into[at-1] == move // the same as inserting before that run
			if !repeats && !slices.Contains(into, t.set.Moves[move].Opposite) {
				edited = append(edited, slices.Concat(into[:at], moves.Plan{move}, into[at:]))
			}
		}
	}
	insert(plan, len(plan))
	for first, end := 0, 0; first < len(plan); first = end {
		for end < len(plan) && plan[end] == plan[first] {
			end++
		}
		shorter := slices.Concat(plan[:first], plan[first+1:])
		edited = append(edited, shorter)
		insert(plan, first)
		insert(shorter, first)
		for _, last := range slices.Compact([]int{first + 1, end}) {
			run, rest := plan[first:last], slices.Concat(plan[:first], plan[last:])
			edited = append(edited, slices.Concat(run, rest), slices.Concat(rest, run))
		}
	}
	return edited
}
