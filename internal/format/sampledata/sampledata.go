// Package sampledata finds public recordings for tests.
package sampledata

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of a public sample in ../shared/data beside the
// checkout, and skips the test if it is not there.
func Path(t testing.TB, name string) string {
	t.Helper()
	for root := ".."; len(root) < 20; root = filepath.Join(root, "..") {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			path := filepath.Join(root, "..", "shared", "data", name)
			if _, err := os.Stat(path); err == nil {
				return path
			}
			break
		}
	}
	t.Skipf("the sample %s is absent", name)
	return ""
}
