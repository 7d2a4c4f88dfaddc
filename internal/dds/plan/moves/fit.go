package moves

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
)

// margin is how far maps are extended beyond the frame, so that a point can leave it during a plan and come back.
const margin = 30

// Position returns a point as x + iy.
func Position(point texel.Texel) complex128 { return complex(float64(point[0]), float64(point[1])) }

// Square returns |z|².
func Square(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

// Abs is cmplx.Abs without its slow care for overflow.
func Abs(z complex128) float64 { return math.Sqrt(Square(z)) }

// A Similarity takes the point z, measured from the frame's centre, to Turn·z + Shift.
type Similarity struct{ Turn, Shift complex128 }

// Then returns the similarity of s's command followed by next's.
func (s Similarity) Then(next Similarity) Similarity {
	return Similarity{s.Turn * next.Turn, s.Turn*next.Shift + s.Shift}
}

// Centre returns the middle of the frame.
func (s *Set) Centre() complex128 { return complex(float64(s.Width-1)/2, float64(s.Height-1)/2) }

// A shift is the displacement of a pixel of which a map is sure.
type shift struct {
	pixel  int
	at, by complex128 // at is measured from the centre
}

// resample brings a map to the set's size. A map that the model does not store has no shifts.
func (s *Set) resample(phi *model.Map) (shifts []shift) {
	if len(phi.X) == 0 {
		return nil
	}
	scaleX, scaleY := float64(phi.Width)/float64(s.Width), float64(phi.Height)/float64(s.Height)
	for i := range s.Pixels() {
		x, y := float64(i%s.Width), float64(i/s.Width)
		var by complex128
		var certainty float64
		for _, corner := range phi.Corners(phi.Nearest((x+0.5)*scaleX-0.5, (y+0.5)*scaleY-0.5)) {
			dx, dy := phi.Displacement(corner.Pixel)
			weight := corner.Weight * float64(phi.Certainty[corner.Pixel])
			by += complex(weight*dx/scaleX, weight*dy/scaleY)
			certainty += weight
		}
		if certainty >= model.Sure {
			shifts = append(shifts, shift{i, complex(x, y) - s.Centre(), by / complex(certainty, 0)})
		}
	}
	return shifts
}

func rootMeanSquare(shifts []shift) float64 {
	sum := 0.0
	for _, d := range shifts {
		sum += Square(d.by)
	}
	return math.Sqrt(sum / float64(max(len(shifts), 1)))
}

// similarity fits the shifts by least squares.
func (s *Set) similarity(shifts []shift) Similarity {
	var at, by, product, spread complex128
	for _, d := range shifts {
		at, by = at+d.at/complex(float64(len(shifts)), 0), by+d.by/complex(float64(len(shifts)), 0)
	}
	for _, d := range shifts {
		product += d.by * cmplx.Conj(d.at-at)
		spread += complex(Square(d.at-at), 0)
	}
	slope := product / (spread + 1) // one squared pixel more allows for no shifts at all
	return Similarity{1 + slope, by - slope*at}
}

// extended returns the size of a map with its margins, and the width of the left one.
func (s *Set) extended() (size frame.Size, left int) {
	if !s.WrapX {
		left = margin
	}
	return frame.Size{Width: s.Width + 2*left, Height: s.Height + 2*margin}, left
}

// extend returns the map with its margins. Where no shift is known it follows a quadratic fitted to the others,
// which is the flow of a turning camera or of a plane.
func (s *Set) extend(shifts []shift) []texel.Texel {
	size, left := s.extended()
	corner, fitted := complex(float64(left), margin), s.quadratic(shifts)
	texels := make([]texel.Texel, size.Pixels())
	set := func(at, by complex128) {
		texels[int(imag(at))*size.Width+int(real(at))] = texel.Texel{float32(real(at + by)), float32(imag(at + by)), 0, 1}
	}
	for i := range texels {
		at := complex(float64(i%size.Width), float64(i/size.Width))
		set(at, fitted(at-corner-s.Centre()))
	}
	for _, d := range shifts {
		set(d.at+s.Centre()+corner, d.by)
	}
	return texels
}

func (s *Set) quadratic(shifts []shift) func(at complex128) complex128 {
	const terms, ridge = 6, 0.1 // the ridge settles what too few shifts leave open
	powers := func(at complex128) [terms]float64 {
		x, y := 2*real(at)/float64(s.Width), 2*imag(at)/float64(s.Height)
		return [terms]float64{1, x, y, x * x, x * y, y * y}
	}
	design, targets := mat.NewDense(len(shifts)+terms, terms, nil), mat.NewDense(len(shifts)+terms, 2, nil)
	for i, d := range shifts {
		row := powers(d.at)
		design.SetRow(i, row[:])
		targets.SetRow(i, []float64{real(d.by), imag(d.by)})
	}
	for term := range terms {
		design.Set(len(shifts)+term, term, ridge)
	}
	var weights mat.Dense
	_ = weights.Solve(design, targets) // the ridge gives the design full rank
	return func(at complex128) (by complex128) {
		for term, power := range powers(at) {
			by += complex(power*weights.At(term, 0), power*weights.At(term, 1))
		}
		return by
	}
}
