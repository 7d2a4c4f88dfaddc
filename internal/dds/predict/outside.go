package predict

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/numeric/texel"
)

// A continuation extends a map beyond the view, so that a pixel can be followed out and back.
//
// It is a quadratic field v of the step's midpoint: φ(s) = s + v((s + φ(s))/2). A turning camera's flow is quadratic.
// Opposite commands have opposite fields, so they undo each other however far outside the view the pixel goes.
type continuation struct {
	frame.Size
	across, down [terms]float64
	// trust is the map's median certainty, lowered by how far the field misses it.
	trust float64
}

const (
	terms = 6
	// nodes is the side of the grid on which a field is fitted, and on which pixels are followed.
	nodes = 13
)

// monomials are those of a position in half-widths from the centre. Beyond two frames out, the field stays as it is.
func (c *continuation) monomials(x, y float64) [terms]float64 {
	const farthest = 5
	half := float64(c.Width) / 2
	u := min(max(x/half-1, -farthest), farthest)
	v := min(max((y-float64(c.Height)/2)/half, -farthest), farthest)
	return [terms]float64{1, u, v, u * u, u * v, v * v}
}

func (c *continuation) at(x, y float64) (dx, dy float64) {
	for k, monomial := range c.monomials(x, y) {
		dx += c.across[k] * monomial
		dy += c.down[k] * monomial
	}
	return dx, dy
}

// source returns φ(x, y).
func (c *continuation) source(x, y float64) (float64, float64) {
	const iterations = 4 // each cuts the error by the field's slope, which is about a tenth
	var dx, dy float64
	for range iterations {
		dx, dy = c.at(x+dx/2, y+dy/2)
	}
	return x + dx, y + dy
}

// continuationOf fits the field robustly, so that a gripper or a stray pixel does not bend it.
func continuationOf(phi *model.Map) *continuation {
	type sample struct{ x, y, dx, dy, certainty, miss float64 }
	var samples []sample
	for node := range nodes * nodes {
		x, y := node%nodes*(phi.Width-1)/(nodes-1), node/nodes*(phi.Height-1)/(nodes-1)
		i := y*phi.Width + x
		if phi.InView(float64(phi.X[i]), float64(phi.Y[i])) {
			dx, dy := phi.Displacement(i)
			samples = append(samples, sample{float64(x) + dx/2, float64(y) + dy/2, dx, dy, float64(phi.Certainty[i]), 0})
		}
	}
	c := &continuation{Size: phi.Size}
	if phi.WrapX || len(samples) < 2*terms {
		return c
	}
	// The scale of a miss that still counts falls from round to round, in pixels.
	for _, scale := range []float64{1, 2, 1, 0.5, 0.25} {
		normal, targets := mat.NewSymDense(terms, nil), mat.NewDense(terms, 2, nil)
		for _, s := range samples {
			monomials := c.monomials(s.x, s.y)
			vector := mat.NewVecDense(terms, monomials[:])
			damping := 1 + s.miss*s.miss/(scale*scale)
			weight := s.certainty / (damping * damping)
			normal.SymRankOne(normal, weight, vector)
			targets.RankOne(targets, weight, vector, mat.NewVecDense(2, []float64{s.dx, s.dy}))
		}
		if targets.Solve(normal, mat.DenseCopyOf(targets)) != nil {
			return c
		}
		mat.Col(c.across[:], 0, targets)
		mat.Col(c.down[:], 1, targets)
		for i, s := range samples {
			dx, dy := c.at(s.x, s.y)
			samples[i].miss = math.Hypot(dx-s.dx, dy-s.dy)
		}
	}
	trusts := make([]float64, len(samples))
	for i, s := range samples {
		trusts[i] = s.certainty * math.Exp2(-s.miss*s.miss) // a miss of one pixel halves it
	}
	c.trust = stats.Median(trusts)
	return c
}

// recall mends the composed map of a plan wherever a pixel left the view and came back. It returns composed itself
// if none did, and otherwise fills buffer.
func recall(buffer, composed []texel.Texel, plan []*continuation) []texel.Texel {
	const negligible = 0.01
	trust := 1.0
	for _, step := range plan {
		trust *= step.trust
	}
	size := plan[0].Size
	if trust < negligible || min(size.Width, size.Height) < 2 {
		return composed
	}
	// outside is how far a point lies beyond the frame's edge, and is negative within.
	outside := func(x, y float64) float64 {
		return max(-x, -y, x-float64(size.Width-1), y-float64(size.Height-1)) - 0.5
	}
	pitchX, pitchY := float64(size.Width-1)/(nodes-1), float64(size.Height-1)/(nodes-1)
	// Each node holds its source in the first frame, and how far outside the view it was at any time between.
	var followed [nodes * nodes]texel.Texel
	returned := false
	for node := range followed {
		x, y, farthest := float64(node%nodes)*pitchX, float64(node/nodes)*pitchY, math.Inf(-1)
		for k := len(plan) - 1; k >= 0; k-- {
			farthest = max(farthest, outside(x, y))
			x, y = plan[k].source(x, y)
		}
		followed[node] = texel.Texel{float32(x), float32(y), float32(farthest), 1}
		returned = returned || farthest > max(0, outside(x, y))
	}
	if !returned {
		return composed
	}
	places := make([]texel.Texel, size.Width)
	for y := range size.Height {
		for x := range places {
			places[x] = texel.Texel{float32(float64(x) / pitchX), float32(float64(y) / pitchY), 0, float32(trust)}
		}
		texel.Warp(buffer[y*size.Width:][:size.Width], followed[:], nodes, places)
	}
	// Each step's interpolation spreads a lost pixel's doubt, by about √steps pixels in all.
	near := float32(-1 - math.Sqrt(float64(len(plan))))
	const clearlyLess = 0.95 // a pixel that never left has about the plan's trust
	for i, recalled := range buffer {
		lost := recalled[2] > near && composed[i][texel.Certainty] < clearlyLess*recalled[texel.Certainty]
		if !lost || outside(float64(recalled[0]), float64(recalled[1])) > 0 {
			buffer[i] = composed[i]
		}
	}
	return buffer
}
