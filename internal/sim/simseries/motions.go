package simseries

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"example.com/diffeolab/internal/numeric/linalg"
)

// A motion fills in the series' Truth.
var motions = map[string]func(*Series, world, *rand.Rand){
	"":            wander,
	"wander":      wander,
	"waypoints":   visitWaypoints,
	"lissajous":   lissajous,
	"independent": drawIndependently,
	"commands":    followCommands,
}

// blur, in steps, rounds off the corners of a path.
const blur = 1.5

func (w world) anywhere(random *rand.Rand) []float64 {
	x := make([]float64, len(w.box))
	for a, side := range w.box {
		x[a] = side * random.Float64()
	}
	return x
}

// wander integrates a velocity that forgets itself in ten steps, and bounces off the walls.
func wander(s *Series, w world, random *rand.Rand) {
	x, velocity := w.anywhere(random), make([]float64, len(w.box))
	for t := range s.Truth.RawMatrix().Rows {
		for a, side := range w.box {
			velocity[a] = 0.9*velocity[a] + math.Sqrt(0.19)*w.speed*random.NormFloat64()
			x[a] += velocity[a]
			s.Truth.Set(t, a, x[a])
			if !w.endless {
				s.Truth.Set(t, a, math.Abs(math.Remainder(x[a], 2*side)))
			}
		}
	}
	s.Truth = linalg.Smooth(s.Truth, nil, blur)
}

// visitWaypoints goes straight from one random target to the next, easing in and out as a hand does.
func visitWaypoints(s *Series, w world, random *rand.Rand) {
	n, from := s.Truth.RawMatrix().Rows, w.anywhere(random)
	for t := 0; t < n; {
		to := w.anywhere(random)
		steps := 4 + math.Round(floats.Distance(from, to, 2)/w.speed/(1+random.Float64()))
		for i := 0.0; i < steps && t < n; i, t = i+1, t+1 {
			share := (1 - math.Cos(math.Pi*i/steps)) / 2
			for a := range from {
				s.Truth.Set(t, a, from[a]+share*(to[a]-from[a]))
			}
		}
		from = to
	}
	s.Truth = linalg.Smooth(s.Truth, nil, blur)
}

// lissajous swings each axis from wall to wall, at rates whose ratio is irrational.
func lissajous(s *Series, w world, random *rand.Rand) {
	for a, side := range w.box {
		phase := 2 * math.Pi * random.Float64()
		rate := 2.5 * w.speed / side * math.Pow(math.Phi, float64(a)/2)
		for t := range s.Truth.RawMatrix().Rows {
			s.Truth.Set(t, a, side*(1+math.Sin(phase+rate*float64(t)))/2)
		}
	}
}

// drawIndependently samples a Gaussian that fits the box with three deviations to spare.
func drawIndependently(s *Series, w world, random *rand.Rand) {
	s.Truth.Apply(func(_, a int, _ float64) float64 {
		for {
			if z := random.NormFloat64(); math.Abs(z) < 3 {
				return w.box[a] * (0.5 + z/6)
			}
		}
	}, s.Truth)
}

// followCommands repeats a command about four times before it draws another,
// and never walks into a wall. Steps vary by 5%; the arm's are 0.1 radian.
func followCommands(s *Series, w world, random *rand.Rand) {
	x, step := w.anywhere(random), min(w.speed/0.6, floats.Min(w.box)/3)
	s.Commands = make([]string, s.Truth.RawMatrix().Rows)
	command := random.IntN(2 * len(x))
	for t := range s.Commands {
		s.Truth.SetRow(t, x)
		for redraw := random.IntN(4) == 0; ; redraw = true {
			if redraw {
				command = random.IntN(2 * len(x))
			}
			axis := command / 2
			next := x[axis] + float64(1-command%2*2)*step*(1+0.05*random.NormFloat64())
			if w.endless || next >= 0 && next <= w.box[axis] {
				x[axis], s.Commands[t] = next, fmt.Sprintf("x%d%c", axis+1, "+-"[command%2])
				break
			}
		}
	}
}
