package pixels

import (
	"fmt"
	"strings"

	"example.com/diffeolab/internal/frame"
)

// demosaic interpolates a Bayer image bilinearly, mirroring it at the edges.
func demosaic[T uint8 | float32](mosaic []T, size frame.Size, pattern string) []T {
	width, height := size.Width, size.Height
	mirror := func(i, n int) int { return max(0, min(max(i, -i), 2*(n-1)-i, n-1)) }
	row := func(y int) []T { return mosaic[mirror(y, height)*width:][:width] }
	var colours [4]int
	for i := range colours {
		colours[i] = strings.IndexByte("rgb", pattern[i])
	}
	out := make([]T, 3*size.Pixels())
	for y := range height {
		above, here, below := row(y-1), row(y), row(y+1)
		own := colours[y%2*2:][:2]
		for x := range width {
			left, right := mirror(x-1, width), mirror(x+1, width)
			across, upright := int(here[left])+int(here[right]), int(above[x])+int(below[x])
			rgb, colour := out[3*(y*width+x):][:3], own[x%2]
			rgb[colour] = here[x]
			if colour == 1 {
				beside := own[1-x%2]
				rgb[beside], rgb[2-beside] = T((across+1)/2), T((upright+1)/2)
				continue
			}
			corners := int(above[left]) + int(above[right]) + int(below[left]) + int(below[right])
			rgb[1], rgb[2-colour] = T((across+upright+2)/4), T((corners+2)/4)
		}
	}
	return out
}

// yuvLayout says where a pixel's three values are.
type yuvLayout struct {
	luma, lumaStride   int // the first Y of a row, and the bytes to the next
	u, v, chromaStride int // likewise for U and V
	across, down       int // how many pixels share them
	planar             bool
}

var (
	uyvy = yuvLayout{luma: 1, lumaStride: 2, u: 0, v: 2, chromaStride: 4, across: 2, down: 1}
	yuyv = yuvLayout{luma: 0, lumaStride: 2, u: 1, v: 3, chromaStride: 4, across: 2, down: 1}

	yuvLayouts = map[string]yuvLayout{
		"yuv422": uyvy, "uyvy": uyvy, "yuv422_yuy2": yuyv, "yuyv": yuyv, "yuy2": yuyv,
		"nv12": {lumaStride: 1, u: 0, v: 1, chromaStride: 2, across: 2, down: 2, planar: true},
		"nv21": {lumaStride: 1, u: 1, v: 0, chromaStride: 2, across: 2, down: 2, planar: true},
		"nv24": {lumaStride: 1, u: 0, v: 1, chromaStride: 2, across: 1, down: 1, planar: true},
	}
)

// decode converts from BT.601 with luma from 16 to 235, as cv_bridge does.
func (l *yuvLayout) decode(r Raw) (frame.Image, error) {
	chroma, chromaStep := r.Data, r.Step
	if l.planar {
		chroma, chromaStep = r.Data[min(len(r.Data), r.Step*r.Height):], r.Step*2/l.across
	}
	if last := (r.Height-1)/l.down*chromaStep + (r.Width-1)/l.across*l.chromaStride + max(l.u, l.v); last >= len(chroma) {
		return frame.Image{}, fmt.Errorf("the colours of a %v %s image do not fit its %d bytes of data", r.Size, r.Encoding, len(r.Data))
	}
	level := func(fixed int) uint8 { return uint8(min(max((fixed+1<<15)>>16, 0), 255)) }
	im := frame.New(r.Size, 3)
	for y := range r.Height {
		lumas, colours := r.Data[y*r.Step+l.luma:], chroma[y/l.down*chromaStep:]
		for x := range r.Width {
			at := x >> (l.across - 1) * l.chromaStride
			luma, u, v := 76309*max(int(lumas[x*l.lumaStride])-16, 0), int(colours[at+l.u])-128, int(colours[at+l.v])-128
			rgb := im.Pix[3*(y*r.Width+x):][:3]
			rgb[0], rgb[1], rgb[2] = level(luma+104597*v), level(luma-25675*u-53279*v), level(luma+132201*u)
		}
	}
	return im, nil
}
