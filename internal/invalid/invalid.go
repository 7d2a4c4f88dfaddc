// Package invalid lets the science blame a setting without knowing the pipeline.
package invalid

import "fmt"

// Error says that one setting is impossible. The pipeline finds its line by its TOML key.
type Error struct{ Key, Problem string }

func (e *Error) Error() string { return e.Key + ": " + e.Problem }

// Setting returns an *Error.
func Setting(key, format string, args ...any) error {
	return &Error{key, fmt.Sprintf(format, args...)}
}
