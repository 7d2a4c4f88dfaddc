// Package window sets how far a learner searches for each pixel's source: the paper's δ.
package window

import (
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/match"
)

// DefaultDelta is the paper's δ: the window's full width, as a share of the image's.
const DefaultDelta = 0.35

// Reach returns how far a window of width δ extends from its centre, in whole
// pixels. The width is rounded up to an odd number.
func Reach(p *history.Pairs, delta float64) match.Reach {
	half := func(side int) int { return min(side-1, int(math.Ceil(delta*float64(side)-1e-9))/2) }
	reach := match.Reach{X: half(p.Width), Y: half(p.Height)}
	if p.WrapX {
		reach.X = min(reach.X, p.Width/2)
	}
	return reach
}

const (
	// samplesPerSide² pixels look over the whole frame for their sources.
	samplesPerSide = 12
	// A match counts if it costs at most this share of the best one well inside the window.
	convincing = 0.8
	// margin is the window's width over the least that would hold the motion.
	margin = 1.25
)

// ChooseDelta returns DefaultDelta, or a δ wide enough to hold the motion if
// that presses against the default window's edge or lies beyond it.
func ChooseDelta(ctx context.Context, p *history.Pairs) (float64, error) {
	step := max(1, int(math.Sqrt(float64(p.Pixels()))/32))
	search := func(p *history.Pairs, delta float64, matches []match.Match) ([]match.Match, error) {
		matches = slices.Clone(matches)
		return matches, match.New(p, Reach(p, delta), match.ToSearch).Search(ctx, matches, step)
	}
	samples := match.Grid(p.Size, min(samplesPerSide, p.Width), min(samplesPerSide, p.Height))
	near, err := search(p, DefaultDelta/margin, samples)
	if err != nil {
		return 0, err
	}
	far, err := search(p, 2, samples)
	if err != nil {
		return 0, err
	}
	var beyond, sources []match.Match
	for i, m := range far {
		if float64(m.Cost) < convincing*float64(near[i].Cost) {
			x, _ := p.Column(m.X + m.DX)
			beyond, sources = append(beyond, m), append(sources, match.Match{X: x, Y: m.Y + m.DY})
		}
	}
	// A pixel whose source is out of view matches somewhere too, but is not matched back.
	back, err := search(p.Swapped(), 2, sources)
	if err != nil {
		return 0, err
	}
	var mutual []match.Match
	for i, m := range beyond {
		if 2*max(abs(p.Shortest(m.DX+back[i].DX)), abs(m.DY+back[i].DY)) <= max(2, step) {
			mutual = append(mutual, m)
		}
	}
	needed := 0.0
	for _, m := range mutual {
		if neighboursAgree(m, mutual, max(p.Width, p.Height)/samplesPerSide+1) {
			needed = max(needed, 2*float64(abs(m.DX))/float64(p.Width), 2*float64(abs(m.DY))/float64(p.Height))
		}
	}
	return min(2, max(DefaultDelta, math.Ceil(20*margin*needed)/20)), nil
}

// neighboursAgree reports whether two neighbouring samples moved much as m did, which chance matches do not.
func neighboursAgree(m match.Match, samples []match.Match, spacing int) bool {
	alike := 0
	for _, other := range samples {
		apart := max(abs(other.X-m.X), abs(other.Y-m.Y))
		if apart <= spacing && 2*max(abs(other.DX-m.DX), abs(other.DY-m.DY)) <= apart {
			alike++
		}
	}
	return alike > 2 // It is among the samples itself.
}

func abs(n int) int { return max(n, -n) }
