// Package certainty estimates γ, how far each pixel of a learned map can be trusted.
package certainty

import (
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/numeric/stats"
)

// FromResidual sets both directions' certainty from their residuals (Section
// V-B), scaled so that the least is sure and the greatest unknown.
func FromResidual(m *model.Motion) {
	for phi := range m.BothWays {
		copy(phi.Error, phi.Residual)
		scaleErrors(phi, slices.Min(phi.Error))
	}
}

// FromConsistency sets both directions' certainty from the distance between s
// and φ⁻¹(φ(s)) (eq. 8), scaled so that the greatest is unknown. If normalised,
// the distance is first divided by that of φ(s) from s, or one pixel if that is more (eq. 9).
func FromConsistency(m *model.Motion, normalised bool) {
	for phi, inverse := range m.BothWays {
		for i := range phi.Error {
			e := phi.RoundTrip(inverse, i)
			if normalised {
				e /= max(1, phi.Distance(phi.Displacement(i)))
			}
			phi.Error[i] = float32(e)
		}
		scaleErrors(phi, 0)
	}
}

// scaleErrors turns errors from least to the greatest into certainties from 1 to 0.
func scaleErrors(phi *model.Map, least float32) {
	span := slices.Max(phi.Error) - least
	for i, e := range phi.Error {
		phi.Certainty[i] = 1
		if span > 0 {
			phi.Certainty[i] -= (e - least) / span
		}
	}
}

// FromMedianShift stands in for the truth as the paper's authors did: a pixel
// is sure if the map's median displacement would keep it in view.
func FromMedianShift(m *model.Motion) {
	for phi := range m.BothWays {
		across, down := make([]float64, len(phi.X)), make([]float64, len(phi.X))
		for i := range across {
			across[i], down[i] = phi.Displacement(i)
		}
		dx, dy := stats.Median(across), stats.Median(down)
		for i := range across {
			phi.Certainty[i], phi.Error[i] = 0, 0
			if phi.InView(float64(i%phi.Width)+dx, float64(i/phi.Width)+dy) {
				phi.Certainty[i] = 1
			}
		}
	}
}

// FromTruth copies the certainty of the true motion, and sets each error to the distance from it.
func FromTruth(m, truth *model.Motion) {
	for _, direction := range model.Directions {
		phi, exact := m.Map(direction), truth.Map(direction)
		copy(phi.Certainty, exact.Certainty)
		for i := range phi.Error {
			phi.Error[i] = float32(phi.Apart(exact, i))
		}
	}
}
