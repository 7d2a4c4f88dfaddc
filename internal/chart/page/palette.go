package page

import (
	"cmp"
	"encoding/binary"
	"image"
	"image/color"
	"math"
	"slices"
)

// compact returns img in 256 colours, unless the loss would show.
func compact(img *image.RGBA) image.Image {
	// The root-mean-square error allowed, in levels of 255, over all that is not
	// white.
	const tolerance = 5.0

	shades, shadeOf := histogram(img)
	palette := color.Palette{color.White}
	entryOf := make([]uint8, len(shades)+1)
	var squares, pixels float64
	for _, c := range clusters(shades, 255) {
		for _, s := range c.shades {
			entryOf[s.number] = uint8(len(palette))
		}
		level := func(channel int) uint8 { return uint8(c.mean[channel] + 0.5) }
		palette = append(palette, color.RGBA{level(0), level(1), level(2), 255})
		squares += c.squares
		pixels += c.pixels
	}
	if math.Sqrt(squares/(3*pixels)) > tolerance {
		return img
	}
	out := image.NewPaletted(img.Rect, palette)
	for i := range out.Pix {
		if rgba := binary.LittleEndian.Uint32(img.Pix[4*i:]); rgba != white {
			out.Pix[i] = entryOf[shadeOf[binOf(rgba)]]
		}
	}
	return out
}

const white = 0xffffffff

// binOf keeps six bits of each channel.
func binOf(rgba uint32) uint32 { return rgba>>2&0x3f | rgba>>4&0xfc0 | rgba>>6&0x3f000 }

// A shade is the pixels of one bin.
type shade struct {
	number int32 // from 1
	pixels float64
	mean   [3]float64
}

func histogram(img *image.RGBA) (shades []shade, shadeOf []int32) {
	shadeOf = make([]int32, 1<<18)
	for i := 0; i < len(img.Pix); i += 4 {
		rgba := binary.LittleEndian.Uint32(img.Pix[i:])
		if rgba == white {
			continue
		}
		number := &shadeOf[binOf(rgba)]
		if *number == 0 {
			*number = int32(len(shades) + 1)
			shades = append(shades, shade{number: *number})
		}
		s := &shades[*number-1]
		s.pixels++
		for c := range s.mean {
			s.mean[c] += float64(img.Pix[i+c])
		}
	}
	for i := range shades {
		for c := range shades[i].mean {
			shades[i].mean[c] /= shades[i].pixels
		}
	}
	return shades, shadeOf
}

// A cluster is the shades that share an entry of the palette.
type cluster struct {
	shades  []shade
	pixels  float64
	mean    [3]float64
	squares float64 // the sum of squared distances from the mean
	widest  int     // the channel that adds most to squares
}

func newCluster(shades []shade) cluster {
	c := cluster{shades: shades}
	var sum, spread [3]float64
	for _, s := range shades {
		c.pixels += s.pixels
		for i, level := range s.mean {
			sum[i] += s.pixels * level
			spread[i] += s.pixels * level * level
		}
	}
	for i := range sum {
		c.mean[i] = sum[i] / c.pixels
		spread[i] -= sum[i] * c.mean[i]
		c.squares += spread[i]
		if spread[i] > spread[c.widest] {
			c.widest = i
		}
	}
	return c
}

// clusters keeps halving the cluster of largest error at its mean.
func clusters(shades []shade, most int) []cluster {
	if len(shades) == 0 {
		return nil
	}
	all := []cluster{newCluster(shades)}
	for len(all) < most {
		slices.SortStableFunc(all, func(a, b cluster) int { return cmp.Compare(b.squares, a.squares) })
		worst, low := all[0], 0
		for i, s := range worst.shades {
			if s.mean[worst.widest] < worst.mean[worst.widest] {
				worst.shades[i], worst.shades[low] = worst.shades[low], s
				low++
			}
		}
		if low == 0 || low == len(worst.shades) {
			break
		}
		all[0] = newCluster(worst.shades[:low])
		all = append(all, newCluster(worst.shades[low:]))
	}
	return all
}
