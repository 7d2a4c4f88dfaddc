// Package pages tells the system how large buffers will be used.
package pages

// Large returns a zeroed buffer that will be filled whole. Where the system has huge
// pages it takes them, which spares most page faults and misses of the address cache.
func Large(length int) []byte {
	buffer := make([]byte, length)
	const hugePage = 2 << 20
	if length >= 2*hugePage {
		preferHuge(buffer)
	}
	return buffer
}
