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
	field
	// trust is the map's median certainty, lowered by how far the field misses it.
	trust float64
}

const (
	terms = 6
	// nodes is the side of the grid on which a field is fitted, and on which pixels are followed.
	nodes = 13
)

// continuationOf fits the field robustly, so that a gripper or a stray pixel does not bend it.
func continuationOf(phi *model.Map) *continuation {
	type sample struct{ u, v, dx, dy, certainty, squaredMiss float64 }
	c := &continuation{Size: phi.Size, field: field{perHalfWidth: 2 / float32(phi.Width), aspect: float32(phi.Height) / float32(phi.Width)}}
	samples := make([]sample, 0, nodes*nodes)
	for node := range nodes * nodes {
		x, y := node%nodes*(phi.Width-1)/(nodes-1), node/nodes*(phi.Height-1)/(nodes-1)
		i := y*phi.Width + x
		if phi.InView(float64(phi.X[i]), float64(phi.Y[i])) {
			dx, dy := phi.Displacement(i)
			u, v := c.scaled(float32(x)+float32(dx)/2, float32(y)+float32(dy)/2)
			samples = append(samples, sample{float64(u), float64(v), dx, dy, float64(phi.Certainty[i]), 0})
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
		for i := range terms {
			c.across[i], c.down[i] = float32(fitted.At(i, 0)), float32(fitted.At(i, 1))
		}
		for i, s := range samples {
			u, v := float32(s.u), float32(s.v)
			missX, missY := float64(c.across.at(u, v))-s.dx, float64(c.down.at(u, v))-s.dy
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
	centreX, centreY := float32(size.Width-1)/2, float32(size.Height-1)/2
	outside := func(x, y float32) float32 { return max(abs(x-centreX)-centreX, abs(y-centreY)-centreY) - 0.5 }
	pitchX, pitchY := float32(size.Width-1)/(nodes-1), float32(size.Height-1)/(nodes-1)
	// Each node holds its source in the first frame, and how far outside the view it was at any time between.
	var followed [nodes * nodes]texel.Texel
	var points swarm
	for node := range followed {
		points.x[node], points.y[node], followed[node][2] = float32(node%nodes)*pitchX, float32(node/nodes)*pitchY, -math.MaxFloat32
	}
	for _, step := range slices.Backward(plan) {
		for node := range followed {
			followed[node][2] = max(followed[node][2], outside(points.x[node], points.y[node]))
		}
		step.stepBack(&points)
	}
	returned := false
	for node := range followed {
		x, y, between := points.x[node], points.y[node], followed[node][2]
		followed[node] = texel.Texel{x, y, between, 1}
		returned = returned || between > max(0, outside(x, y))
	}
	if !returned {
		return composed
	}
	places := make([]texel.Texel, size.Width)
	for x := range places {
		places[x] = texel.Texel{float32(x) / pitchX, 0, 0, float32(trust)}
	}
	for y := range size.Height {
		down := float32(y) / pitchY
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
		if !lost || outside(recalled[0], recalled[1]) > 0 {
			buffer[i] = composed[i]
		}
	}
	return buffer
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
