package flow

import (
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/blend"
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
	// at places each pixel in the source. For an enlargement, it places the columns in each of the source's rows.
	at []texel.Texel
}

// NewResampler prepares to resample between two sizes.
func NewResampler(from, to frame.Size) *Resampler {
	sampled := frame.Size{Width: to.Width, Height: min(from.Height, to.Height)}
	r := &Resampler{from, to, make([]texel.Texel, 0, sampled.Pixels())}
	scaleX, scaleY := Ratio(from, sampled)
	for y := range sampled.Height {
		for x := range sampled.Width {
			r.at = append(r.at, texel.Texel{centre(x, scaleX), centre(y, scaleY), 0, 1})
		}
	}
	return r
}

func centre(pixel int, scale float32) float32 { return (float32(pixel)+0.5)*scale - 0.5 }

// Resample sets dst to src at the other size.
func (r *Resampler) Resample(dst, src []texel.Texel) {
	if r.To.Height <= r.From.Height {
		texel.Warp(dst, src, r.From.Width, r.at)
		return
	}
	// Several rows lie between the same two of the source, so those are widened once, a strip at a time.
	const strip = 256
	var rows [2][strip]texel.Texel
	_, scale := Ratio(r.From, r.To)
	for left := 0; left < r.To.Width; left += strip {
		width, widened := min(strip, r.To.Width-left), 0
		for y := range r.To.Height {
			above, share := texel.Cell(centre(y, scale), r.From.Height)
			below := min(above+1, r.From.Height-1)
			for ; widened <= below; widened++ {
				texel.Warp(rows[widened%2][:width], src, r.From.Width, r.at[widened*r.To.Width+left:])
			}
			blend.Two(dst[y*r.To.Width+left:][:width], rows[above%2][:], rows[below%2][:], share)
		}
	}
}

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
