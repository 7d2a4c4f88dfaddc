package simseries

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func simulate(t *testing.T, o Options) *Series {
	t.Helper()
	s, err := Simulate(o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEveryMotionCoversTheBoxAndStaysInIt(t *testing.T) {
	for motion := range motions {
		s := simulate(t, Options{World: "roll", Motion: motion, Samples: 3000, Seed: 1})
		for a, side := range []float64{89, 21} {
			if x := mat.Col(nil, a, s.Truth); floats.Min(x) < 0 || floats.Max(x) > side || floats.Max(x)-floats.Min(x) < 0.8*side {
				t.Errorf("%q: axis %d runs from %g to %g", motion, a, floats.Min(x), floats.Max(x))
			}
		}
	}
}

func TestNoiseIsAllThatNoiseChanges(t *testing.T) {
	for world, want := range map[string]float64{"roll": 0.5, "even": 0.1, "uneven": 0.1, "arm": 0.2, "loop": 0.2} {
		clean := simulate(t, Options{World: world, Samples: 300, Noise: new(0.0)})
		noisy := simulate(t, Options{World: world, Samples: 300, Noise: new(10.0)})
		a, b := clean.Readings.RawMatrix().Data, noisy.Readings.RawMatrix().Data
		if got := floats.Distance(a, b, 2) / math.Sqrt(float64(len(a))); math.Abs(got/want-1) > 0.1 || !mat.Equal(clean.Truth, noisy.Truth) {
			t.Errorf("%s: noise %g, want %g", world, got, want)
		}
	}
}

func TestCommandsMoveTheArmWhoseJointsAreLit(t *testing.T) {
	s := simulate(t, Options{World: "arm", Motion: "commands", Samples: 100, Noise: new(0.0)})
	steps := map[string][]float64{"x1+": {0.1, 0}, "x1-": {-0.1, 0}, "x2+": {0, 0.1}, "x2-": {0, -0.1}}
	for i := range 99 {
		if moved := floats.SubTo(make([]float64, 2), s.Truth.RawRowView(i+1), s.Truth.RawRowView(i)); floats.Distance(moved, steps[s.Commands[i]], 2) > 0.025 {
			t.Fatalf("%s moved by %v", s.Commands[i], moved)
		}
		x, y := int(math.Round(s.Joints.At(i, 0))), int(math.Round(s.Joints.At(i, 1)))
		if s.Readings.At(i, y*s.Size.Width+x) < 220.0/255 {
			t.Fatalf("frame %d is dark at the elbow", i)
		}
	}
}
