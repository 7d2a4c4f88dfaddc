package linalg

// Lanes is the number of Lengths, which fill half of the vector registers.
const Lanes = 32

// Lengths are the distances from one node of a graph to each of some others.
type Lengths [Lanes]float64

// An Edge leads to a node of a graph.
type Edge struct {
	To     int
	Length float64
}

// Shorten lowers each of dst to the shortest way along one of the edges and on from there, where onward holds each
// node's lengths. It reports whether any fell. An edge to a node beyond onward is ignored.
func Shorten(dst *Lengths, edges []Edge, onward []Lengths) bool {
	return len(edges) > 0 && shorten(dst, edges, onward)
}

// shortenPlain is the plain twin of the assembly kernels.
func shortenPlain(dst *Lengths, edges []Edge, onward []Lengths) bool {
	least := *dst
	for _, e := range edges {
		if e.To < 0 || e.To >= len(onward) {
			continue
		}
		for lane, rest := range &onward[e.To] {
			if way := e.Length + rest; way < least[lane] {
				least[lane] = way
			}
		}
	}
	fell := least != *dst
	*dst = least
	return fell
}
