//go:build !amd64 && !arm64

package texel

var accelerated = false

func locateVector(_, _ *Texel, _ int, _ *warpBounds)                  { panic("no vector kernel") }
func sampleVector(_, _ *Texel, _, _ int)                              { panic("no vector kernel") }
func compareVector(_ *partial, _ *Texel, _ *Reading, _ *Texel, _ int) { panic("no vector kernel") }
func widenVector(_ *Texel, _ *Reading, _ int)                         { panic("no vector kernel") }
