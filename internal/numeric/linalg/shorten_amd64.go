package linalg

// shortenAVX2 is shortenPlain for one edge or more.
//
//go:noescape
func shortenAVX2(dst *Lengths, edges []Edge, onward []Lengths) bool

func shorten(dst *Lengths, edges []Edge, onward []Lengths) bool {
	if !hasAVX2 {
		return shortenPlain(dst, edges, onward)
	}
	return shortenAVX2(dst, edges, onward)
}
