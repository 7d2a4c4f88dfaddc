//go:build !amd64

package blend

import "example.com/diffeolab/internal/numeric/texel"

var accelerated = false

func twoVector(_, _, _ *texel.Texel, _ int, _ float32) { panic("no vector kernel") }

func threeVector(_, _, _, _ *texel.Texel, _ int, _ float32) { panic("no vector kernel") }

func weighVector(*texel.Texel, *[Layers]*texel.Texel, *texel.Texel, *Palette, int) {
	panic("no vector kernel")
}
