package imagefile

import "golang.org/x/sys/cpu"

// unfilterVectors is unfilter with a pixel's bytes side by side. It reports false if it has done nothing.
func unfilterVectors(filter byte, row, filtered, above []byte, step int) bool {
	if !cpu.X86.HasAVX2 || filter != leftFilter && filter != meanFilter && filter != paethFilter {
		return false
	}
	reach := len(row) + rowPadding
	unfilterAVX2(row[:reach], filtered[:reach], above[:reach], step, filter)
	return true
}

//go:noescape
func unfilterAVX2(row, filtered, above []byte, step int, filter byte)
