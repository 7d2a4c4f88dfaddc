package certainty

import (
	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/match"
	"example.com/diffeolab/internal/numeric/simd"
	"example.com/diffeolab/internal/numeric/stats"
)

// leastNoise is the variance, in grey levels squared, below which nothing is told apart.
const leastNoise = 1

// noiseVariance estimates the sensor's noise from the median response to
// [1 −2 1] ⊗ [1 −2 1], which edges along either axis and smooth shading do not excite.
func noiseVariance(p *history.Pairs) float64 {
	const gain, medianToDeviation = 6, 1.4826 // the filter's norm; for a Gaussian
	block := &p.Blocks[0]
	filtered := make([]int16, block.Stride)
	var responses []int16
	for _, m := range match.Grid(p.Size, 8, 6) {
		var taps []simd.Tap
		for k, weight := range [9]int16{1, -2, 1, -2, 4, -2, 1, -2, 1} {
			if pixel, ok := p.Pixel(m.X+k%3-1, m.Y+k/3-1); ok {
				taps = append(taps, simd.Tap{Pixel: pixel, Weight: weight * simd.TapScale})
			}
		}
		if len(taps) < 9 {
			continue
		}
		simd.Filter(filtered, block.Targets, taps)
		for channel := range p.Channels {
			for _, r := range filtered[channel*block.Lanes:][:block.Count] {
				responses = append(responses, max(r, -r))
			}
		}
	}
	if len(responses) == 0 {
		return leastNoise
	}
	return max(leastNoise, square(medianToDeviation*float64(stats.Median(responses))/gain))
}
