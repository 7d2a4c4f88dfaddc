//go:build !amd64

package frame

func blendVectors([]uint32, []uint8, []uint32) int { return 0 }

func blendColourVectors([]uint8, []uint32, []taps, int) int { return 0 }
