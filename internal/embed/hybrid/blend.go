package hybrid

import (
	"math"

	"example.com/diffeolab/internal/numeric/texel"
)

// classEdges divide certainties into classes: the last is for pixels that are all but sure.
var classEdges = [...]float32{0.001, 0.03, 0.2, texel.Sure, 0.8, 0.95}

const classes = len(classEdges) + 1

func classOf(certainty float32) (class int) {
	for class < len(classEdges) && certainty >= classEdges[class] {
		class++
	}
	return class
}

// A blend has a rule for each horizon from 1. The last serves all longer ones.
type blend []rule

func (b blend) at(horizon int) *rule { return &b[min(horizon, len(b))-1] }

// A rule holds w for each class, at a novelty of 0 and of 1.
type rule struct {
	Familiar [classes]float64 `json:"home"`
	Novel    [classes]float64 `json:"astray"`
	Reliance float64          `json:"reliance"`
}

// shares returns w for each class. Excess is warping's ExcessError, as a share of the variance of the scene that was
// learned. At 1 this is another scene, of which the rule says nothing.
func (r *rule) shares(novelty, excess float64) (w [classes]float64) {
	for class := range w {
		usual := (1-novelty)*r.Familiar[class] + novelty*r.Novel[class]
		w[class] = 1 - (1-usual)*max(0, 1-excess)
	}
	return w
}

// moments sum the products of the two predictions' errors over some values.
type moments struct{ maps, warping, both, count float64 }

// squares is the blend's sum of squared errors.
func (m moments) squares(w float64) float64 {
	return w*w*m.maps + 2*w*(1-w)*m.both + (1-w)*(1-w)*m.warping
}

// A trial is how the two models predicted one frame.
type trial struct {
	novelty float64
	byClass [classes]moments
}

// fitRule finds the shares with the least mean RMSE over the trials. It repeats least squares on Familiar and on
// Novel in turn, with each trial weighted by the reciprocal of its last RMSE.
func fitRule(trials []trial) (r rule) {
	const rounds = 40
	// A class that no trial has keeps the plain rule: the DDS wherever it is sure.
	for class := classOf(texel.Sure); class < classes; class++ {
		r.Familiar[class], r.Novel[class] = 1, 1
	}
	for range rounds {
		r.improve(&r.Familiar, trials, func(t *trial) float64 { return 1 - t.novelty })
		r.improve(&r.Novel, trials, func(t *trial) float64 { return t.novelty })
	}
	count := 1e-9
	for _, t := range trials {
		for class, w := range r.shares(t.novelty, 0) {
			r.Reliance += w * t.byClass[class].count
			count += t.byClass[class].count
		}
	}
	r.Reliance /= count
	return r
}

// improve solves for one of the rule's two sets of shares, which makes up the given part of each trial's.
func (r *rule) improve(set *[classes]float64, trials []trial, part func(*trial) float64) {
	var slope, curvature [classes]float64
	for i := range trials {
		t, squares := &trials[i], 1.0
		w, part := r.shares(t.novelty, 0), part(t)
		for class, m := range t.byClass {
			squares += m.squares(w[class])
		}
		weight := part / math.Sqrt(squares)
		for class, m := range t.byClass {
			apart := m.maps + m.warping - 2*m.both
			slope[class] += weight * (w[class]*apart - m.warping + m.both)
			curvature[class] += weight * part * apart
		}
	}
	for class := range set {
		if curvature[class] > 0 {
			set[class] = min(max(set[class]-slope[class]/curvature[class], 0), 1)
		}
	}
}
