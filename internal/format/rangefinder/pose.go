package rangefinder

import "math"

// Pose is a place and a heading, in metres and radians. It also serves as a
// motion: the later pose as the earlier one sees it, with X forward, Y to the
// left and Heading the counter-clockwise turn.
type Pose struct {
	Point
	Heading float64
}

// Apply turns a point as the sensor sees it into the frame that p is given in.
func (p Pose) Apply(q Point) Point {
	sin, cos := math.Sincos(p.Heading)
	return Point{p.X + cos*q.X - sin*q.Y, p.Y + sin*q.X + cos*q.Y}
}

// Then returns the pose after a motion.
func (p Pose) Then(motion Pose) Pose {
	return Pose{p.Apply(motion.Point), math.Remainder(p.Heading+motion.Heading, 2*math.Pi)}
}

// Inverse returns the motion that undoes p.
func (p Pose) Inverse() Pose {
	return Pose{Pose{Heading: -p.Heading}.Apply(Point{-p.X, -p.Y}), -p.Heading}
}

// To returns the motion that leads from p to next.
func (p Pose) To(next Pose) Pose { return p.Inverse().Then(next) }

// Degrees converts from radians.
func Degrees(radians float64) float64 { return radians * 180 / math.Pi }

// Radians converts from degrees.
func Radians(degrees float64) float64 { return degrees * math.Pi / 180 }
