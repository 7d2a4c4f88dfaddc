// Package split decides which frames of a log, or samples of a series, are held
// out. Neighbours in time are alike, so it holds out runs and never single ones.
package split

import "math"

// Length is how many of n samples make up a share.
func Length(n int, share float64) int { return int(math.Round(float64(n) * share)) }

// A Rule says whether a tail may start at sample k, which starts an episode, instead of having the given length.
type Rule func(episodes []int, k, tail int) bool

// Near lets the tail, and what it leaves, grow or shrink by a little more than from a fifth to one episode in three.
func Near(episodes []int, k, tail int) bool {
	const slack = 1.75
	isNear := func(got, want int) bool {
		return float64(got) <= slack*float64(want) && float64(want) <= slack*float64(got)
	}
	return isNear(len(episodes)-k, tail) && isNear(k, len(episodes)-tail)
}

// WholeScenes is for simulations, in which an unseen scene matters more than the
// share: the tail may halve or double, and a last episode may be half of the whole.
func WholeScenes(episodes []int, k, tail int) bool {
	n := len(episodes)
	isLast := tail > 0 && episodes[k] == episodes[n-1] && 2*k >= n
	return 2*(n-k) >= tail && 2*k >= n-tail && (n-k <= 2*tail || isLast)
}

// AtEpisode returns where a tail of about the given length starts. The cut moves
// to the nearest start of an episode that the rule allows.
func AtEpisode(episodes []int, tail int, allows Rule) int {
	n := len(episodes)
	ideal := max(0, n-tail)
	best, least := ideal, n
	for k := 1; k < n; k++ {
		distance := max(k-ideal, ideal-k)
		if episodes[k] != episodes[k-1] && distance < least && allows(episodes, k, tail) {
			best, least = k, distance
		}
	}
	return best
}

// HoldsBlock reports whether a block is among a share of evenly spaced ones:
// those at which the running share passes a whole number.
func HoldsBlock(block int, share float64) bool {
	const rounding = 1e-9 // so that a product meant to be whole is not just below it
	due := func(blocks int) int { return int(share*float64(blocks) + rounding) }
	return due(block+1) > due(block)
}
