//go:build !unix

package pages

// Release does nothing: Windows trims a process's mapped pages by itself.
func Release([]byte) {}
