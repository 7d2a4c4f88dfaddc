package simcamera

import (
	"math"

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

// pixel is the inverse of ray.
func (l lens) pixel(x, y float64) (px, py float64) {
	x, y = x/l.scale, y/l.scale
	// Newton's method on s + c·s³ = 1, which is convex, falls to the root from s = 1.
	c, s := l.k*(x*x+y*y), 1.0
	for change := 1.0; change > 1e-7; s -= change {
		change = (s + c*s*s*s - 1) / (1 + 3*c*s*s)
	}
	return l.centreX + x*s*l.halfWidth, l.centreY + y*s*l.halfWidth
}

// pixelsPerRadian is the resolution at the image's centre.
func (l lens) pixelsPerRadian() float64 { return l.halfWidth / l.scale }
