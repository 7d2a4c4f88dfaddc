package motionmodel

import (
	"math"

	"example.com/diffeolab/internal/dds/flow"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/blend"
	"example.com/diffeolab/internal/numeric/texel"
)

// The expected frame is a weighted mean of these layers.
const (
	warped   = iota // the first frame under the plan's map
	streaked        // that, smeared along each pixel's likeliest error
	repeated        // the first frame under the last flow measured
	blurred         // the first of the blurs, each of half the resolution of the last
	unmoved  = blurred + blurs
	scenery  = unmoved + 1 // the mean training frame
	layers   = scenery + 1

	blurs = 4
)

// The layers' weights are fitted at so many knots, evenly spaced in a pixel's haze.
const knots = 9

// A look says how to draw the expected frame.
type look struct {
	// Scenery is the mean training frame, in RGB bytes, at ScenerySize.
	Scenery     []byte     `json:"scenery"`
	ScenerySize frame.Size `json:"scenery_size"`
	// Weights has the layers' weights at each knot: for one step, and for more.
	Weights [2][knots][layers]float64 `json:"weights"`
	// Odds weigh a cell's clues into the log-odds that its pixels are right.
	Odds [clues]float64 `json:"odds"`
}

// An easel holds what all of a model's canvases share.
type easel struct {
	size, lattice frame.Size
	// spread and spreadMeasured take the lattice, and a tracker's, to the frame.
	spread, spreadMeasured *flow.Resampler
	halve, widen           [blurs]*flow.Resampler
	spreadHalf             *flow.Resampler // takes the lattice to the first blur
	scenery                []texel.Texel
	weights                [2]blend.Palette
}

func newEasel(size frame.Size) *easel {
	measured, lattice := lattices(size)
	e := &easel{
		size: size, lattice: lattice, spread: flow.NewResampler(lattice, size),
		spreadMeasured: flow.NewResampler(measured, size), spreadHalf: flow.NewResampler(lattice, flow.Half(size)),
	}
	for level := range blurs {
		half := flow.Half(size)
		e.halve[level], e.widen[level] = flow.NewResampler(size, half), flow.NewResampler(half, e.size)
		size = half
	}
	return e
}

// enlarge returns a stored scenery at the frame's size.
func (e *easel) enlarge(size frame.Size, rgb []byte) []texel.Texel {
	pixels := make([]texel.Texel, e.size.Pixels())
	flow.NewResampler(size, e.size).Resample(pixels, predict.PictureOf(frame.Image{Size: size, Channels: 3, Pix: rgb}, false).Pixels)
	return pixels
}

func (e *easel) setLook(l *look) {
	e.scenery = e.enlarge(l.ScenerySize, l.Scenery)
	for reach := range e.weights {
		for shade := range blend.Shades {
			knot, share := knotOf((float32(shade) + 0.5) / blend.Shades)
			for layer := range layers {
				below, above := l.Weights[reach][knot][layer], l.Weights[reach][knot+1][layer]
				e.weights[reach][shade][layer] = float32(below + share*(above-below))
			}
		}
	}
}

// haze turns an error in pixels into a number from 0 to 1, logarithmically from 0.1% to 20% of the frame's side.
func (e *easel) haze(pixels float32) float32 {
	const least, most = 0.001, 0.2
	share := float64(pixels) / math.Sqrt(float64(e.size.Pixels()))
	return float32(min(math.Log(max(share/least, 1))/math.Log(most/least), 0.999))
}

func knotOf(haze float32) (knot int, share float64) {
	knot, weight := texel.Cell(haze*(knots-1), knots)
	return knot, float64(weight)
}

// A canvas draws the frame that a course expects.
type canvas struct {
	*easel
	// cells hold the course's outcome, with its haze in place of its error, and phi is their map.
	cells []texel.Texel
	phi   model.Packed
	// reach is 0 for a plan of one step, and otherwise 1.
	reach    int
	logSteps float64
	layers   [layers][]texel.Texel
	out      *predict.Picture

	streaks, spareCells []texel.Texel
	contrast            []texel.Texel
	repeat              []texel.Texel
	small               [blurs][]texel.Texel
	offsets, at, spare  []texel.Texel
}

func (e *easel) newCanvas() *canvas {
	texels := func(s frame.Size) []texel.Texel { return make([]texel.Texel, s.Pixels()) }
	c := &canvas{
		easel: e, phi: model.Packed{Size: e.size, Texels: texels(e.size)}, out: predict.NewPicture(e.size),
		cells: texels(e.lattice), streaks: texels(e.lattice), spareCells: texels(e.lattice), contrast: texels(e.lattice),
		repeat: texels(e.size), offsets: texels(e.size), at: texels(e.size), spare: texels(e.size),
	}
	for layer := range unmoved {
		if layer != repeated {
			c.layers[layer] = texels(e.size)
		}
	}
	for level, r := range e.halve {
		c.small[level] = texels(r.To)
	}
	return c
}

// trace finds the map of a course that has at least one step.
func (c *canvas) trace(course *course) {
	course.outcome(c.cells)
	for i := range c.cells {
		direction, pixels := course.errors.Directions[i], c.cells[i][doubt]
		c.streaks[i] = texel.Texel{pixels * direction[0], pixels * direction[1], 0, 1}
		c.cells[i][doubt] = c.haze(pixels)
	}
	c.spread.Map(c.phi.Texels, c.cells)
	c.reach, c.logSteps = min(course.steps-1, 1), math.Log(float64(min(course.steps, farthest)))
}

// prepare sets the layers that do not depend on the plan. last is the flow that led to the first frame, if known.
func (c *canvas) prepare(first *predict.Picture, last *flow.Field) {
	c.layers[unmoved], c.layers[scenery], c.layers[repeated] = first.Pixels, c.scenery, c.layers[warped]
	if last != nil {
		c.spreadMeasured.Map(c.at, last.Cells).Warp(c.repeat, first.Pixels)
		c.layers[repeated] = c.repeat
	}
}

// draw sets out to the expected frame of the traced map, with its certainty.
func (c *canvas) draw(odds *[clues]float64) {
	c.paint()
	c.weights[c.reach].Weigh(c.out.Pixels, &c.layers, c.phi.Texels)
	c.judge(odds)
}

// paint draws the layers of the traced map.
func (c *canvas) paint() {
	// In expected errors. Smearing by both gives four evenly spaced samples, or nearly.
	const shortStreak, longStreak = 0.8, 1.2
	c.phi.Warp(c.layers[warped], c.layers[unmoved])
	c.smear(c.layers[streaked], c.layers[warped], c.spread, shortStreak)
	finer := c.layers[streaked]
	for level, small := range c.small {
		c.halve[level].Resample(small, finer)
		if level == 0 {
			c.smear(small, small, c.spreadHalf, longStreak/2)
		} else {
			soften(small, c.spare, c.halve[level].To)
		}
		c.widen[level].Resample(c.layers[blurred+level], small)
		finer = small
	}
}

// smear sets dst(s) to the mean of src(s ± scale·streak(s)). They may be the same image, and have spread's size.
func (c *canvas) smear(dst, src []texel.Texel, spread *flow.Resampler, scale float32) {
	size, ahead, behind := spread.To, c.at[:len(dst)], c.offsets[:len(dst)]
	spread.Resample(behind, c.streaks)
	for y := range size.Height {
		for x := range size.Width {
			a, b := &ahead[y*size.Width+x], &behind[y*size.Width+x]
			dx, dy := scale*b[0], scale*b[1]
			a[0], a[1], b[0], b[1] = float32(x)+dx, float32(y)+dy, float32(x)-dx, float32(y)-dy
		}
	}
	one, other := c.spare[:len(dst)], ahead
	texel.Warp(one, src, size.Width, ahead)
	texel.Warp(other, src, size.Width, behind)
	blend.Two(dst, one, other, 0.5)
}

// soften blurs an image with [1 2 1]/4 each way. spare is at least as long.
func soften(image, spare []texel.Texel, size frame.Size) {
	blend.Smooth(image, image, spare, size.Width, 0.25)
}
