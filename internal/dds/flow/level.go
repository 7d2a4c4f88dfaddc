package flow

import (
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
)

// A level holds both frames at one size, and their flow in its own pixels. A cell covers two pixels each way.
type level struct {
	frame.Size
	lattice       frame.Size
	before, after image
	cells         []texel.Texel

	halve, spread, enlarge *Resampler
	half, sources, warped  []texel.Texel
	patches                []patch
	columns                int // of patches
	equations              []equation
}

// An image is a frame's brightness in two layouts.
type image struct {
	// texels hold the brightness, its slopes across and down, and the certainty.
	texels []texel.Texel
	// padded repeats the edges for a margin all round, so that patches need no test of bounds.
	padded []float32
}

const margin = patchSide + 1

func newLevel(size frame.Size) *level {
	texels := func(s frame.Size) []texel.Texel { return make([]texel.Texel, s.Pixels()) }
	newImage := func() image {
		return image{texels(size), make([]float32, (size.Width+2*margin)*(size.Height+2*margin))}
	}
	lattice := Half(size)
	l := &level{
		Size: size, lattice: lattice, before: newImage(), after: newImage(), cells: texels(lattice),
		halve: NewResampler(size, lattice), spread: NewResampler(lattice, size), enlarge: NewResampler(Half(lattice), lattice),
		half: texels(lattice), sources: texels(size), warped: texels(size),
		equations: make([]equation, (lattice.Width+2)*(lattice.Height+2)),
	}
	l.placePatches()
	return l
}

// pitch is the length of a padded row.
func (l *level) pitch() int { return l.Width + 2*margin }

// offset returns where a pixel lies in a padded image.
func (l *level) offset(x, y int) int { return (y+margin)*l.pitch() + x + margin }

func (l *level) see(pixels []texel.Texel) {
	l.before, l.after = l.after, l.before
	padded, pitch := l.after.padded, l.pitch()
	for y := range l.Height {
		row, colours := padded[(y+margin)*pitch:][:pitch], pixels[y*l.Width:][:l.Width]
		for x := range colours {
			row[margin+x] = (colours[x][0] + 2*colours[x][1] + colours[x][2]) * 0.25
		}
		for x := range margin {
			row[x], row[pitch-1-x] = row[margin], row[pitch-1-margin]
		}
	}
	for y := range margin {
		copy(padded[y*pitch:][:pitch], padded[margin*pitch:])
		copy(padded[(margin+l.Height+y)*pitch:][:pitch], padded[(margin+l.Height-1)*pitch:])
	}
	for y := range l.Height {
		start, row := l.offset(0, y), l.after.texels[y*l.Width:][:l.Width]
		for x := range row {
			i, t := start+x, &row[x]
			t[0], t[1], t[2] = padded[i], (padded[i+1]-padded[i-1])*0.5, (padded[i+pitch]-padded[i-pitch])*0.5
			t[texel.Certainty] = pixels[y*l.Width+x][texel.Certainty]
		}
	}
}

func (l *level) halved(pixels []texel.Texel) []texel.Texel {
	l.halve.Resample(l.half, pixels)
	return l.half
}

// inherit starts from the flow of the next coarser level.
func (l *level) inherit(coarse *level) {
	l.enlarge.Resample(l.cells, coarse.cells)
	scaleX, scaleY := Ratio(l.Size, coarse.Size)
	for i := range l.cells {
		l.cells[i][0] *= scaleX
		l.cells[i][1] *= scaleY
	}
}
