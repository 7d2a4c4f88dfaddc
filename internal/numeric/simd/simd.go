// Package simd holds the inner loops of learning. Each has a plain Go version
// that defines it, and assembly twins, chosen at run time, that give identical
// results because all of the arithmetic is on integers.
//
// GODEBUG=cpu.all=off turns the assembly off.
package simd

// Align is the number that every length passed to a kernel is a multiple of.
// It is the width of the widest vector, and of a cache line.
const Align = 64

// kernels is one implementation of every loop. The exported functions check
// bounds before they call one, and never pass it an empty slice.
type kernels struct {
	name             string
	distances        func(g *Grid, target, sources []byte, stride int) Cost
	blend            func(dst, a, b []byte, weight int)
	slopes           func(dst Slopes, a, b []byte)
	blendedDistances func(g *Grid, target, sources []byte, slopes Slopes) Cost
	filter           func(dst []int16, src []byte, taps []Tap)
	products         func(x, y, value, gain, target []int16, limit int, sums *Lanes)
	transpose        func(dst []byte, offsets []int32, src []byte, pitch int)
}

var plain = kernels{"plain Go", distancesPlain, blendPlain, slopesPlain, blendedDistancesPlain, filterPlain, productsPlain, transposePlain}

// available lists the implementations that this CPU can run, fastest first.
var available = append(assembly(), plain)

var active = available[0]

func require(condition bool) {
	if !condition {
		panic("simd: a kernel was given operands out of bounds")
	}
}

func aligned(length int) bool { return length > 0 && length%Align == 0 }
