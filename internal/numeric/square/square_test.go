package square

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestKernelsAgreeWithEachOtherAndTheDefinition(t *testing.T) {
	const pitch = 13
	random := rand.New(rand.NewPCG(1, 2))
	image := func() []float32 {
		pixels := make([]float32, pitch*(Side+2))
		for i := range pixels {
			pixels[i] = 255 * random.Float32()
		}
		return pixels
	}
	for range 100 {
		source, target, shape, fx, fy := image(), image(), image(), random.Float32(), random.Float32()
		got := Compare(source, target, shape, pitch, fx, fy)
		if plain := comparePlain(source, target, shape, pitch, fx, fy); got != plain {
			t.Fatalf("the kernel gives %v, and its twin %v", got, plain)
		}
		var want Sums
		for k := range Side * Side {
			i := k/Side*pitch + k%Side
			r := (1-fy)*((1-fx)*source[i]+fx*source[i+1]) + fy*((1-fx)*source[i+pitch]+fx*source[i+pitch+1]) - target[i]
			want = want.plus(Sums{r, r * r, r * (shape[i+pitch+1] - shape[i+pitch-1]), r * (shape[i+2*pitch] - shape[i])})
		}
		for _, difference := range []float32{got.R - want.R, got.RR - want.RR, got.RX - want.RX, got.RY - want.RY} {
			if math.Abs(float64(difference)) > 1 {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	}
}
