package predict

import (
	"slices"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
)

// A Picture is the paper's uncertain image (y, z). Pixel y*Width + x holds red, green and blue from 0 to 255, all
// equal in a grey picture, and then its certainty from 0 to 1.
type Picture struct {
	frame.Size
	Pixels []texel.Texel
}

// NewPicture returns a black picture of no certainty.
func NewPicture(size frame.Size) *Picture {
	return &Picture{size, make([]texel.Texel, size.Pixels())}
}

// PictureOf returns an observed frame as a picture. See Read for masked.
func PictureOf(im frame.Image, masked bool) *Picture {
	readings, p := make([]texel.Reading, im.Pixels()), NewPicture(im.Size)
	Read(readings, im, masked)
	texel.Widen(p.Pixels, readings)
	return p
}

// SameShape reports whether frames of one size can be resized to the other without being stretched by more than
// rounding would.
func SameShape(a, b frame.Size) bool {
	stretch := a.Width*b.Height - a.Height*b.Width
	return max(stretch, -stretch) <= max(a.Width, a.Height, b.Width, b.Height)
}

// Read spreads a frame's pixels into readings. If masked, a pixel of 0 is invalid, and takes the value of the
// nearest valid one in its row so that it does not darken its neighbours when they are interpolated.
func Read(readings []texel.Reading, im frame.Image, masked bool) {
	if masked {
		filled := frame.Image{Size: im.Size, Channels: im.Channels, Pix: slices.Clone(im.Pix)}
		filled.FillBlack()
		Read(readings, filled, false)
		for i := range readings {
			if im.IsBlack(i) {
				readings[i][texel.Certainty] = 0
			}
		}
		return
	}
	if im.Channels == 1 {
		for i, v := range im.Pix {
			readings[i] = texel.Reading{v, v, v, 1}
		}
	} else {
		last := len(readings) - 1
		for i := range readings[:last] {
			readings[i] = texel.Reading(im.Pix[3*i : 3*i+4]) // one move, whose fourth byte is replaced
			readings[i][texel.Certainty] = 1
		}
		readings[last] = texel.Reading{im.Pix[3*last], im.Pix[3*last+1], im.Pix[3*last+2], 1}
	}
}

// Image rounds the picture to a frame of 1 or 3 channels.
func (p *Picture) Image(channels int) frame.Image {
	im := frame.New(p.Size, channels)
	level := func(value float32) uint8 { return uint8(min(max(int32(value+0.5), 0), 255)) } // integers clamp faster
	for i := range p.Pixels {
		if pixel := &p.Pixels[i]; channels == 1 {
			im.Pix[i] = level(pixel[0])
		} else {
			*(*[3]uint8)(im.Pix[3*i:]) = [3]uint8{level(pixel[0]), level(pixel[1]), level(pixel[2])}
		}
	}
	return im
}

// Certainty returns each pixel's certainty.
func (p *Picture) Certainty() []float32 {
	certainty := make([]float32, len(p.Pixels))
	for i, pixel := range p.Pixels {
		certainty[i] = pixel[texel.Certainty]
	}
	return certainty
}
