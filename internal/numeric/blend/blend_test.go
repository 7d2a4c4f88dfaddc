package blend

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/diffeolab/internal/numeric/texel"
)

func TestKernelsEqualTheirTwins(t *testing.T) {
	if !accelerated {
		t.Skip("no AVX2")
	}
	defer func() { accelerated = true }()
	random := rand.New(rand.NewPCG(1, 2))
	var palette Palette
	for i := range Shades * Layers {
		palette[i/Layers][i%Layers] = random.Float32() - 0.4
	}
	for range 50 {
		width, height := 1+random.IntN(20), 1+random.IntN(10)
		image := func(scale float32) []texel.Texel {
			pixels := make([]texel.Texel, width*height)
			for i := range 4 * len(pixels) {
				pixels[i/4][i%4] = scale * random.Float32()
			}
			return pixels
		}
		var layers [Layers][]texel.Texel
		for j := range layers {
			layers[j] = image(255)
		}
		keys := image(1)
		run := func(assembly bool) []texel.Texel {
			accelerated = assembly
			mixed, smooth := image(0), image(0)
			palette.Weigh(mixed, &layers, keys)
			Smooth(smooth, mixed, image(0), width, 0.2)
			Two(mixed, mixed, layers[0], 0.3)
			return append(mixed, smooth...)
		}
		if !slices.Equal(run(true), run(false)) {
			t.Fatalf("%dx%d differs with assembly", width, height)
		}
	}
}

func TestWeighTakesTheKeysRowAndClips(t *testing.T) {
	var palette Palette
	palette[0][1], palette[Shades/2][0], palette[Shades/2][Layers-1] = 1, 2, -1
	var layers [Layers][]texel.Texel
	for j := range layers {
		layers[j] = slices.Repeat([]texel.Texel{{float32(j), 200 - 10*float32(j), 10 + float32(j)}}, 2)
	}
	got := make([]texel.Texel, 2)
	palette.Weigh(got, &layers, []texel.Texel{{Key: 0}, {Key: 0.5}})
	if want := []texel.Texel{{1, 190, 11}, {0, 255, 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
