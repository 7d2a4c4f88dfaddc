package frame

import "golang.org/x/sys/cpu"

// blendColourVectors does the start of blendColumns, and returns how many pixels it made.
func blendColourVectors(row []uint8, blended []uint32, across []taps, channels int) int {
	if channels != 3 || !cpu.X86.HasAVX2 {
		return 0
	}
	// A vector has a fourth lane, which must not read or write past the row's last pixel.
	done := len(across) - 1
	for done > 0 && 3*(across[done-1].first+len(across[done-1].weights)) == len(blended) {
		done--
	}
	if done > 0 {
		blendColoursAVX2(row[:3*done+1], blended, across[:done])
	}
	return done
}

// blendColoursAVX2 needs at least one pixel, and a weight for each.
//
//go:noescape
func blendColoursAVX2(row []uint8, blended []uint32, across []taps)
