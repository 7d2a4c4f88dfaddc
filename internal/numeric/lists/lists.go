// Package lists holds what package slices lacks. An empty result is nil.
package lists

import "slices"

// Map returns what f makes of each value.
func Map[T, U any](values []T, f func(T) U) []U {
	mapped := slices.Grow([]U(nil), len(values))
	for _, v := range values {
		mapped = append(mapped, f(v))
	}
	return mapped
}

// Resized returns n arbitrary values, in buffer's memory if that has room.
func Resized[S ~[]T, T any](buffer S, n int) S { return slices.Grow(buffer[:0], n)[:n] }

// Where returns the values that pass a test.
func Where[T any](values []T, keep func(T) bool) (kept []T) {
	for _, v := range values {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

// Cut splits values between each two neighbours that are apart. The runs share its memory.
func Cut[T any](values []T, apart func(a, b T) bool) (runs [][]T) {
	start := 0
	for i := 1; i <= len(values); i++ {
		if i == len(values) || apart(values[i-1], values[i]) {
			runs, start = append(runs, values[start:i]), i
		}
	}
	return runs
}
