package simcamera

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"

	"example.com/diffeolab/internal/frame"
)

// A lens has barrel distortion: a pixel at radius r, in half-widths from the image's centre, sees what a pinhole
// would see at scale·r·(1 + k·r²).
type lens struct {
	centreX, centreY, halfWidth float64
	k, scale                    float64
}

func newLens(size frame.Size, fieldOfView, k float64) lens {
	w, h := float64(size.Width), float64(size.Height)
	return lens{(w - 1) / 2, (h - 1) / 2, w / 2, k, math.Tan(fieldOfView*degree/2) / (1 + k)}
}

// ray returns where the ray of a pixel crosses the plane z = 1.
func (l lens) ray(px, py float64) (x, y float64) {
	x, y = (px-l.centreX)/l.halfWidth, (py-l.centreY)/l.halfWidth
	s := l.scale * (1 + l.k*(x*x+y*y))
	return x * s, y * s
}

// toPixels is the inverse of ray, in place. The points take each step together, since one alone would wait on each result.
func (l lens) toPixels(points []r2.Vec) {
	const together = 32
	for some := range slices.Chunk(points, together) {
		// Newton's method on s + c·s³ = 1, which is convex, falls to the root from s = 1.
		var c, s [together]float64
		for i, p := range some {
			c[i], s[i] = l.k/(l.scale*l.scale)*r2.Norm2(p), 1
		}
		for moving := true; moving; {
			moving = false
			for i := range some {
				bend := c[i] * s[i] * s[i]
				change := (s[i] + bend*s[i] - 1) / (1 + 3*bend)
				s[i] -= change
				if change > 1e-7 {
					moving = true
				}
			}
		}
		for i, p := range some {
			some[i] = r2.Add(r2.Vec{X: l.centreX, Y: l.centreY}, r2.Scale(s[i]*(l.halfWidth/l.scale), p))
		}
	}
}

// pixelsPerRadian is the resolution at the image's centre.
func (l lens) pixelsPerRadian() float64 { return l.halfWidth / l.scale }
