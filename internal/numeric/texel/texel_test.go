package texel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKernelsEqualTheirTwins(t *testing.T) {
	if !accelerated {
		t.Skip("no AVX2")
	}
	defer func() { accelerated = true }()
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		width, height := 1+random.IntN(50), 1+random.IntN(30)
		observed, at := make([]Reading, width*height), make([]Texel, width*height)
		for i := range at {
			observed[i] = Reading{uint8(random.Uint32()), uint8(random.Uint32()), uint8(random.Uint32()), uint8(random.IntN(2))}
			at[i] = Texel{random.Float32()*float32(width+4) - 2, random.Float32()*float32(height+4) - 2, random.Float32(), random.Float32()}
		}
		at[0][0], at[0][1], at[len(at)/2][1] = float32(math.NaN()), 1e30, -1e30
		run := func(assembly bool) ([]Texel, Sums) {
			accelerated = assembly
			src, dst := make([]Texel, len(at)), make([]Texel, len(at))
			Widen(src, observed)
			Warp(dst, src, width, at)
			return dst, Compare(dst, observed, at)
		}
		fast, fastSums := run(true)
		plain, plainSums := run(false)
		if !slices.Equal(fast, plain) || fastSums != plainSums {
			t.Fatalf("%dx%d: sums %+v with assembly and %+v without", width, height, fastSums, plainSums)
		}
	}
}

func TestWarpIsExactOnAPlaneAndReplicatesBorders(t *testing.T) {
	var src []Texel
	for i := range 12 {
		src = append(src, Texel{float32(i % 4), float32(i / 4), float32(i), 0.5})
	}
	dst := make([]Texel, 3)
	Warp(dst, src, 4, []Texel{{1.25, 0.5, 0, 1}, {9, -3, 0, 0.5}, {3, 2, 0, 0}})
	if want := []Texel{{1.25, 0.5, 3.25, 0.5}, {3, 0, 3, 0.25}, {3, 2, 11, 0}}; !slices.Equal(dst, want) {
		t.Errorf("got %v, want %v", dst, want)
	}
}
