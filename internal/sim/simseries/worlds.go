package simseries

import (
	"math"
	"math/rand/v2"

	"example.com/diffeolab/internal/frame"
)

type world struct {
	box     []float64 // the hidden point stays between 0 and these
	speed   float64   // standard deviation of a step along one axis
	noise   float64   // standard deviation of a reading
	endless bool      // the box has no walls: its axis is an angle
	observe func(*Series)
}

var worlds = map[string]world{
	"roll":   {box: []float64{89, 21}, speed: 1.5, noise: 0.05, observe: observeRoll},
	"even":   {box: []float64{1, 1}, speed: 0.03, noise: 0.01, observe: observeEvenTable},
	"uneven": {box: []float64{1, 1}, speed: 0.03, noise: 0.01, observe: observeUnevenTable},
	"arm":    {box: []float64{2, 2}, speed: 0.06, noise: 0.02, observe: observeArm},
	"loop":   {box: []float64{2 * math.Pi}, speed: 0.12, noise: 0.02, endless: true, observe: observeLoop},
}

// observeRoll winds the first axis into a spiral, nearly by arc length.
func observeRoll(s *Series) {
	s.Readings = s.mapRows(3, func(y, x []float64) {
		t := math.Sqrt(1.5*math.Pi*1.5*math.Pi + 2*x[0])
		y[0], y[1], y[2] = t*math.Cos(t), x[1], t*math.Sin(t)
	})
}

func antennas(o Options, random *rand.Rand) [][2]float64 {
	if o.World != "even" && o.World != "uneven" {
		return nil
	}
	if o.Antennas == 0 {
		return [][2]float64{{.1, .1}, {.5, .05}, {.9, .15}, {.3, .35}, {.7, .4}, {.05, .6}, {.95, .65}, {.5, .7}, {.2, .95}, {.8, .9}}
	}
	// Each is the best of a few draws, so that they cover the table as a builder's would.
	placed := make([][2]float64, o.Antennas)
	for i := range placed {
		best := -1.0
		for range 10 {
			p, room := [2]float64{random.Float64(), random.Float64()}, math.Inf(1)
			for _, q := range placed[:i] {
				room = min(room, math.Hypot(p[0]-q[0], p[1]-q[1]))
			}
			if room > best {
				placed[i], best = p, room
			}
		}
	}
	return placed
}

// dipole is the field along a coil's axis, at the given height above the table.
func dipole(x []float64, antenna [2]float64, height float64) float64 {
	dx, dy := x[0]-antenna[0], x[1]-antenna[1]
	p := (dx*dx + dy*dy) / (height * height)
	return (1 - p/2) / math.Pow(1+p, 2.5)
}

func observeEvenTable(s *Series) {
	s.Readings = s.mapRows(len(s.Antennas), func(y, x []float64) {
		for i, antenna := range s.Antennas {
			y[i] = math.Tanh(2 * dipole(x, antenna, 0.35))
		}
	})
}

// observeUnevenTable tilts the table, so that the left antennas are eight times as strong as the right.
func observeUnevenTable(s *Series) {
	s.Readings = s.mapRows(len(s.Antennas), func(y, x []float64) {
		for i, antenna := range s.Antennas {
			height := 0.25 * (1 + antenna[0])
			gain := 0.5 / height
			y[i] = gain * gain * gain * dipole(x, antenna, height)
		}
	})
}

// Shoulder is the pixel about which the arm turns.
var Shoulder = [2]float64{20, 4}

// ArmJoints returns the pixel x and y of the elbow and of the hand at a hidden position.
func ArmJoints(x []float64) [4]float64 {
	upper, fore := x[0]+0.5, x[0]+x[1]-0.5
	elbowX, elbowY := Shoulder[0]+12*math.Cos(upper), Shoulder[1]+12*math.Sin(upper)
	return [4]float64{elbowX, elbowY, elbowX + 10*math.Cos(fore), elbowY + 10*math.Sin(fore)}
}

func observeArm(s *Series) {
	s.Size = frame.Size{Width: 40, Height: 32}
	s.Joints = s.mapRows(4, func(out, x []float64) { *(*[4]float64)(out) = ArmJoints(x) })
	s.Readings = s.mapRows(s.Size.Pixels(), func(y, x []float64) {
		joints := ArmJoints(x)
		elbow, hand := [2]float64(joints[:2]), [2]float64(joints[2:])
		for i := range y {
			p := [2]float64{float64(i % s.Size.Width), float64(i / s.Size.Width)}
			y[i] = math.Exp(-min(squaredDistanceToSegment(p, Shoulder, elbow), squaredDistanceToSegment(p, elbow, hand)) / 4.5)
		}
	})
}

func squaredDistanceToSegment(p, a, b [2]float64) float64 {
	px, py, bx, by := p[0]-a[0], p[1]-a[1], b[0]-a[0], b[1]-a[1]
	t := min(max((px*bx+py*by)/(bx*bx+by*by), 0), 1)
	return (px-t*bx)*(px-t*bx) + (py-t*by)*(py-t*by)
}

// observeLoop is a one-row camera with a quarter-turn view of a striped room.
func observeLoop(s *Series) {
	s.Size = frame.Size{Width: 32, Height: 1}
	s.Readings = s.mapRows(s.Size.Width, func(y, x []float64) {
		for i := range y {
			a := x[0] + float64(i)/float64(len(y))*math.Pi/2
			y[i] = 0.5 + 0.15*math.Sin(a) + 0.12*math.Sin(3*a+1) + 0.12*math.Sin(4*a+4) + 0.08*math.Sin(7*a+2)
		}
	})
	s.Truth = s.mapRows(2, func(out, x []float64) { out[1], out[0] = math.Sincos(x[0]) })
}
