// Package stats has the order statistics and the ways of picking samples that
// the methods share. gonum's stat.Quantile needs sorted input, and has neither
// of the definitions here.
package stats

import (
	"cmp"
	"math"
	"slices"
)

// Median returns the middle one of values, which must not be empty. Of two in
// the middle it is the greater, so the result is always one of the values.
func Median[T cmp.Ordered](values []T) T {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[len(sorted)/2]
}

// Quantile interpolates between the sorted values at position p(n − 1), as
// NumPy and R do by default. Every percentile that users see is this one.
// It is NaN without values, or for p outside [0, 1].
func Quantile(values []float64, p float64) float64 {
	if len(values) == 0 || !(p >= 0 && p <= 1) {
		return math.NaN()
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	below, share := math.Modf(p * float64(len(values)-1))
	if share == 0 {
		return sorted[int(below)]
	}
	return (1-share)*sorted[int(below)] + share*sorted[int(below)+1]
}

// Thin returns the middle entry of each of n equal parts of list.
// It returns list itself if n is 0, or no less than its length.
func Thin[T any](list []T, n int) []T {
	if n == 0 {
		return list
	}
	return pick(list, n, func(part int) int { return (2*part + 1) * len(list) / (2 * n) })
}

// Stratify returns one entry from each of n equal parts of list, or list itself
// if it has no more than n. The place within a part varies, so that the picks
// cannot lock onto the period of a periodic series.
func Stratify[T any](list []T, n int) []T {
	return pick(list, n, func(part int) int {
		start, end := part*len(list)/n, (part+1)*len(list)/n
		return start + int(Golden(part)*float64(end-start))
	})
}

func pick[T any](list []T, n int, index func(part int) int) []T {
	if n >= len(list) {
		return list
	}
	picked := make([]T, n)
	for part := range picked {
		picked[part] = list[index(part)]
	}
	return picked
}

// Golden is the golden-ratio sequence, which covers [0, 1) evenly and never repeats.
func Golden(i int) float64 {
	_, fraction := math.Modf(float64(i) * math.Phi)
	return fraction
}

// Indices returns 0, 1, …, n − 1.
func Indices(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}
