//go:build !unix

package history

// release does nothing: Windows trims a process's mapped pages by itself.
func release([]byte) {}
