package simd

import (
	"example.com/diffeolab/internal/numeric/lists"
)

// Subpixels is the number of positions between one pixel and the next.
const Subpixels = 64

// Blend sets dst to the bytes that lie weight/Subpixels of the way from a to b.
func Blend(dst, a, b []byte, weight int) {
	require(aligned(len(dst)) && len(a) >= len(dst) && len(b) >= len(dst) && weight >= 0 && weight <= Subpixels)
	active.blend(dst, a, b, weight)
}

func blendPlain(dst, a, b []byte, weight int) {
	for k := range dst {
		dst[k] = byte((int(a[k])*(Subpixels-weight) + int(b[k])*weight + Subpixels/2) / Subpixels)
	}
}

// Slopes are the changes from each pixel's history to the next one's, in the order that suits the kernels.
type Slopes []int16

// Of returns the slopes of two or more histories that lie stride bytes apart. It reuses s.
func (s Slopes) Of(histories []byte, stride int) Slopes {
	n := len(histories) - stride
	require(aligned(n) && aligned(stride))
	s = lists.Resized(s, n)
	active.slopes(s, histories, histories[stride:])
	return s
}

func slopesPlain(dst Slopes, a, b []byte) {
	for k := range dst {
		dst[k] = int16(b[k]) - int16(a[k])
	}
}
