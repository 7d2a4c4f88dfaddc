// Package flow measures the dense optical flow between two frames: the φ for which after(s) = before(φ(s)).
//
// It follows the scheme of Kroeger, Timofte, Dai and Van Gool's dense inverse search (2016). From coarse images to
// fine, patches are aligned one by one, and their shifts are averaged into a field. Their variational refinement is
// left out, since it predicted frames no better. Large frames are reduced first, so the work is bounded.
package flow

import (
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// maxPixels bounds the finest image that is matched. A frame of 320×240 is halved once.
	maxPixels = 160 * 160
	// minSide is the shortest side of a coarser image: one and a half patches.
	minSide = 12
)

// A Tracker measures the flow between each frame that it sees and the one before. It serves one goroutine.
type Tracker struct {
	size    frame.Size
	reduce  []*Resampler // from the frame down to the finest level
	reduced [][]texel.Texel
	levels  []*level // from fine to coarse
	field   Field
	spread  *Resampler
	phi     []texel.Texel
}

// NewTracker returns a tracker for frames of one size.
func NewTracker(size frame.Size) *Tracker {
	t := &Tracker{size: size}
	for ; size.Pixels() > maxPixels; size = Half(size) {
		t.reduce = append(t.reduce, NewResampler(size, Half(size)))
		t.reduced = append(t.reduced, make([]texel.Texel, Half(size).Pixels()))
	}
	t.levels = []*level{newLevel(size)}
	for size = Half(size); min(size.Width, size.Height) >= minSide; size = Half(size) {
		t.levels = append(t.levels, newLevel(size))
	}
	t.field = NewField(t.levels[0].lattice)
	return t
}

// Lattice returns the size of the fields between frames of a size.
func Lattice(size frame.Size) frame.Size {
	for size.Pixels() > maxPixels {
		size = Half(size)
	}
	return Half(size)
}

// See takes the next frame, and keeps no reference to it.
func (t *Tracker) See(p *predict.Picture) {
	pixels := p.Pixels
	for i, r := range t.reduce {
		r.Resample(t.reduced[i], pixels)
		pixels = t.reduced[i]
	}
	t.levels[0].see(pixels)
	for i, l := range t.levels[1:] {
		l.seeHalved(t.levels[i])
	}
}

// Flow returns the flow between the last two frames seen. It is valid until the next call.
func (t *Tracker) Flow() Field {
	var coarser *level
	for _, l := range slices.Backward(t.levels) {
		l.alignPatches(coarser)
		coarser = l
	}
	finest := t.levels[0]
	scaleX, scaleY := Ratio(t.size, finest.Size)
	for i, cell := range finest.cells {
		t.field.Cells[i] = texel.Texel{cell[0] * scaleX, cell[1] * scaleY, cell[Precision], 1}
	}
	return t.field
}

// Map is Flow as a map of the frame's size. It is valid until the next call.
func (t *Tracker) Map() model.Packed {
	if t.spread == nil {
		t.spread, t.phi = NewResampler(t.field.Size, t.size), make([]texel.Texel, t.size.Pixels())
	}
	return t.spread.Map(t.phi, t.Flow().Cells)
}
