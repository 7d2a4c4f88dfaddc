// Package split decides which frames of a log, or samples of a series, are held
// out. Neighbours in time are alike, so it holds out runs and never single ones.
package split

import "math"

// Length is how many of n samples make up a share.
func Length(n int, share float64) int { return int(math.Round(float64(n) * share)) }

// AtEpisode returns where a tail of about the given length starts. The cut moves
// to the nearest start of an episode, unless that would more than halve or
// double what it keeps or leaves.
func AtEpisode(episodes []int, tail int) int {
	n := len(episodes)
	ideal := max(0, n-tail)
	best, least := ideal, n
	for k := 1; k < n; k++ {
		// An episode that alone is the tail may be up to half of the whole.
		isLast := tail > 0 && episodes[k] == episodes[n-1] && 2*k >= n
		fits := 2*(n-k) >= tail && 2*k >= ideal && (n-k <= 2*tail || isLast)
		distance := max(k-ideal, ideal-k)
		if fits && episodes[k] != episodes[k-1] && distance < least {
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
