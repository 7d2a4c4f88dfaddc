package blend

import (
	"golang.org/x/sys/cpu"

	"example.com/diffeolab/internal/numeric/texel"
)

var accelerated = cpu.X86.HasAVX2

// twoVector and threeVector take an even, positive n.
//
//go:noescape
func twoVector(dst, a, b *texel.Texel, n int, share float32)

//go:noescape
func threeVector(dst, before, centre, after *texel.Texel, n int, side float32)

//go:noescape
func weighVector(dst *texel.Texel, layers *[Layers]*texel.Texel, keys *texel.Texel, p *Palette, n int)
