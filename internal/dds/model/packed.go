package model

import (
	"math"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/texel"
)

// Packed is a map laid out for the vector kernels: each texel holds x, y and the certainty.
type Packed struct {
	frame.Size
	WrapX  bool
	Texels []texel.Texel
}

// Pack reuses buffer if it has room. Nothing is known of a source out of view.
func (m *Map) Pack(buffer []texel.Texel) Packed {
	texels := lists.Resized(buffer, len(m.X))
	for i := range texels {
		texels[i] = texel.Texel{m.X[i], m.Y[i]}
		if m.InView(float64(m.X[i]), float64(m.Y[i])) {
			texels[i][texel.Certainty] = m.Certainty[i]
		}
	}
	return Packed{m.Size, m.WrapX, texels}
}

// Warp sets dst(s) = src(φ(s)), and multiplies its certainty by γ(s).
func (p Packed) Warp(dst, src []texel.Texel) { p.warp(dst, src, 0) }

// Compose is Warp for the texels of an earlier map, whose x stays continuous across the seam of a frame that wraps.
func (p Packed) Compose(dst, earlier []texel.Texel) { p.warp(dst, earlier, float32(p.Width)) }

// warp adds perTurn to the first of src's values for each turn to the right around a frame that wraps.
func (p Packed) warp(dst, src []texel.Texel, perTurn float32) {
	width, at := p.Width, p.Texels
	if !p.WrapX {
		texel.Warp(dst, src, width, at)
		return
	}
	below := min(1, p.Height-1) * width
	for i := range dst {
		floor := math.Floor(float64(at[i][0]))
		turns := math.Floor(floor / float64(width))
		left := min(max(int(floor-turns*float64(width)), 0), width-1)
		y, fy := texel.Cell(at[i][1], p.Height)
		row, right, fx := src[y*width:], left+1, at[i][0]-float32(floor)
		if right == width {
			right, turns = 0, turns+float64(fx)
		}
		dst[i] = texel.Blend(&row[left], &row[right], &row[below+left], &row[below+right], fx, fy)
		dst[i][0] += perTurn * float32(turns)
		dst[i][texel.Certainty] *= at[i][texel.Certainty]
	}
}
