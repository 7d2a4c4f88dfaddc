package rigid

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/diffeolab/internal/format/rangefinder"
	"example.com/diffeolab/internal/frame"
)

func gridFor(fan rangefinder.Fan, size frame.Size) rangefinder.Grid {
	sensor := fan.Images().Sensor
	sensor.Near, sensor.Far = 0.25, 9
	return rangefinder.Grid{Sensor: sensor, Size: size}
}

func TestATurnShiftsTheColumns(t *testing.T) {
	// After a turn to the left, what is straight ahead was to the left before.
	g := gridFor(rangefinder.Fan{Step: rangefinder.Radians(1), Beams: 360}, frame.Size{Width: 180, Height: 8})
	m := Map(g, rangefinder.Pose{Heading: rangefinder.Radians(7)}, true)
	for i := range m.X {
		if dx, dy := m.Displacement(i); math.Hypot(dx-3.5, dy) > 1e-4 || m.Certainty[i] != 1 {
			t.Fatalf("pixel %d moves by %v, %v", i, dx, dy)
		}
	}
}

func TestFitFindsTheMotionAmongWrongPixels(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, fan := range []rangefinder.Fan{{First: -math.Pi / 2, Step: rangefinder.Radians(1), Beams: 180}, {Step: rangefinder.Radians(1), Beams: 360}} {
		g := gridFor(fan, frame.Size{Width: 60, Height: 24})
		want := rangefinder.Pose{Point: rangefinder.Point{X: 0.15 * random.NormFloat64(), Y: 0.03}, Heading: 0.2 * random.NormFloat64()}
		m := Map(g, want, fan.FullCircle())
		for range len(m.X) / 3 {
			i := random.IntN(len(m.X))
			m.X[i], m.Y[i] = 60*random.Float32(), 24*random.Float32()
		}
		if got, misfit := Fit(g, &m); !(math.Hypot(got.X-want.X, got.Y-want.Y) < 1e-3 && math.Abs(got.Heading-want.Heading) < 1e-3 && misfit < 0.05) {
			t.Errorf("got %+v with misfit %v, want %+v", got, misfit, want)
		}
	}
}
