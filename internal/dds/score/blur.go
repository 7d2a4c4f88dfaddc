package score

import (
	"math"

	"example.com/diffeolab/internal/dds/flow"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/blend"
	"example.com/diffeolab/internal/numeric/texel"
)

// A blurrer approximates Gaussian blurs. A wide one is applied to a reduced image, so all take about as long.
type blurrer struct {
	levels []*blurLevel // each half the size of the one before
	size   frame.Size
}

type blurLevel struct {
	frame.Size
	reduce, enlarge []texel.Texel // where to sample the level before, and this one for the frame
	pixels, spare   []texel.Texel
}

func newBlurrer(size frame.Size) *blurrer { return &blurrer{size: size} }

func (b *blurrer) level(i int) *blurLevel {
	for len(b.levels) <= i {
		l := &blurLevel{Size: b.size}
		if len(b.levels) > 0 {
			l.Size = flow.Half(b.levels[len(b.levels)-1].Size)
			l.reduce, l.enlarge = centres(l.Size, 2), centres(b.size, 1/float32(int(1)<<len(b.levels)))
		}
		l.pixels, l.spare = make([]texel.Texel, l.Pixels()), make([]texel.Texel, l.Pixels())
		b.levels = append(b.levels, l)
	}
	return b.levels[i]
}

// centres places an image's pixels in another that is scale times as large. An exact scale, which flow.Resampler
// lacks at odd sizes, makes every reduced pixel the mean of four.
func centres(size frame.Size, scale float32) []texel.Texel {
	at := make([]texel.Texel, size.Pixels())
	for i := range at {
		at[i] = texel.Texel{(float32(i%size.Width)+0.5)*scale - 0.5, (float32(i/size.Width)+0.5)*scale - 0.5, 0, 1}
	}
	return at
}

// blur returns the image blurred by a standard deviation of sigma pixels. It is valid until the next call.
func (b *blurrer) blur(image []texel.Texel, sigma float64) []texel.Texel {
	const (
		// leastSigma, in a reduced image's pixels, is enough to hide them.
		leastSigma = 0.9
		// resampling is the variance, in those pixels, that reducing (1/12) and enlarging (1/6) add.
		resampling = 0.25
	)
	halvings, variance := 0, sigma*sigma
	for ; variance >= 4*leastSigma*leastSigma; variance /= 4 {
		halvings++
		l := b.level(halvings)
		texel.Warp(l.pixels, image, b.level(halvings-1).Width, l.reduce)
		image = l.pixels
	}
	if halvings > 0 {
		variance -= resampling
	}
	l, passes := b.level(halvings), math.Ceil(2*variance)
	for range int(passes) {
		blend.Smooth(l.pixels, image, l.spare, l.Width, float32(variance/passes/2))
		image = l.pixels
	}
	if halvings == 0 {
		return image
	}
	texel.Warp(b.level(0).pixels, image, l.Width, l.enlarge)
	return b.level(0).pixels
}
