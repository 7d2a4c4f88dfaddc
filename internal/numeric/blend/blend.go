// Package blend has the inner loops that blur and mix images of texels. Each has an AVX2 kernel, and a plain twin
// that rounds in the same way: the twins' conversions forbid fused multiplications.
package blend

import "example.com/diffeolab/internal/numeric/texel"

// Two sets dst to the texels that lie a share of the way from a to b.
func Two(dst, a, b []texel.Texel, share float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	done := 0
	if accelerated && len(dst) > 1 {
		done = len(dst) &^ 1
		twoVector(&dst[0], &a[0], &b[0], done, share)
	}
	for i := done; i < len(dst); i++ {
		for channel, from := range a[i] {
			dst[i][channel] = from + float32(share*(b[i][channel]-from))
		}
	}
}

// Three sets dst to side·before + (1 − 2·side)·centre + side·after, with centre's certainty.
func Three(dst, before, centre, after []texel.Texel, side float32) {
	before, centre, after = before[:len(dst)], centre[:len(dst)], after[:len(dst)]
	done := 0
	if accelerated && len(dst) > 1 {
		done = len(dst) &^ 1
		threeVector(&dst[0], &before[0], &centre[0], &after[0], done, side)
	}
	for i := done; i < len(dst); i++ {
		a, b, c, d := &before[i], &centre[i], &after[i], &dst[i]
		for channel := range texel.Certainty {
			d[channel] = b[channel] + float32(side*(a[channel]-b[channel]+c[channel]-b[channel]))
		}
		d[texel.Certainty] = b[texel.Certainty]
	}
}

// Smooth sets dst to src under Three's filter, across and then down, with borders replicated. Rows are width long.
// dst may be src, and spare is at least as long.
func Smooth(dst, src, spare []texel.Texel, width int, side float32) {
	height := len(dst) / width
	row := func(of []texel.Texel, y int) []texel.Texel { return of[min(max(y, 0), height-1)*width:][:width] }
	for y := range height {
		from, to := row(src, y), row(spare, y)
		Three(to[:1], from, from, from[min(1, width-1):], side)
		Three(to[width-1:], from[max(width-2, 0):], from[width-1:], from[width-1:], side)
		if width > 2 {
			Three(to[1:width-1], from, from[1:], from[2:], side)
		}
	}
	for y := range height {
		Three(row(dst, y), row(spare, y-1), row(spare, y), row(spare, y+1), side)
	}
}

const (
	// Layers is the number of images that Weigh mixes.
	Layers = 9
	// Shades is the number of rows in a Palette.
	Shades = 128
	// Key indexes the entry of a texel that chooses a row.
	Key = 2
)

// A Palette holds the layers' weights for keys from 0 to 1, in even steps.
type Palette [Shades][Layers]float32

// Row returns the weights for a key.
func (p *Palette) Row(key float32) *[Layers]float32 { return &p[int32(key*Shades)&(Shades-1)] }

// Weigh sets each pixel of dst to the sum of the layers, weighted by the row for its key, and clipped from 0 to 255.
// Keys run from 0 to below 1.
func (p *Palette) Weigh(dst []texel.Texel, layers *[Layers][]texel.Texel, keys []texel.Texel) {
	keys = keys[:len(dst)]
	if accelerated && len(dst) > 0 {
		var starts [Layers]*texel.Texel
		for j, layer := range layers {
			starts[j] = &layer[:len(dst)][0]
		}
		weighVector(&dst[0], &starts, &keys[0], p, len(dst))
		return
	}
	for i := range dst {
		var sum texel.Texel
		for j, weight := range p.Row(keys[i][Key]) {
			for channel, value := range &layers[j][i] {
				sum[channel] += float32(weight * value)
			}
		}
		for channel, value := range sum {
			dst[i][channel] = min(max(value, 0), 255)
		}
	}
}
