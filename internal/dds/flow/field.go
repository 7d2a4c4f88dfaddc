package flow

import (
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
)

// A Field is a displacement φ(s) − s, in the frame's pixels, at the centres of a lattice of cells that covers the frame.
type Field struct {
	frame.Size // of the lattice
	// Cells hold dx, dy, their Precision and a certainty.
	Cells []texel.Texel
}

// Precision indexes the inverse variance of a measured cell, up to a factor. It is near 0 where there is no texture.
const Precision = 2

// NewField returns a field that is sure that nothing moves.
func NewField(lattice frame.Size) Field {
	f := Field{lattice, make([]texel.Texel, lattice.Pixels())}
	for i := range f.Cells {
		f.Cells[i][texel.Certainty] = 1
	}
	return f
}

// A Resampler interpolates an image to another size. Halving takes the mean of four pixels.
type Resampler struct {
	From, To frame.Size
	at       []texel.Texel
}

// NewResampler prepares to resample between two sizes.
func NewResampler(from, to frame.Size) *Resampler {
	r := &Resampler{from, to, make([]texel.Texel, 0, to.Pixels())}
	scaleX, scaleY := Ratio(from, to)
	for y := range to.Height {
		for x := range to.Width {
			r.at = append(r.at, texel.Texel{(float32(x)+0.5)*scaleX - 0.5, (float32(y)+0.5)*scaleY - 0.5, 0, 1})
		}
	}
	return r
}

// Resample sets dst to src at the other size.
func (r *Resampler) Resample(dst, src []texel.Texel) { texel.Warp(dst, src, r.From.Width, r.at) }

// Map writes the map of a field's cells into dst, which has a texel for each pixel of the frame.
func (r *Resampler) Map(dst, cells []texel.Texel) model.Packed {
	r.Resample(dst, cells)
	for y := range r.To.Height {
		row := dst[y*r.To.Width:][:r.To.Width]
		for x := range row {
			row[x][0] += float32(x)
			row[x][1] += float32(y)
		}
	}
	return model.Packed{Size: r.To, Texels: dst}
}

// Ratio returns a's width and height over b's.
func Ratio(a, b frame.Size) (x, y float32) {
	return float32(a.Width) / float32(b.Width), float32(a.Height) / float32(b.Height)
}

// Half returns half of a size, rounded up.
func Half(s frame.Size) frame.Size {
	return frame.Size{Width: (s.Width + 1) / 2, Height: (s.Height + 1) / 2}
}
