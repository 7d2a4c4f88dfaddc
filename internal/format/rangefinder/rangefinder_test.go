package rangefinder

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/diffeolab/internal/frame"
)

func gridFor(fan Fan, size frame.Size) Grid {
	sensor := fan.Images().Sensor
	sensor.Near, sensor.Far = 0.25, 9
	return Grid{sensor, size}
}

func TestDrawEqualsItsDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, fan := range []Fan{{-math.Pi / 2, math.Pi / 40, 40}, {math.Pi, -math.Pi / 20, 40}} {
		ranges := make([]float32, fan.Beams)
		for i := range ranges {
			ranges[i] = float32(1+random.IntN(30)) / 4
		}
		ranges[3], ranges[17] = float32(math.NaN()), float32(math.Inf(1))
		g := gridFor(fan, frame.Size{Width: 40, Height: 30})
		for i, got := range g.Draw(fan, ranges).Pix {
			beam := i % 40
			if fan.Step < 0 {
				beam = 39 - beam
			}
			direction, distance := fan.First+float64(beam)*fan.Step, 9*math.Pow(0.25/9, (float64(i/40)+0.5)/30)
			nearest := math.Inf(1)
			for j, r := range ranges {
				r := float64(r)
				if d := math.Sqrt(math.Abs(r*r + distance*distance - 2*r*distance*math.Cos(fan.First+float64(j)*fan.Step-direction))); d < nearest {
					nearest = d
				}
			}
			want := 1 + 254/math.Hypot(1, nearest/(3*1.5*math.Log(36)/30))
			if beam == 3 || beam == 17 {
				want = 0
			}
			if math.Abs(float64(got)-want) > 0.501 {
				t.Fatalf("%+v: pixel %d is %d, want %.2f", fan, i, got, want)
			}
		}
	}
}

func TestFullCircle(t *testing.T) {
	degree := Radians(1)
	for fan, want := range map[Fan]bool{{0, degree, 360}: true, {-math.Pi, degree, 361}: true, {0, -degree, 359}: true, {0, degree, 270}: false} {
		if fan.Images().WrapX != want {
			t.Errorf("%+v: want %v", fan, want)
		}
	}
}

func TestATurnShiftsTheColumns(t *testing.T) {
	// After a turn to the left, what is straight ahead was to the left before.
	m := gridFor(Fan{0, Radians(1), 360}, frame.Size{Width: 180, Height: 8}).Map(Pose{Heading: Radians(7)}, true)
	for i := range m.X {
		if dx, dy := m.Displacement(i); math.Hypot(dx-3.5, dy) > 1e-4 || m.Certainty[i] != 1 {
			t.Fatalf("pixel %d moves by %v, %v", i, dx, dy)
		}
	}
}

func TestFitFindsTheMotionAmongWrongPixels(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, fan := range []Fan{{-math.Pi / 2, Radians(1), 180}, {0, Radians(1), 360}} {
		g := gridFor(fan, frame.Size{Width: 60, Height: 24})
		want := Pose{Point{0.15 * random.NormFloat64(), 0.03}, 0.2 * random.NormFloat64()}
		m := g.Map(want, fan.FullCircle())
		for range len(m.X) / 3 {
			i := random.IntN(len(m.X))
			m.X[i], m.Y[i] = 60*random.Float32(), 24*random.Float32()
		}
		if got, misfit := g.Fit(&m); !(math.Hypot(got.X-want.X, got.Y-want.Y) < 1e-3 && math.Abs(got.Heading-want.Heading) < 1e-3 && misfit < 0.05) {
			t.Errorf("got %+v with misfit %v, want %+v", got, misfit, want)
		}
	}
}
