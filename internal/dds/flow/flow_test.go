package flow

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
)

// waves draws a texture with detail at all scales, as seen through phi.
func waves(size frame.Size, brighter float64, phi func(x, y float64) (float64, float64)) *predict.Picture {
	p, random := predict.NewPicture(size), rand.New(rand.NewPCG(1, 2))
	for range 30 {
		rate, phase := 0.04*math.Pow(20, random.Float64()), 7*random.Float64()
		sin, cos := math.Sincos(7 * random.Float64())
		for i := range p.Pixels {
			x, y := phi(float64(i%size.Width), float64(i/size.Width))
			p.Pixels[i][0] += float32(10 * math.Sin(rate*(cos*x+sin*y)+phase))
		}
	}
	for i, pixel := range p.Pixels {
		grey := pixel[0] + float32(128+brighter)
		p.Pixels[i] = texel.Texel{grey, grey, grey, 1}
	}
	return p
}

func still(x, y float64) (float64, float64) { return x, y }

func TestFindsKnownMotions(t *testing.T) {
	for name, phi := range map[string]func(x, y float64) (float64, float64){
		"none":  still,
		"shift": func(x, y float64) (float64, float64) { return x + 9.3, y - 4.6 },
		"zoom":  func(x, y float64) (float64, float64) { return 80 + 0.94*(x-80), 60 + 0.94*(y-60) },
		"roll":  func(x, y float64) (float64, float64) { return x + 0.05*(y-60), y - 0.05*(x-80) },
	} {
		for _, size := range []frame.Size{{Width: 160, Height: 120}, {Width: 75, Height: 61}} {
			tracker := NewTracker(size)
			tracker.See(waves(size, 0, still))
			tracker.See(waves(size, 10, phi))
			var sum, count float64
			for i, at := range tracker.Map().Texels {
				x, y := phi(float64(i%size.Width), float64(i/size.Width))
				if x >= 0 && y >= 0 && x < float64(size.Width) && y < float64(size.Height) {
					sum, count = sum+math.Hypot(float64(at[0])-x, float64(at[1])-y), count+1
				}
			}
			if !(sum/count < 0.4) {
				t.Errorf("%s at %v: off by %.2f pixels", name, size, sum/count)
			}
		}
	}
}

func TestBlankFramesOfAnySizeDoNotMove(t *testing.T) {
	for _, size := range []frame.Size{{Width: 1, Height: 1}, {Width: 9, Height: 8}, {Width: 7000, Height: 1}, {Width: 25, Height: 27}} {
		tracker, blank := NewTracker(size), predict.PictureOf(frame.New(size, 1), false)
		tracker.See(blank)
		tracker.See(blank)
		for _, cell := range tracker.Flow().Cells {
			if cell[0] != 0 || cell[1] != 0 {
				t.Fatalf("%v: a cell moves by %v", size, cell)
			}
		}
	}
}

func TestResamplingKeepsARampInPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		from := frame.Size{Width: 1 + random.IntN(60), Height: 1 + random.IntN(12)}
		to := frame.Size{Width: 1 + random.IntN(600), Height: 1 + random.IntN(30)}
		src, dst := make([]texel.Texel, from.Pixels()), make([]texel.Texel, to.Pixels())
		for i := range src {
			src[i] = texel.Texel{float32(i % from.Width), float32(i / from.Width), 0, 1}
		}
		NewResampler(from, to).Resample(dst, src)
		source := func(pixel, from, to int) float64 {
			return min(max((float64(pixel)+0.5)*float64(from)/float64(to)-0.5, 0), float64(from-1))
		}
		for i, got := range dst {
			x, y := source(i%to.Width, from.Width, to.Width), source(i/to.Width, from.Height, to.Height)
			if math.Hypot(float64(got[0])-x, float64(got[1])-y) > 1e-4 || got[texel.Certainty] != 1 {
				t.Fatalf("from %v to %v, pixel %d is %v, and should come from (%g, %g)", from, to, i, got, x, y)
			}
		}
	}
}
