package score

import (
	"math"
	"testing"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
)

// A Gaussian blur turns a step into the error function.
func TestBlurOfAnEdge(t *testing.T) {
	size := frame.Size{Width: 130, Height: 99}
	image, b := make([]texel.Texel, size.Pixels()), newBlurrer(size)
	for i := range image {
		image[i] = texel.Texel{float32(min(i%size.Width/61, 1)), float32(min(i/size.Width/50, 1))}
	}
	for sigma := 1.0; sigma < 12; sigma *= math.Sqrt2 {
		var across, down float64
		for i, got := range b.blur(image, sigma) {
			miss := func(value float32, distance float64) float64 {
				return math.Abs(float64(value) - (1+math.Erf(distance/sigma/math.Sqrt2))/2)
			}
			across += miss(got[0], float64(i%size.Width)-60.5) / float64(size.Height)
			down += miss(got[1], float64(i/size.Width)-49.5) / float64(size.Width)
		}
		// The next smaller blur on the ladder would miss by 0.23σ.
		if max(across, down) > 0.12*sigma {
			t.Errorf("at σ = %v, the edges are missed by %v and %v", sigma, across, down)
		}
	}
}
