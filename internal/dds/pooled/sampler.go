package pooled

import (
	"math"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/numeric/simd"
)

// Both frames are read through a cubic B-spline. It blurs them alike at every
// fraction of a pixel, so that no fraction is favoured, and has an exact gradient.
//
// Values are in fixed point: a grey level is sourceUnit in the source, and
// unit in the target, its gradient and the residual.
const (
	sourceUnit = 127
	unit       = 16
)

// A stencil is the taps that compare one target pixel with its source.
type stencil struct {
	source [16]simd.Tap
	target [9]simd.Tap
	alongX [6]simd.Tap
	alongY [6]simd.Tap
}

// place aims the stencil at target pixel (x, y) and its source. It reports
// false if either would reach outside the frame.
func (s *stencil) place(p *history.Pairs, x, y int, sourceX, sourceY float64) bool {
	floorX, floorY := math.Floor(sourceX), math.Floor(sourceY)
	var targetColumns [3]uint32
	var sourceColumns [4]uint32
	top := int(floorY) - 1
	if y < 1 || y+1 >= p.Height || top < 0 || top+3 >= p.Height ||
		!columnsFrom(p, x-1, targetColumns[:]) || !columnsFrom(p, int(floorX)-1, sourceColumns[:]) {
		return false
	}
	across, down := spline(sourceX-floorX), spline(sourceY-floorY)
	for r, weight := range down {
		for c, column := range sourceColumns {
			s.source[4*r+c] = simd.Tap{Pixel: uint32((top+r)*p.Width) + column, Weight: int16(sourceUnit*simd.TapScale*weight*across[c] + 0.5)}
		}
	}
	// At a whole pixel the spline is [1 4 1]/6, and its derivative [−1 0 1]/2.
	const one = unit * simd.TapScale
	pixel := func(c, r int) uint32 { return uint32((y-1+r)*p.Width) + targetColumns[c] }
	for a, weight := range [3]int16{1, 4, 1} {
		for b, other := range [3]int16{1, 4, 1} {
			s.target[3*a+b] = simd.Tap{Pixel: pixel(b, a), Weight: int16((one*int(weight*other) + 18) / 36)}
		}
		slope := int16((one*int(weight) + 6) / 12)
		s.alongX[2*a], s.alongX[2*a+1] = simd.Tap{Pixel: pixel(0, a), Weight: -slope}, simd.Tap{Pixel: pixel(2, a), Weight: slope}
		s.alongY[2*a], s.alongY[2*a+1] = simd.Tap{Pixel: pixel(a, 0), Weight: -slope}, simd.Tap{Pixel: pixel(a, 2), Weight: slope}
	}
	return true
}

func columnsFrom(p *history.Pairs, first int, columns []uint32) bool {
	for k := range columns {
		x, ok := p.Column(first + k)
		if !ok {
			return false
		}
		columns[k] = uint32(x)
	}
	return true
}

// spline returns the weights of four pixels for a point t of the way from the second to the third.
func spline(t float64) [4]float64 {
	const sixth = 1.0 / 6
	u := 1 - t
	return [4]float64{u * u * u * sixth, (t*t*(3*t-6) + 4) * sixth, (u*u*(3*u-6) + 4) * sixth, t * t * t * sixth}
}

// A sampler holds one pixel's filtered histories.
type sampler struct {
	source, target, alongX, alongY [simd.MaxLength]int16
	lanes                          simd.Lanes
}

func (s *sampler) values(b *history.Block, at *stencil) (source, target []int16) {
	source, target = s.source[:b.Stride], s.target[:b.Stride]
	simd.Filter(source, b.Sources, at.source[:])
	simd.Filter(target, b.Targets, at.target[:])
	return source, target
}

// products sums the products of the target's gradient and the clamped residual.
func (s *sampler) products(b *history.Block, at *stencil, gains []int16, limit int) [2]simd.Products {
	source, target := s.values(b, at)
	alongX, alongY := s.alongX[:b.Stride], s.alongY[:b.Stride]
	simd.Filter(alongX, b.Targets, at.alongX[:])
	simd.Filter(alongY, b.Targets, at.alongY[:])
	return s.lanes.SumProducts(alongX, alongY, source, gains, target, limit)
}
