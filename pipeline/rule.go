package pipeline

// InvalidIf is Invalid if broken, and otherwise nil. cmp.Or gives the first error of several such rules.
func InvalidIf(broken bool, key, format string, args ...any) error {
	if !broken {
		return nil
	}
	return Invalid(key, format, args...)
}
