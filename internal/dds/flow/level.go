package flow

import (
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
)

// A level holds both frames at one size, and their flow in its own pixels. A cell covers two pixels each way.
type level struct {
	frame.Size
	// The frames' brightness, in rows that are pitch apart. A margin repeats the edges, so patches may cross them.
	before, after []float32
	pitch         int

	lattice frame.Size
	cells   []texel.Texel
	patches []patch
	columns int // of patches
}

const margin = patchSide + 1

func newLevel(size frame.Size) *level {
	l := &level{Size: size, pitch: size.Width + 2*margin, lattice: Half(size), cells: make([]texel.Texel, Half(size).Pixels())}
	n := l.pitch * (size.Height + 2*margin)
	l.before, l.after = make([]float32, n), make([]float32, n)
	l.placePatches()
	return l
}

// offset returns where a pixel lies in before and after.
func (l *level) offset(x, y int) int { return (y+margin)*l.pitch + x + margin }

func (l *level) see(pixels []texel.Texel) {
	l.before, l.after = l.after, l.before
	for y := range l.Height {
		row, colours := l.after[l.offset(0, y):][:l.Width], pixels[y*l.Width:][:l.Width]
		for x := range row {
			row[x] = (colours[x][0] + 2*colours[x][1] + colours[x][2]) * 0.25
		}
	}
	l.fillMargin()
}

func (l *level) seeHalved(finer *level) {
	l.before, l.after = l.after, l.before
	for y := range l.Height {
		row, top, bottom := l.after[l.offset(0, y):][:l.Width], finer.after[finer.offset(0, 2*y):], finer.after[finer.offset(0, 2*y+1):]
		for x := range row {
			row[x] = (top[2*x] + top[2*x+1] + bottom[2*x] + bottom[2*x+1]) * 0.25
		}
	}
	l.fillMargin()
}

func (l *level) fillMargin() {
	row := func(y int) []float32 { return l.after[l.offset(-margin, y):][:l.pitch] }
	for y := range l.Height {
		r := row(y)
		for x := range margin {
			r[x], r[l.pitch-1-x] = r[margin], r[l.pitch-1-margin]
		}
	}
	for y := range margin {
		copy(row(-1-y), row(0))
		copy(row(l.Height+y), row(l.Height-1))
	}
}

// shiftAt returns the flow at a pixel of the next finer level, in that level's pixels.
func (l *level) shiftAt(x, y int) (dx, dy float32) {
	cell := &l.cells[y/4*l.lattice.Width+x/4]
	return 2 * cell[0], 2 * cell[1]
}
