package predict

import (
	"math"
	"slices"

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
	perHalfWidth, aspect float64
	across, down         quadratic
	// trust is the map's median certainty, lowered by how far the field misses it.
	trust float64
}

const (
	terms = 6
	// nodes is the side of the grid on which a field is fitted, and on which pixels are followed.
	nodes = 13
)

// A point is a place in the plane, in pixels.
type point struct{ x, y float64 }

// scaled returns a position in half-widths from the centre. Beyond two frames out, the field stays as it is.
func (c *continuation) scaled(x, y float64) (u, v float64) {
	return clamped(x*c.perHalfWidth - 1), clamped(y*c.perHalfWidth - c.aspect)
}

// clamped branches, which is several times as fast as the built-in min and max of floats.
func clamped(u float64) float64 {
	const farthest = 5
	if u > farthest {
		return farthest
	} else if u < -farthest {
		return -farthest
	}
	return u
}

// A quadratic holds the coefficients of 1, u, v, u², uv and v².
type quadratic [terms]float64

func (q *quadratic) at(u, v float64) float64 {
	return q[0] + u*(q[1]+u*q[3]+v*q[4]) + v*(q[2]+v*q[5])
}

// stepBack replaces each point by its source. The points advance together, since one alone would wait on each result.
func (c *continuation) stepBack(points *[nodes * nodes]point) {
	const iterations = 4 // each cuts the error by the field's slope, which is about a tenth
	var steps [nodes * nodes]point
	for range iterations {
		for i := range points {
			u, v := c.scaled(points[i].x+steps[i].x/2, points[i].y+steps[i].y/2)
			steps[i] = point{c.across.at(u, v), c.down.at(u, v)}
		}
	}
	for i, step := range &steps {
		points[i] = point{points[i].x + step.x, points[i].y + step.y}
	}
}

// continuationOf fits the field robustly, so that a gripper or a stray pixel does not bend it.
func continuationOf(phi *model.Map) *continuation {
	type sample struct{ u, v, dx, dy, certainty, squaredMiss float64 }
	c := &continuation{Size: phi.Size, perHalfWidth: 2 / float64(phi.Width), aspect: float64(phi.Height) / float64(phi.Width)}
	samples := make([]sample, 0, nodes*nodes)
	for node := range nodes * nodes {
		x, y := node%nodes*(phi.Width-1)/(nodes-1), node/nodes*(phi.Height-1)/(nodes-1)
		i := y*phi.Width + x
		if phi.InView(float64(phi.X[i]), float64(phi.Y[i])) {
			dx, dy := phi.Displacement(i)
			u, v := c.scaled(float64(x)+dx/2, float64(y)+dy/2)
			samples = append(samples, sample{u, v, dx, dy, float64(phi.Certainty[i]), 0})
		}
	}
	if phi.WrapX || len(samples) < 2*terms {
		return c
	}
	// The scale of a miss that still counts falls from round to round, in pixels.
	for _, scale := range []float64{1, 2, 1, 0.5, 0.25} {
		var normal [terms * terms]float64
		var targets [terms * 2]float64
		for _, s := range samples {
			damping := 1 + s.squaredMiss/(scale*scale)
			weight := s.certainty / (damping * damping)
			monomials := [terms]float64{1, s.u, s.v, s.u * s.u, s.u * s.v, s.v * s.v}
			for row, monomial := range &monomials {
				weighted := weight * monomial
				targets[2*row] += weighted * s.dx
				targets[2*row+1] += weighted * s.dy
				for column := row; column < terms; column++ {
					normal[row*terms+column] += weighted * monomials[column]
				}
			}
		}
		var fitted mat.Dense
		if fitted.Solve(mat.NewSymDense(terms, normal[:]), mat.NewDense(terms, 2, targets[:])) != nil {
			return c
		}
		mat.Col(c.across[:], 0, &fitted)
		mat.Col(c.down[:], 1, &fitted)
		for i, s := range samples {
			missX, missY := c.across.at(s.u, s.v)-s.dx, c.down.at(s.u, s.v)-s.dy
			samples[i].squaredMiss = missX*missX + missY*missY
		}
	}
	trusts := make([]float64, len(samples))
	for i, s := range samples {
		trusts[i] = s.certainty * math.Exp2(-s.squaredMiss) // a miss of one pixel halves it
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
	centreX, centreY := float64(size.Width-1)/2, float64(size.Height-1)/2
	outside := func(x, y float64) float64 {
		return max(math.Abs(x-centreX)-centreX, math.Abs(y-centreY)-centreY) - 0.5
	}
	pitchX, pitchY := float64(size.Width-1)/(nodes-1), float64(size.Height-1)/(nodes-1)
	var points [nodes * nodes]point
	var farthest [nodes * nodes]float64
	for node := range points {
		points[node], farthest[node] = point{float64(node%nodes) * pitchX, float64(node/nodes) * pitchY}, math.Inf(-1)
	}
	for _, step := range slices.Backward(plan) {
		for node, p := range &points {
			farthest[node] = max(farthest[node], outside(p.x, p.y))
		}
		step.stepBack(&points)
	}
	// Each node holds its source in the first frame, and how far outside the view it was at any time between.
	var followed [nodes * nodes]texel.Texel
	returned := false
	for node, p := range &points {
		followed[node] = texel.Texel{float32(p.x), float32(p.y), float32(farthest[node]), 1}
		returned = returned || farthest[node] > max(0, outside(p.x, p.y))
	}
	if !returned {
		return composed
	}
	places := make([]texel.Texel, size.Width)
	for x := range places {
		places[x] = texel.Texel{float32(float64(x) / pitchX), 0, 0, float32(trust)}
	}
	for y := range size.Height {
		down := float32(float64(y) / pitchY)
		for x := range places {
			places[x][1] = down
		}
		texel.Warp(buffer[y*size.Width:][:size.Width], followed[:], nodes, places)
	}
	// Each step's interpolation spreads a lost pixel's doubt, by about √steps pixels in all.
	near := float32(-1 - math.Sqrt(float64(len(plan))))
	const clearlyLess = 0.95 // a pixel that never left has about the plan's trust
	for i := range buffer {
		recalled := &buffer[i]
		lost := recalled[2] > near && composed[i][texel.Certainty] < clearlyLess*recalled[texel.Certainty]
		if !lost || outside(float64(recalled[0]), float64(recalled[1])) > 0 {
			buffer[i] = composed[i]
		}
	}
	return buffer
}
