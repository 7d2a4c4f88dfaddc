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

// An Edge says how an image goes on beyond the frame. Edges that meet always go on in each other.
type Edge int

const (
	// Mirrored reflects the image.
	Mirrored Edge = iota
	// Sloping also reflects its values about the edge's. A sky's gradient then goes on, where a mirror would make a
	// ridge that moves with the frame.
	Sloping
)

func (e Edge) beyond(atEdge, mirrored float32) float32 {
	if e == Sloping {
		return 2*atEdge - mirrored
	}
	return mirrored
}

// pad returns the image with a margin, in rows of Width + 2·margin, and two more margins at its end.
func (s *Set) pad(image []float32, margin int, edge Edge) []float32 {
	stride := s.Width + 2*margin
	padded := make([]float32, stride*(s.Height+2*margin)+2*margin)
	row := func(y int) []float32 { return padded[(margin+y)*stride:][:stride] }
	for y := range s.Height {
		from, to := image[y*s.Width:][:s.Width], row(y)
		copy(to[margin:], from)
		for x := range margin {
			left, right := edge.beyond(from[0], from[x]), edge.beyond(from[s.Width-1], from[s.Width-1-x])
			if s.WrapX {
				left, right = from[s.Width-1-x], from[x]
			}
			to[margin-1-x], to[margin+s.Width+x] = left, right
		}
	}
	reflect := func(to, atEdge, from []float32) {
		for x := range to {
			to[x] = edge.beyond(atEdge[x], from[x])
		}
	}
	for y := range margin {
		reflect(row(-1-y), row(0), row(y))
		reflect(row(s.Height+y), row(s.Height-1), row(s.Height-1-y))
	}
	return padded
}

// Blur smooths an image of the set's size with a Gaussian.
// It reads every step-th pixel, which loses nothing of an image that is smooth at that scale already.
func (s *Set) Blur(image []float32, sigma float64, step int, edge Edge) []float32 {
	const reach = 2.5 // sigmas: the rest weighs 1%
	radius := min(int(math.Ceil(reach*sigma)), s.Width, s.Height) / step * step
	padded, stride := s.pad(image, radius, edge), s.Width+2*radius
	weights, total := make([]float32, 2*radius/step+1), float32(0)
	for k := range weights {
		distance := float64(k*step-radius) / sigma
		weights[k] = float32(math.Exp(-distance * distance / 2))
		total += weights[k]
	}
	// Each tap is added to the whole image at once, which the vector units do.
	filter := func(in []float32, n, pitch int) []float32 {
		out := blas32.Vector{N: n, Inc: 1, Data: make([]float32, n)}
		for k, weight := range weights {
			blas32.Axpy(weight/total, blas32.Vector{N: n, Inc: 1, Data: in[k*step*pitch:]}, out)
		}
		return out.Data
	}
	blurred := filter(filter(padded, stride*s.Height+2*radius, stride), stride*s.Height, 1)
	for y := range s.Height {
		copy(blurred[y*s.Width:], blurred[y*stride:][:s.Width])
	}
	return blurred[:s.Pixels()]
}
