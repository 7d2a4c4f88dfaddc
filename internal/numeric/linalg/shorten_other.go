//go:build !amd64 && !arm64

package linalg

func shorten(dst *Lengths, edges []Edge, onward []Lengths) bool {
	return shortenPlain(dst, edges, onward)
}
