//go:build amd64 || arm64

package texel

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2 || cpu.ARM64.HasASIMD

// The kernels take an even, positive n and check no bounds.

// locateVector fills each of dst with the weights across and down, the byte offset of the top-left neighbour, and
// the certainty.
//
//go:noescape
func locateVector(dst, at *Texel, n int, bounds *warpBounds)

// sampleVector replaces what locateVector left in dst by the samples.
//
//go:noescape
func sampleVector(dst, src *Texel, n, width int)

//go:noescape
func compareVector(p *partial, predicted *Texel, observed *Reading, judge *Texel, n int)

//go:noescape
func widenVector(dst *Texel, src *Reading, n int)
