package certainty

import (
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/simd"
)

// unit is a grey level in fixed point.
const unit = 8

// A contrast is the difference between a pixel and one an arm's length away,
// in the target and between their sources.
type contrast struct {
	// score is where its agreement goes.
	score  *float64
	target [2]simd.Tap
	source [8]simd.Tap
	// The sums of the squares of the clamped difference, and sum, of the two.
	// They are equal, in expectation, if the two are unrelated.
	difference, sum int64
}

// agreement returns the share of the contrasts' energy that the two have in
// common, noise aside. Two featureless patches agree.
func (c *contrast) agreement(values int, noiseVariance float64) float64 {
	gain := 2.0 * unit * unit // of the target's two taps
	for _, tap := range c.source {
		gain += square(float64(tap.Weight) / simd.TapScale)
	}
	noise := gain * noiseVariance * float64(values)
	energy := float64(c.difference+c.sum) / 2
	mismatch, doubt := float64(c.difference), noise*(0.25+3/math.Sqrt(float64(values)))
	return 1 - max(0, mismatch-noise)/(max(0, energy-noise)+doubt)
}

// agreements returns, for each pixel, how well its contrasts are predicted: 1
// is perfectly, 0 no better than chance, and NaN unknown. An arm may end on something that
// the map rightly does not predict, so the second best of the four counts.
func agreements(ctx context.Context, p *history.Pairs, phi *model.Map, arm int, noise float64) ([]float64, error) {
	type scratch struct {
		contrasts      []contrast
		source, target [simd.MaxLength]int16
		lanes          simd.Lanes
	}
	// Clamping keeps a few pairs with strong edges from outvoting the rest.
	limit := min(simd.MaxFactor, int(unit*(24+3*math.Sqrt(noise))))
	same := slices.Repeat([]int16{simd.GainScale - 1}, simd.MaxLength)
	opposite := slices.Repeat([]int16{1 - simd.GainScale}, simd.MaxLength)
	// A pixel's arms to the left and up are other pixels' arms to the right and down.
	unknown := func() []float64 { return slices.Repeat([]float64{math.NaN()}, p.Pixels()) }
	arms, scores := [2][2]int{{arm, 0}, {0, arm}}, [2][]float64{unknown(), unknown()}
	err := parallel.Batches(ctx, p.Pixels(), p.Batch(), func(s *scratch, first, end int) {
		s.contrasts = s.contrasts[:0]
		for i := first; i < end; i++ {
			for axis, d := range arms {
				if c, ok := newContrast(p, phi, i, d[0], d[1]); ok {
					c.score = &scores[axis][i]
					s.contrasts = append(s.contrasts, c)
				}
			}
		}
		p.Visit(func(_ int, b *history.Block) {
			source, target := s.source[:b.Stride], s.target[:b.Stride]
			for k := range s.contrasts {
				c := &s.contrasts[k]
				simd.Filter(source, b.Sources, c.source[:])
				simd.Filter(target, b.Targets, c.target[:])
				c.difference += s.lanes.SumSquares(source, same, target, limit)
				c.sum += s.lanes.SumSquares(source, opposite, target, limit)
			}
		})
		for k := range s.contrasts {
			*s.contrasts[k].score = s.contrasts[k].agreement(p.Values(), noise)
		}
	})
	result := unknown()
	parallel.Each(p.Height, func(y int) {
		for x := range p.Width {
			known := make([]float64, 0, 4)
			for axis, d := range arms {
				known = append(known, scores[axis][y*p.Width+x])
				if other, ok := p.Pixel(x-d[0], y-d[1]); ok {
					known = append(known, scores[axis][other])
				}
			}
			known = slices.DeleteFunc(known, math.IsNaN)
			if len(known) > 0 {
				slices.Sort(known)
				result[y*p.Width+x] = known[max(0, len(known)-2)]
			}
		}
	})
	return result, err
}

// newContrast compares pixel i with the one (dx, dy) away. It reports false if
// anything is out of view, or the map has an edge between the two.
func newContrast(p *history.Pairs, phi *model.Map, i, dx, dy int) (c contrast, ok bool) {
	other, ok := p.Pixel(i%p.Width+dx, i/p.Width+dy)
	if !ok {
		return c, false
	}
	hereX, hereY := phi.Displacement(i)
	thereX, thereY := phi.Displacement(int(other))
	if phi.Distance(hereX-thereX, hereY-thereY) > 0.5+math.Abs(float64(dx+dy))/2 {
		return c, false
	}
	for end, pixel := range [2]int{i, int(other)} {
		x, y := float64(phi.X[pixel]), float64(phi.Y[pixel])
		if !phi.InView(x, y) {
			return c, false
		}
		weight := float64((1 - 2*end) * unit * simd.TapScale)
		c.target[end] = simd.Tap{Pixel: uint32(pixel), Weight: int16(weight)}
		for k, corner := range phi.Corners(phi.Nearest(x, y)) {
			c.source[4*end+k] = simd.Tap{Pixel: uint32(corner.Pixel), Weight: int16(math.Round(weight * corner.Weight))}
		}
	}
	return c, true
}
