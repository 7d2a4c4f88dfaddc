//go:build !amd64

package linalg

func decayVectors([]float64, float64) int { return 0 }
