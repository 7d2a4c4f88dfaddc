package pooled

import (
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/match"
	"example.com/diffeolab/internal/numeric/simd"
)

// gains returns, for each pair and channel of each block, the factor that
// brings the source to the target's exposure, as SumProducts takes it. It
// compares the two frames' brightness at corresponding, unsaturated points.
// Sensors that measure distance have no exposure.
func (s *scene) gains() [][]int16 {
	const saturated, leastSum = 245, 64
	var stencils []stencil
	for _, m := range match.Grid(s.Size, min(20, s.Width), min(15, s.Height)) {
		var at stencil
		if x, y := s.source(m.X, m.Y); s.Camera && at.place(s.Pairs, m.X, m.Y, x, y) {
			stencils = append(stencils, at)
		}
	}
	gains, sample := make([][]int16, len(s.Blocks)), new(sampler)
	s.Visit(func(number int, b *history.Block) {
		sums := make([]struct{ source, target int32 }, b.Stride)
		for i := range stencils {
			source, target := sample.values(b, &stencils[i])
			for k := range sums {
				if source[k] < saturated*sourceUnit && target[k] < saturated*unit {
					sums[k].source += int32(source[k])
					sums[k].target += int32(target[k])
				}
			}
		}
		gains[number] = make([]int16, b.Stride)
		for k, sum := range sums {
			// leastSum makes the gain 1 where there is nothing to compare.
			ratio := float64(sum.target+leastSum*unit) / float64(sum.source+leastSum*sourceUnit)
			gains[number][k] = int16(min(math.MaxInt16, math.Round(ratio*simd.GainScale)))
		}
	})
	return gains
}

// equalised returns the pairs with each source brought to its target's
// exposure, or nil if that would not help matching: because the exposure is
// steady, or because there are enough pairs for its changes to average out.
func (s *scene) equalised() *history.Pairs {
	const enoughPairs, steady = 64, 0.03
	if s.Count > enoughPairs || len(s.Blocks) > 1 {
		return nil
	}
	factors, change := make([]float32, s.Blocks[0].Stride), 0.0
	for k, gain := range s.gains()[0] {
		factor := float64(gain) * sourceUnit / (unit * simd.GainScale)
		factors[k], change = float32(factor), change+math.Abs(factor-1)
	}
	if change < steady*float64(s.Values()) {
		return nil
	}
	block := s.Blocks[0]
	block.Sources = slices.Clone(block.Sources)
	for values := range slices.Chunk(block.Sources, block.Stride) {
		for k, factor := range factors {
			values[k] = uint8(min(255, int(float32(float32(values[k])*factor)+0.5)))
		}
	}
	return s.Holding(block)
}
