package pooled

import (
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/numeric/stats"
)

const (
	// Steps on a quarter of the pixels continue until one moves the map by less
	// than settled pixels. A last step then uses every pixel.
	settled = 0.03
	// Where the motion varies between pairs the steps never settle. Certainty shows that, so it is no error.
	maxSteps = 6
)

// refine takes Gauss-Newton steps on every layer.
func (s *scene) refine(ctx context.Context) error {
	var gains [][]int16
	var last []measurement
	changes, stiffness := make([][]vector, len(s.layers)), slices.Repeat([]float64{1}, len(s.layers))
	for step, moved := 0, math.Inf(1); ; step++ {
		final := moved < settled || step == maxSteps
		if step == 0 || final {
			gains = s.gains()
		}
		now, err := s.measure(ctx, gains, last, final)
		if err != nil {
			return err
		}
		moved = 0
		for l, layer := range s.layers {
			if step > 1 && !final {
				stiffness[l] = secant(last[l], now[l], changes[l])
			}
			changes[l] = slices.Clone(layer.values)
			layer.fit(now[l].weighted(stiffness[l]))
			for i, before := range changes[l] {
				changes[l][i] = layer.values[i].minus(before)
			}
			moved = max(moved, now[l].meanLength(changes[l]))
		}
		if final {
			return nil
		}
		last = now
	}
}

// secant returns the share of the expected fall in pull that the last change
// brought. It is below 1 where noise, or motion that varies from pair to pair,
// adds to the gradient's energy but not to the cost's curvature.
func secant(before, after measurement, change []vector) float64 {
	var fall, expected float64
	for i, d := range change {
		if before.pixels[i] == after.pixels[i] {
			fall += d.dot(before.cells[i].pull.minus(after.cells[i].pull))
			expected += d.dot(after.cells[i].information.apply(d))
		}
	}
	if !(expected > 0) {
		return 1
	}
	return min(max(fall/expected, 0.2), 1)
}

// weighted returns the evidence with less weight on cells whose residuals, or
// whose pull, are far above the usual.
func (m measurement) weighted(stiffness float64) []evidence {
	const outlying = 12 // times the median surprise halves a cell's weight
	cells, surprise := slices.Clone(m.cells), make([]float64, len(m.cells))
	for i := range cells {
		cells[i].information = cells[i].information.times(stiffness)
		surprise[i] = cells[i].pull.dot(cells[i].information.solve(cells[i].pull, 1)) / (m.variance[i] + leastVariance)
	}
	// Residuals that are noise call for weights of 1/variance. Where they come from
	// motion that varies, which lowers the stiffness, even weights predict better.
	evenness := leastVariance + 16*(1-stiffness)*(1-stiffness)*m.median(m.variance)
	usualSurprise := m.median(surprise) + 1e-12
	for i, cell := range cells {
		cells[i] = evidence{}
		cells[i].add(&cell, 1/((evenness+m.variance[i])*(1+surprise[i]/(outlying*usualSurprise))))
	}
	return cells
}

// median returns the median of the cells' values, over the cells that were measured.
func (m measurement) median(values []float64) float64 {
	measured := []float64{0}
	for i, value := range values {
		if m.pixels[i] > 0 {
			measured = append(measured, value)
		}
	}
	return stats.Median(measured)
}

// meanLength returns the mean length of a change over the pixels that were measured.
func (m measurement) meanLength(change []vector) float64 {
	var sum, count float64
	for i, d := range change {
		sum, count = sum+m.pixels[i]*math.Sqrt(d.dot(d)), count+m.pixels[i]
	}
	return sum / max(count, 1)
}
