// Package search has the planners that package plan is compared with: those of the DDS paper's authors, which grow
// trees of plans and compare their predicted images, and random shooting.
package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/diffeolab/internal/dds/plan/moves"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// Images are compared at every stride-th pixel, after a blur that suits it. The blur also widens the valley
	// that a greedy search follows.
	stride, blur = 4, 2
	// leastVisible is the share of the frame that two images must have in common to be compared.
	leastVisible = 0.15
	// joinSlack is how far above the goal's threshold two trees' nodes may be, and still be tried as a whole plan.
	joinSlack = 1.2
)

// A Problem is two frames, and the best plan between them so far.
type Problem struct {
	// Enough is the distance at which a search stops. It is 0 at first, so that the whole budget is spent.
	Enough float32

	set             *moves.Set
	relations       *Relations
	lattice         []texel.Texel
	start, goal     []texel.Texel
	wanted          picture
	best            moves.Plan
	nearest         float32
	budget          int
	points, samples []texel.Texel
}

// A picture is an image at the lattice. Each weight is 1 if the pixel is known, and otherwise 0.
type picture []struct{ level, weight float32 }

// NewProblem allows a search to predict budget images.
func (r *Relations) NewProblem(start, goal frame.Image, budget int) *Problem {
	set := r.set
	p := &Problem{set: set, relations: r, lattice: set.Lattice(stride), budget: budget}
	p.points, p.samples = slices.Clone(p.lattice), slices.Clone(p.lattice)
	prepare := func(im frame.Image) (texels []texel.Texel) {
		for _, level := range set.Blur(set.Grey(im), blur, 1, moves.Mirrored) {
			texels = append(texels, texel.Texel{level})
		}
		return texels
	}
	p.start, p.goal = prepare(start), prepare(goal)
	p.wanted = p.before(nil)
	p.nearest = p.Distance(nil)
	return p
}

// after predicts the image after a plan from the start, and before the one from which a plan leads to the goal.
func (p *Problem) after(plan moves.Plan) picture  { return p.predict(p.start, p.set.Trace, plan) }
func (p *Problem) before(plan moves.Plan) picture { return p.predict(p.goal, p.set.TraceInverse, plan) }

func (p *Problem) predict(from []texel.Texel, trace func([]texel.Texel, moves.Plan), plan moves.Plan) picture {
	copy(p.points, p.lattice)
	trace(p.points, plan)
	p.set.Sample(p.samples, from, p.points)
	predicted := make(picture, len(p.points))
	for i, point := range p.points {
		if p.set.Pixel(point) >= 0 {
			predicted[i].level, predicted[i].weight = p.samples[i][0], 1
		}
	}
	return predicted
}

// distance is the root-mean-square difference over what both pictures show, or infinity if that is too little.
// Unlike the authors', it allows for a change in exposure, which helps every search.
func (a picture) distance(b picture) float32 {
	var aa, ab, bb, count float32
	for i, other := range b[:len(a)] {
		x, y := a[i].level*other.weight, other.level*a[i].weight // an unknown pixel's level is 0
		aa, ab, bb, count = aa+x*x, ab+x*y, bb+y*y, count+a[i].weight*other.weight
	}
	if count <= leastVisible*float32(len(a)) {
		return float32(math.Inf(1))
	}
	const mostGain = 1.5
	gain := min(max(ab/(aa+1), 1/mostGain), mostGain)
	return float32(math.Sqrt(float64(max(gain*gain*aa-2*gain*ab+bb, 0) / count)))
}

// Distance compares the image that a plan predicts with the goal.
func (p *Problem) Distance(plan moves.Plan) float32 { return p.after(plan).distance(p.wanted) }

// try predicts a whole plan, and keeps it if it is the best so far.
func (p *Problem) try(plan moves.Plan) (picture, float32) {
	predicted := p.after(plan)
	distance := predicted.distance(p.wanted)
	if p.budget--; distance < p.nearest {
		p.best, p.nearest = plan, distance
	}
	return predicted, distance
}

func (p *Problem) over() bool { return p.budget <= 0 || p.nearest <= p.Enough }

// A tree knows which plans have been tried.
type tree struct {
	*Problem
	reduce bool
	tried  map[string]bool
}

func (p *Problem) newTree(reduce bool) tree { return tree{p, reduce, map[string]bool{"[]": true}} }

// children returns the new plans that have one more command, at the end or, if backward, at the beginning.
func (t tree) children(plan moves.Plan, backward bool) (children []moves.Plan) {
	for _, move := range t.set.Usable {
		child := slices.Concat(plan, moves.Plan{move})
		if backward {
			child = slices.Concat(moves.Plan{move}, plan)
		}
		if t.reduce {
			child = t.relations.Reduce(child)
		}
		if key := fmt.Sprint(child); !t.tried[key] {
			t.tried[key], children = true, append(children, child)
		}
	}
	return children
}

// BreadthFirst tries the shortest plans first. The authors call it GNB, and with reduction GEB.
func (p *Problem) BreadthFirst(reduce bool) moves.Plan {
	t := p.newTree(reduce)
	for queue := []moves.Plan{nil}; len(queue) > 0 && !p.over(); queue = queue[1:] {
		for _, child := range t.children(queue[0], false) {
			if _, distance := p.try(child); !math.IsInf(float64(distance), 1) {
				queue = append(queue, child)
			}
		}
	}
	return p.best
}

type node struct {
	plan     moves.Plan
	image    picture
	gap      float32 // the distance to the nearest node of the other tree
	expanded bool
}

// Bidirectional grows a tree from the start and one from the goal by turns, each at the node that is nearest to the
// other tree. The authors call it BNT, and with reduction BET.
func (p *Problem) Bidirectional(reduce bool) moves.Plan {
	const forward, backward = 0, 1
	trees := [2]tree{p.newTree(reduce), p.newTree(reduce)}
	nodes := [2][]node{{{image: p.after(nil), gap: p.nearest}}, {{image: p.wanted, gap: p.nearest}}}
	for side := forward; !p.over(); side = 1 - side {
		parent := nearestOpen(nodes[side])
		if parent == nil {
			break
		}
		parent.expanded = true
		for _, plan := range trees[side].children(parent.plan, side == backward) {
			child := node{plan: plan, gap: float32(math.Inf(1))}
			if side == forward {
				child.image, _ = p.try(plan)
			} else {
				child.image, p.budget = p.before(plan), p.budget-1
			}
			var halves [2]moves.Plan
			for i := range nodes[1-side] {
				other := &nodes[1-side][i]
				distance := child.image.distance(other.image)
				if other.gap = min(other.gap, distance); distance < child.gap {
					child.gap, halves[side], halves[1-side] = distance, plan, other.plan
				}
			}
			if child.gap <= joinSlack*p.nearest {
				p.try(slices.Concat(halves[forward], halves[backward]))
			}
			nodes[side] = append(nodes[side], child)
		}
	}
	return p.best
}

func nearestOpen(nodes []node) (nearest *node) {
	for i := range nodes {
		if n := &nodes[i]; !n.expanded && (nearest == nil || n.gap < nearest.gap) {
			nearest = n
		}
	}
	return nearest
}

// Shoot tries random plans. Each is a run of every command, or of its opposite, because a random walk would stay
// near the start.
func (p *Problem) Shoot(random *rand.Rand) moves.Plan {
	for !p.over() && len(p.set.Usable) > 0 {
		var plan moves.Plan
		reach := random.Float64() * float64(p.set.Width)
		for _, i := range random.Perm(len(p.set.Usable)) {
			move := p.set.Usable[i]
			if !slices.Contains(plan, p.set.Moves[move].Opposite) {
				steps := math.Round(random.Float64() * reach / p.set.Moves[move].Length)
				plan = append(plan, slices.Repeat(moves.Plan{move}, int(steps))...)
			}
		}
		p.try(plan)
	}
	return p.best
}
