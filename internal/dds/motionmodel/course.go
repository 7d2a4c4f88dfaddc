package motionmodel

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/diffeolab/internal/dds/flow"
	"example.com/diffeolab/internal/numeric/blend"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// doubt indexes the expected error, in pixels, in a cell's texel.
	doubt = blend.Key
	// The shares of the last flow's detail, and of the older flows', that persist. Shares fitted for each cell
	// predicted worse, since the noise in measured flows shrinks them.
	lastShare, olderShare = 0.65, 0.15
	// edgeDoubt is the error for each pixel by which a source lies outside the frame, whose edge stands in for it.
	edgeDoubt = 0.7
)

// A course follows a plan on the lattice.
type course struct {
	*Model
	// observed led to the plan's first frame, and latest to the end of the plan so far.
	observed, latest past
	steps            int
	// state is the last that the plan was given, which holds until it is given another.
	state []float64
	// total holds each cell's displacement over the plan, the sum of its steps' errors, and their familiarity.
	total []texel.Texel
	// errors are those of the last step's regression.
	errors *errorModel

	at, spare, packed []texel.Texel
	last, older       []float64
	signs             [][signs]float64
}

func (m *Model) newCourse() *course {
	n := m.Lattice.Pixels()
	texels := func() []texel.Texel { return make([]texel.Texel, n) }
	return &course{
		Model: m, total: texels(), at: texels(), spare: texels(), packed: texels(),
		last: make([]float64, 2*n), older: make([]float64, 2*n), signs: make([][signs]float64, n),
	}
}

func (c *course) begin(observed past) {
	c.observed, c.latest, c.steps, c.state = observed, observed, 0, nil
	for i := range c.total {
		c.total[i] = texel.Texel{texel.Certainty: 1}
	}
}

// step appends the move that a regression predicts.
func (c *course) step(r *regression, in input) {
	if in.state == nil {
		in.state = c.state
	}
	c.state = in.state
	for _, entry := range r.States {
		if in.state != nil {
			in.familiarity *= c.States[entry].familiarity(in.state[entry])
		}
	}
	next := c.expect(r, in)
	c.readSigns(r, next.flow)
	c.follow(next)
	for i := range c.total {
		c.total[i][doubt] += float32(r.Errors.foresee(&c.signs[i]))
		c.total[i][texel.Certainty] *= float32(in.familiarity)
	}
	c.errors = &r.Errors
}

// expect returns the next move, without making it.
func (c *course) expect(r *regression, in input) *move {
	// In deviations. No training flow comes near it, and it keeps an unstable regression finite.
	const limit = 20
	next := &move{in.command, make([]float64, len(c.Mean)), r.code(c.features(r.design, in, c.latest))}
	for k, deviation := range c.Deviations {
		next.code[k] = min(max(next.code[k], -limit*deviation), limit*deviation)
	}
	c.decode(next.flow, next.code)
	if r.Recent {
		c.findDetails()
		floats.AddScaled(next.flow, lastShare, c.last)
		floats.AddScaled(next.flow, olderShare, c.older)
	}
	return next
}

// findDetails sets last and older to what the code misses of the last flow, and of the mean of the two before it.
// A near object takes its detail with it, so the last one is moved along its flow.
func (c *course) findDetails() {
	latest := c.latest[0]
	c.decode(c.last, latest.code)
	for i := range c.packed {
		c.packed[i] = texel.Texel{float32(latest.flow[2*i] - c.last[2*i]), float32(latest.flow[2*i+1] - c.last[2*i+1])}
	}
	c.carry(c.spare, c.packed, latest.flow)
	for i := range c.spare {
		c.last[2*i], c.last[2*i+1] = float64(c.spare[i][0]), float64(c.spare[i][1])
	}
	code := floats.AddTo(make([]float64, len(c.Axes)), c.latest[1].code, c.latest[2].code)
	floats.Scale(0.5, code)
	c.decode(c.older, code)
	for i, explained := range c.older {
		c.older[i] = (c.latest[1].flow[i]+c.latest[2].flow[i])/2 - explained
	}
}

// follow composes the plan with a move. Beyond the frame's edge the displacement is taken to be the edge's, so what
// leaves the view can come back.
func (c *course) follow(next *move) {
	c.carry(c.spare, c.total, next.flow)
	c.total, c.spare = c.spare, c.total
	for i := range c.total {
		c.total[i][0] += float32(next.flow[2*i])
		c.total[i][1] += float32(next.flow[2*i+1])
	}
	c.latest = c.latest.then(next)
	c.steps++
}

// carry sets dst(s) = src(s + along(s)).
func (c *course) carry(dst, src []texel.Texel, along []float64) {
	scaleX, scaleY := flow.Ratio(c.Lattice, c.maps.Size)
	for y := range c.Lattice.Height {
		for x := range c.Lattice.Width {
			i := y*c.Lattice.Width + x
			c.at[i] = texel.Texel{float32(x) + scaleX*float32(along[2*i]), float32(y) + scaleY*float32(along[2*i+1]), 0, 1}
		}
	}
	texel.Warp(dst, src, c.Lattice.Width, c.at)
}

// outcome sets cells to the plan's displacement, expected error and familiarity.
func (c *course) outcome(cells []texel.Texel) {
	growth := float32(c.errors.Growth[min(c.steps, len(c.errors.Growth))-1])
	scaleX, scaleY := flow.Ratio(c.maps.Size, c.Lattice)
	width, height := float32(c.maps.Size.Width), float32(c.maps.Size.Height)
	for i, cell := range c.total {
		x, y := (float32(i%c.Lattice.Width)+0.5)*scaleX+cell[0], (float32(i/c.Lattice.Width)+0.5)*scaleY+cell[1]
		cell[doubt] = growth*cell[doubt] + edgeDoubt*max(0, -x, x-width, -y, y-height)
		cells[i] = cell
	}
}

func length(x, y float64) float64 { return math.Sqrt(x*x + y*y) }

// apart returns the distance between two flows at a cell.
func apart(a, b []float64, cell int) float64 {
	return length(a[2*cell]-b[2*cell], a[2*cell+1]-b[2*cell+1])
}
