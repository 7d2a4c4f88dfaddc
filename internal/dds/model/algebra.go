package model

import "example.com/diffeolab/internal/numeric/texel"

// Compose returns the map of m's command followed by next's: s ↦ m(next(s)),
// with the product of their certainties. It leaves Error and Residual zero.
func (m *Map) Compose(next *Map) Map {
	both, texels := Identity(m.Size, m.WrapX), make([]texel.Texel, m.Pixels())
	next.Pack(nil).Compose(texels, m.Pack(nil).Texels)
	for i, t := range texels {
		both.X[i], both.Y[i], both.Certainty[i] = t[0], t[1], t[texel.Certainty]
	}
	return both
}

// Invert solves φ(v) = s by iterating v ← s − d(v), which converges wherever the displacement d changes by less than
// a pixel per pixel. A pixel has no certainty if the iteration does not settle there, or ends out of view.
func (m *Map) Invert() Map {
	const (
		iterations = 20  // a slope of one half leaves a millionth of the displacement
		settled    = 0.5 // pixels: a longer last step leaves even the source's pixel in doubt
	)
	n, inverse := m.Pixels(), Identity(m.Size, m.WrapX)
	steps, at, found := make([]texel.Texel, n), make([]texel.Texel, n), make([]texel.Texel, n)
	for i := range steps {
		dx, dy := m.Displacement(i)
		steps[i] = texel.Texel{float32(dx), float32(dy), m.Error[i], m.Certainty[i]}
	}
	for range iterations {
		for i := range at {
			at[i] = texel.Texel{inverse.X[i], inverse.Y[i], 0, 1}
			if m.WrapX {
				at[i][0] = texel.Wrap(at[i][0], m.Width)
			}
		}
		texel.Warp(found, steps, m.Width, at)
		for i, step := range found {
			inverse.X[i], inverse.Y[i] = float32(i%m.Width)-step[0], float32(i/m.Width)-step[1]
		}
	}
	for i, step := range found {
		x, y := float64(inverse.X[i]), float64(inverse.Y[i])
		inverse.Error[i], inverse.Certainty[i] = step[2], min(max(step[texel.Certainty], 0), 1)
		if !m.InView(x, y) || m.Distance(x-float64(at[i][0]), y-float64(at[i][1])) > settled {
			inverse.Certainty[i] = 0
		}
	}
	return inverse
}

// RoundTrip returns |inverse(m(s)) − s| at pixel i. The inverse is read bilinearly, at the nearest point in view.
func (m *Map) RoundTrip(inverse *Map, i int) float64 {
	x, y := inverse.Nearest(float64(m.X[i]), float64(m.Y[i]))
	for _, corner := range inverse.Corners(x, y) {
		dx, dy := inverse.Displacement(corner.Pixel)
		x, y = x+corner.Weight*dx, y+corner.Weight*dy
	}
	return m.Distance(x-float64(i%m.Width), y-float64(i/m.Width))
}

// Folds reports whether the Jacobian at pixel i, taken towards the right and down, has no positive determinant.
func (m *Map) Folds(i int) bool {
	right, below := i+1, i+m.Width
	return right%m.Width != 0 && below < len(m.X) &&
		(m.X[right]-m.X[i])*(m.Y[below]-m.Y[i]) <= (m.Y[right]-m.Y[i])*(m.X[below]-m.X[i])
}
