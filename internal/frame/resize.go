package frame

import (
	"encoding/binary"
	"math"
)

// resizeBits is the precision of one axis's weights. Both axes and a byte
// together must fit in 32 bits.
const resizeBits = 12

// taps are the weights of the source pixels from first on, for one output pixel.
type taps struct {
	first   int
	weights []uint32
}

// Resize returns the image at another size, through a triangle filter as wide
// as the larger of the two pixel pitches, so that shrinking does not alias. It
// returns im itself when the size is the same.
func (im Image) Resize(size Size) Image {
	if size == im.Size {
		return im
	}
	out := New(size, im.Channels)
	across, down := triangleTaps(im.Width, size.Width), triangleTaps(im.Height, size.Height)
	stride := im.Width * im.Channels
	blended := make([]uint32, stride)
	for y, rows := range down {
		blendRows(blended, im.Pix[rows.first*stride:], rows.weights)
		blendColumns(out.Pix[y*size.Width*im.Channels:], blended, across, im.Channels)
	}
	return out
}

// blendRows sets blended[i] to the sum over k of weights[k] * pix[k*len(blended)+i].
// What vectors leave, it takes eight bytes at a time, and one multiplication serves two of them.
func blendRows(blended []uint32, pix []uint8, weights []uint32) {
	const two = 0xFF_0000_00FF
	stride, i := len(blended), blendVectors(blended, pix, weights)
	for ; i+8 <= stride; i += 8 {
		var a, b, c, d uint64
		at := i
		for _, weight := range weights {
			v, w := binary.LittleEndian.Uint64(pix[at:at+8:at+8]), uint64(weight)
			a, b, c, d = a+v&two*w, b+v>>8&two*w, c+v>>16&two*w, d+v>>24&two*w
			at += stride
		}
		to := blended[i : i+8 : i+8]
		to[0], to[1], to[2], to[3] = uint32(a), uint32(b), uint32(c), uint32(d)
		to[4], to[5], to[6], to[7] = uint32(a>>32), uint32(b>>32), uint32(c>>32), uint32(d>>32)
	}
	for ; i < stride; i++ {
		blended[i] = 0
		for k, weight := range weights {
			blended[i] += weight * uint32(pix[k*stride+i])
		}
	}
}

// blendColumns makes a row of output from a row that blendRows made.
func blendColumns(row []uint8, blended []uint32, across []taps, channels int) {
	const shift, half = 2 * resizeBits, uint32(1) << (2*resizeBits - 1)
	for x := blendColourVectors(row, blended, across, channels); x < len(across); x++ {
		columns := across[x]
		from := blended[columns.first*channels:]
		if channels == 1 {
			sum := half
			for k, weight := range columns.weights {
				sum += weight * from[k]
			}
			row[x] = uint8(sum >> shift)
			continue
		}
		r, g, b := half, half, half
		for k, weight := range columns.weights {
			rgb := from[3*k : 3*k+3 : 3*k+3]
			r, g, b = r+weight*rgb[0], g+weight*rgb[1], b+weight*rgb[2]
		}
		row[3*x], row[3*x+1], row[3*x+2] = uint8(r>>shift), uint8(g>>shift), uint8(b>>shift)
	}
}

// triangleTaps returns each output pixel's taps. They sum to exactly 1<<resizeBits.
func triangleTaps(from, to int) []taps {
	scale := float64(from) / float64(to)
	radius := max(scale, 1)
	all := make([]taps, to)
	for i := range all {
		centre := (float64(i)+0.5)*scale - 0.5
		first, last := max(0, int(math.Floor(centre-radius))+1), min(from-1, int(math.Ceil(centre+radius))-1)
		height := func(k int) float64 { return 1 - math.Abs(float64(k)-centre)/radius }
		total := 0.0
		for k := first; k <= last; k++ {
			total += height(k)
		}
		// Rounding the running sum, rather than each weight, keeps the total exact.
		weights := make([]uint32, last-first+1)
		running, given := 0.0, uint32(0)
		for k := range weights {
			running += height(first + k)
			weights[k] = uint32(math.Round(running/total*(1<<resizeBits))) - given
			given += weights[k]
		}
		all[i] = taps{first, weights}
	}
	return all
}
