//go:build !amd64 && !arm64

package simd

func assembly() []kernels { return nil }
