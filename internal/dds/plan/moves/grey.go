package moves

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"example.com/diffeolab/internal/frame"
)

// Grey returns a frame of any size as grey levels at the set's size. Invalid readings take their neighbours' values.
func (s *Set) Grey(im frame.Image) []float32 {
	if s.masked {
		im.Pix = slices.Clone(im.Pix)
		im.FillBlack()
	}
	levels := make([]float32, s.Pixels())
	for i, level := range im.Resize(s.Size).WithChannels(1).Pix {
		levels[i] = float32(level)
	}
	return levels
}

// Blur smooths an image of the set's size with a Gaussian. The image is mirrored at its edges, unless they meet.
func (s *Set) Blur(image []float32, sigma float64) []float32 {
	const reach = 2.5 // sigmas: the rest weighs 1%
	radius := min(int(math.Ceil(reach*sigma)), s.Width, s.Height)
	stride := s.Width + 2*radius
	padded := make([]float32, stride*(s.Height+2*radius)+2*radius)
	for y := range s.Height + 2*radius {
		from, to := image[mirror(y-radius, s.Height)*s.Width:][:s.Width], padded[y*stride:]
		copy(to[radius:], from)
		for x := range radius {
			left, right := from[x], from[s.Width-1-x]
			if s.WrapX {
				left, right = right, left
			}
			to[radius-1-x], to[radius+s.Width+x] = left, right
		}
	}
	weights, total := make([]float32, 2*radius+1), float32(0)
	for k := range weights {
		distance := float64(k-radius) / sigma
		weights[k] = float32(math.Exp(-distance * distance / 2))
		total += weights[k]
	}
	// Each tap is added to the whole image at once, which the vector units do.
	filter := func(in []float32, n, step int) []float32 {
		out := blas32.Vector{N: n, Inc: 1, Data: make([]float32, n)}
		for k, weight := range weights {
			blas32.Axpy(weight/total, blas32.Vector{N: n, Inc: 1, Data: in[k*step:]}, out)
		}
		return out.Data
	}
	blurred := filter(filter(padded, stride*s.Height+2*radius, stride), stride*s.Height, 1)
	for y := range s.Height {
		copy(blurred[y*s.Width:], blurred[y*stride:][:s.Width])
	}
	return blurred[:s.Pixels()]
}

func mirror(i, n int) int { return min(max(i, -1-i), 2*n-1-i) }
