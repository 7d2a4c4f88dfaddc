//go:build !amd64

package square

const accelerated = false

func compareVector(*Sums, *float32, *float32, *float32, int, float32, float32) {}
