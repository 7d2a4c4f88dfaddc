package rangefinder

import (
	"math"
	"math/rand/v2"
	"slices"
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

func TestNoReturnIsAPileAtTheTop(t *testing.T) {
	var room []float32
	for i := range 2000 {
		room = append(room, float32(math.Round(400+200*math.Sin(float64(i)/50))/100))
	}
	open := slices.Concat(room, slices.Repeat([]float32{51.15, 51.06, 51.15}, 5), []float32{50, float32(math.Inf(1))})
	if got := NoReturn(open); got <= 50 || got > 51.06 {
		t.Errorf("the codes start at %v", got)
	}
	for _, walls := range [][]float32{room, slices.Repeat([]float32{3}, 100), nil} {
		if got := NoReturn(walls); !math.IsInf(float64(got), 1) {
			t.Errorf("a wall at %v m was taken for no return", got)
		}
	}
}
