//go:build !amd64

package imagefile

func unfilterVectors(byte, []byte, []byte, []byte, int) bool { return false }
