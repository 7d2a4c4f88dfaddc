package motionmodel

import (
	"math"
	"slices"

	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// signs is the number of things from which a cell's error is foreseen: see readSigns.
	signs = 7
	// farthest is the longest plan on which errors are measured. Longer ones add up their steps' errors as it does.
	farthest = 8
	// Fits with a few numbers per cell need many pairs, and those with a few numbers in all need few.
	cellSamples, fewSamples = 200, 60
)

// An errorModel foresees how far a regression's flow is from the true one. It is fitted to left-out pairs.
type errorModel struct {
	// Usual is each cell's mean error in pixels.
	Usual []float64 `json:"usual"`
	// Directions has, for each cell, the unit vector along which its errors mostly lie.
	Directions [][2]float32 `json:"directions"`
	// Weights multiply the signs.
	Weights [signs]float64 `json:"weights"`
	// Growth is the error of a plan of 1, 2, … steps over the sum of its steps' errors.
	Growth [farthest]float64 `json:"growth"`
}

func (e *errorModel) foresee(s *[signs]float64) (pixels float64) {
	for j := range s {
		pixels += e.Weights[j] * s[j]
	}
	return pixels
}

// readSigns finds each cell's signs of error for the next flow. They are its usual error; its speed, the change in
// that, and how unsteady the observed flows were; and the usual error times the whole frame's mean of those three.
func (c *course) readSigns(r *regression, next []float64) {
	var speed, change, unsteadiness float64
	for i := range c.signs {
		s := &c.signs[i]
		*s = [signs]float64{r.Errors.Usual[i], length(next[2*i], next[2*i+1])}
		if r.Recent {
			s[2] = apart(next, c.latest[0].flow, i)
			s[3] = apart(c.observed[0].flow, c.observed[1].flow, i)
		}
		speed, change, unsteadiness = speed+s[1], change+s[2], unsteadiness+s[3]
	}
	for i := range c.signs {
		s := &c.signs[i]
		share := s[0] / float64(len(c.signs))
		s[4], s[5], s[6] = share*speed, share*change, share*unsteadiness
	}
}

// readable lists up to n samples that a design can read, spread over the log.
func (l *learner) readable(d design, n int) []int {
	all := slices.DeleteFunc(stats.Indices(len(l.samples)), func(i int) bool { return d.Recent && !l.samples[i].before.known() })
	return stats.Stratify(all, n)
}

func (l *learner) fitErrors(t *trial) {
	c := l.newCourse()
	l.fitCells(t, c)
	l.fitSigns(t, c)
	l.fitGrowth(t, c)
}

// leftOut begins a plan at a sample, and returns the move that a trial predicts without having seen its fold.
func (c *course) leftOut(t *trial, s sample) *move {
	c.begin(s.before)
	return c.expect(t.leavingOut(s.fold), s.input)
}

func (l *learner) fitCells(t *trial, c *course) {
	n, samples := l.Lattice.Pixels(), l.readable(t.design, cellSamples)
	t.Errors.Usual, t.Errors.Directions = make([]float64, n), make([][2]float32, n)
	// Squaring dx + i·dy doubles its angle, so opposite errors add up.
	doubled := make([]texel.Texel, n)
	for _, i := range samples {
		s := l.samples[i]
		expected := c.leftOut(t, s).flow
		for cell := range n {
			dx, dy := s.flow[2*cell]-expected[2*cell], s.flow[2*cell+1]-expected[2*cell+1]
			miss := length(dx, dy) + 1e-6
			t.Errors.Usual[cell] += miss / float64(len(samples))
			doubled[cell][0] += float32((dx*dx - dy*dy) / miss)
			doubled[cell][1] += float32(2 * dx * dy / miss)
		}
	}
	soften(doubled, c.spare, l.Lattice)
	for cell, d := range doubled {
		sin, cos := math.Sincos(math.Atan2(float64(d[1]), float64(d[0])) / 2)
		t.Errors.Directions[cell] = [2]float32{float32(cos), float32(sin)}
	}
}

// fitSigns finds the weights under which the errors are likeliest, if each is exponentially distributed about the
// one foreseen. The multiplicative steps keep the weights positive.
func (l *learner) fitSigns(t *trial, c *course) {
	const (
		steps = 30
		every = 7 // cells: neighbours say much the same
	)
	var rows [][signs]float64
	var misses []float64
	for _, i := range l.readable(t.design, 2*fewSamples) {
		s := l.samples[i]
		expected := c.leftOut(t, s).flow
		c.readSigns(t.regression, expected)
		for cell := i % every; cell < len(c.signs); cell += every {
			rows, misses = append(rows, c.signs[cell]), append(misses, apart(s.flow, expected, cell))
		}
	}
	for j := range signs {
		t.Errors.Weights[j] = 1.0 / signs
	}
	for range steps {
		var up, down [signs]float64
		for i := range rows {
			inverse := 1 / t.Errors.foresee(&rows[i])
			for j, sign := range &rows[i] {
				up[j] += sign * inverse * inverse * misses[i]
				down[j] += sign * inverse
			}
		}
		for j := range signs {
			t.Errors.Weights[j] *= (up[j] + 1e-9) / (down[j] + 1e-6)
		}
	}
}

// fitGrowth compares left-out plans with the measured flows, composed.
func (l *learner) fitGrowth(t *trial, c *course) {
	var missed, foreseen [farthest]float64
	truth := l.newCourse()
	for _, i := range l.readable(t.design, fewSamples/2) {
		first := l.samples[i]
		c.begin(first.before)
		truth.begin(past{})
		for step, s := range l.planFrom(i) {
			c.step(t.leavingOut(first.fold), s.input)
			truth.follow(s.move)
			for cell, got := range c.total {
				missed[step] += length(float64(got[0]-truth.total[cell][0]), float64(got[1]-truth.total[cell][1]))
				foreseen[step] += float64(got[doubt])
			}
		}
	}
	// The first step's scale was fitted to more pairs, so these few only tell the growth from there.
	t.Errors.Growth[0] = 1
	for step := 1; step < farthest; step++ {
		t.Errors.Growth[step] = t.Errors.Growth[step-1]
		if foreseen[step] > 0 && missed[0] > 0 {
			t.Errors.Growth[step] = missed[step] / foreseen[step] * foreseen[0] / missed[0]
		}
	}
}

// planFrom returns the samples from i on, as far as each follows the last, and at most farthest of them.
// As in a real plan, only the first has its state.
func (l *learner) planFrom(i int) []sample {
	plan := []sample{l.samples[i]}
	for _, s := range l.samples[i+1 : min(len(l.samples), i+farthest)] {
		if !s.before.known() {
			break
		}
		s.input.state = nil
		plan = append(plan, s)
	}
	return plan
}
