// Package monitor tells whether a robot's step went as its model says. It predicts from the command and one frame:
// a model that followed recent motion would come to expect a fault that lasts.
package monitor

import (
	"math"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/texel"
)

// A Check compares one step with its prediction. What cannot be told is NaN.
type Check struct {
	// Residual is the prediction's error by eq. 7, from 0 to 1.
	Residual float64
	// Size is the multiple of the predicted motion that fits best: 1 as predicted, 0 stuck, −1 backwards.
	// SizeError is how far the images leave that in doubt.
	Size, SizeError float64
	// Mismatch is the error that is left at that size and at the best exposure, over the usual difference between
	// neighbouring pixels. It therefore depends little on the scene's contrast.
	Mismatch float64
	// Surprise is the distance from the command's usual step, on a scale where 1 is the threshold. It is never NaN.
	Surprise float64
}

// Alarm reports whether the step is too unlike those of the training log.
func (c Check) Alarm() bool { return c.Surprise > 1 }

// A Monitor checks steps, on one goroutine.
type Monitor struct {
	rollout    predict.Rollout
	thresholds *model.Thresholds
	fit, rough *fitter
	gain       float64 // of the last step
}

// New returns a monitor with the model's thresholds.
func New(p predict.Predictor) *Monitor {
	header := p.Header()
	return &Monitor{
		rollout: p.NewRollout(), thresholds: ThresholdsOf(header),
		fit: newFitter(header.Size, header.WrapX, samples), rough: newFitter(header.Size, header.WrapX, roughSamples),
	}
}

// Check judges the step from one frame to the next, which have the model's size.
// It returns a *predict.UnknownCommandError for a command that the model lacks.
func (m *Monitor) Check(before *predict.Picture, did predict.Action, after *predict.Picture) (Check, error) {
	nan := math.NaN()
	c := Check{Residual: nan, Size: nan, SizeError: nan, Mismatch: nan}
	m.rollout.Start(before)
	if err := m.rollout.Step(did); err != nil {
		return c, err
	}
	predicted := m.rollout.Picture()
	c.Residual = residual(predicted, after)

	m.fit.see(before, predicted, after)
	best := m.fit.compare(m.fit.predicted)
	if mover, moves := m.rollout.(predict.Mover); moves {
		if phi, ok := mover.PlanMap(); ok && m.fit.follow(phi) >= leastMotion {
			m.rough.see(before, predicted, after)
			m.rough.follow(phi)
			c.Size, c.SizeError, best = m.fit.size(m.rough.sweep())
		}
	}
	c.Mismatch, m.gain = m.fit.mismatch(best), best.gain
	c.Surprise = surprise(m.thresholds, did.Command, c)
	return c, nil
}

// leastMotion is the predicted motion, in pixels, below which a step has no size to speak of.
const leastMotion = 0.5

// residual is eq. 7, or eq. 1 if the prediction has no certainty anywhere.
func residual(predicted, after *predict.Picture) float64 {
	var plain, weighted texel.Sum
	for i := range predicted.Pixels {
		p, a := &predicted.Pixels[i], &after.Pixels[i]
		squares, valid := float64(squaredDistance(p, a)), float64(a[texel.Certainty])
		z := valid * float64(p[texel.Certainty])
		plain.Squares, plain.Weight = plain.Squares+valid*squares, plain.Weight+valid
		weighted.Squares, weighted.Weight = weighted.Squares+z*squares, weighted.Weight+z
	}
	if weighted.Weight == 0 {
		weighted = plain
	}
	return math.Sqrt(weighted.Squares/(3*weighted.Weight)) / 255
}

func squaredDistance(a, b *texel.Texel) float32 {
	red, green, blue := a[0]-b[0], a[1]-b[1], a[2]-b[2]
	return red*red + green*green + blue*blue
}

// Predicted returns the last step's prediction, which is valid until the next Check.
func (m *Monitor) Predicted() *predict.Picture { return m.rollout.Picture() }

// Surprising marks the pixels of the last step's second frame that the model was sure of, and that look like no
// predicted pixel beside them, even allowing for a change in exposure.
func (m *Monitor) Surprising(after *predict.Picture) []bool {
	const margin = 16 // grey levels: several times a camera's noise
	predicted, gain := m.Predicted(), float32(m.gain)
	marks := make([]bool, len(after.Pixels))
	for i, seen := range after.Pixels {
		if predicted.Pixels[i][texel.Certainty]*seen[texel.Certainty] < texel.Sure {
			continue
		}
		x, y := i%after.Width, i/after.Width
		for c := range texel.Certainty {
			low, high := predicted.Pixels[i][c], predicted.Pixels[i][c]
			for row := max(y-1, 0); row <= min(y+1, after.Height-1); row++ {
				for _, p := range predicted.Pixels[row*after.Width:][max(x-1, 0):min(x+2, after.Width)] {
					low, high = min(low, p[c]), max(high, p[c])
				}
			}
			marks[i] = marks[i] || seen[c] < min(gain*low, 255)-margin || seen[c] > gain*high+margin
		}
	}
	return marks
}
