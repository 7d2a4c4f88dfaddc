package simcamera

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

const (
	degree = math.Pi / 180
	// sceneRadius is the distance in metres from the robot's foot to the sphere that a panorama is painted on.
	sceneRadius = 3.0
)

// The axes of the world and of a level camera. Positive turns about them are tilt up, pan right and roll right.
var right, down, forward = r3.Vec{X: 1}, r3.Vec{Y: 1}, r3.Vec{Z: 1}

// A pose places a camera in the world.
type pose struct {
	position r3.Vec
	rotation quat.Number
	zoom     float64
}

var origin = pose{rotation: quat.Number{Real: 1}, zoom: 1}

// turned rotates p about one of its own axes.
func (p pose) turned(axis r3.Vec, degrees float64) pose {
	p.rotation = quat.Mul(p.rotation, quat.Number(r3.NewRotation(degrees*degree, axis)))
	return p
}

// moved shifts p along one of its own axes.
func (p pose) moved(axis r3.Vec, metres float64) pose {
	p.position = r3.Add(p.position, r3.Scale(metres, r3.Rotation(p.rotation).Rotate(axis)))
	return p
}

func (p pose) zoomed(percent float64) pose {
	p.zoom *= math.Exp(percent / 100)
	return p
}

// A view is a pose with its axes worked out, ready to cast and project rays.
type view struct {
	position, right, down, forward r3.Vec
	zoom                           float64
}

func (p pose) view() view {
	r := r3.Rotation(p.rotation)
	return view{p.position, r.Rotate(right), r.Rotate(down), r.Rotate(forward), p.zoom}
}

// cast returns the point of the scene that a pinhole at v sees at (x, y) on its plane z = 1.
func (v *view) cast(x, y float64) r3.Vec {
	d := r3.Add(r3.Add(r3.Scale(x, v.right), r3.Scale(y, v.down)), r3.Scale(v.zoom, v.forward))
	a, b, c := r3.Dot(d, d), r3.Dot(d, v.position), r3.Dot(v.position, v.position)-sceneRadius*sceneRadius
	return r3.Add(v.position, r3.Scale((math.Sqrt(b*b-a*c)-b)/a, d))
}

// project is the inverse of cast; ok is false for a point behind the camera.
func (v *view) project(point r3.Vec) (x, y float64, ok bool) {
	d := r3.Sub(point, v.position)
	depth := r3.Dot(d, v.forward)
	scale := v.zoom / depth
	return r3.Dot(d, v.right) * scale, r3.Dot(d, v.down) * scale, depth > 1e-6*v.zoom
}
