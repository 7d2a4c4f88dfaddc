package linalg

import "golang.org/x/sys/cpu"

// shortenNEON is shortenPlain for one edge or more, without its report.
//
//go:noescape
func shortenNEON(dst *Lengths, edges []Edge, onward []Lengths)

func shorten(dst *Lengths, edges []Edge, onward []Lengths) bool {
	if !cpu.ARM64.HasASIMD {
		return shortenPlain(dst, edges, onward)
	}
	before := *dst
	shortenNEON(dst, edges, onward)
	return before != *dst
}
