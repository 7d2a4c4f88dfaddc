//go:build !amd64

package linalg

func dots(depth int, a strided, b []float64) [dotRows][2]float64 { return dotsPlain(depth, a, b) }

func addPairs(_, _, _ int, _, _, _ strided) int { return 0 }
