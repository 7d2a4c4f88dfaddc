// Package certainty estimates γ, how far each pixel of a learned map can be trusted.
package certainty

import (
	"slices"

	"example.com/diffeolab/internal/dds/model"
)

// FromResidual sets both directions' certainty from their residuals (Section
// V-B), scaled so that the least is sure and the greatest unknown.
func FromResidual(m *model.Motion) {
	for _, direction := range model.Directions {
		phi := m.Map(direction)
		copy(phi.Error, phi.Residual)
		invert(phi, slices.Min(phi.Error))
	}
}

// FromConsistency sets both directions' certainty from the distance between s
// and φ⁻¹(φ(s)) (eq. 8), scaled so that the greatest is unknown. If normalised,
// the distance is first divided by that of φ(s) from s, or one pixel if that is more (eq. 9).
func FromConsistency(m *model.Motion, normalised bool) {
	eachDirection(m, func(phi, inverse *model.Map) {
		for i := range phi.Error {
			e := roundTrip(phi, inverse, i)
			if normalised {
				e /= max(1, phi.Distance(phi.Displacement(i)))
			}
			phi.Error[i] = float32(e)
		}
		invert(phi, 0)
	})
}

func eachDirection(m *model.Motion, do func(phi, inverse *model.Map)) {
	do(&m.Forward, &m.Inverse)
	do(&m.Inverse, &m.Forward)
}

// invert turns errors from least to the greatest into certainties from 1 to 0.
func invert(phi *model.Map, least float32) {
	span := slices.Max(phi.Error) - least
	for i, e := range phi.Error {
		phi.Certainty[i] = 1
		if span > 0 {
			phi.Certainty[i] -= (e - least) / span
		}
	}
}

// roundTrip returns |inverse(phi(s)) − s| at pixel i. The inverse is read
// bilinearly, at the nearest point in view.
func roundTrip(phi, inverse *model.Map, i int) float64 {
	x, y := inverse.Nearest(float64(phi.X[i]), float64(phi.Y[i]))
	backX, backY := x, y
	for _, corner := range inverse.Corners(x, y) {
		dx, dy := inverse.Displacement(corner.Pixel)
		backX, backY = backX+corner.Weight*dx, backY+corner.Weight*dy
	}
	return phi.Distance(backX-float64(i%phi.Width), backY-float64(i/phi.Width))
}

// FromMedianShift stands in for the truth as the paper's authors did: a pixel
// is sure if the map's median displacement would keep it in view.
func FromMedianShift(m *model.Motion) {
	for _, direction := range model.Directions {
		phi := m.Map(direction)
		across, down := make([]float64, len(phi.X)), make([]float64, len(phi.X))
		for i := range across {
			across[i], down[i] = phi.Displacement(i)
		}
		slices.Sort(across)
		slices.Sort(down)
		for i := range across {
			phi.Certainty[i], phi.Error[i] = 0, 0
			if phi.InView(float64(i%phi.Width)+across[len(across)/2], float64(i/phi.Width)+down[len(down)/2]) {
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
