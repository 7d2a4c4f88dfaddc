package bagtest

import (
	"os"
	"path/filepath"
	"testing"
)

// Save writes content to a file of the given name in a new temporary folder.
func Save(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// Load returns a file's content.
func Load(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// SQLiteBytes returns the content of the file that SQLite writes.
func SQLiteBytes(t testing.TB, messages []Message, options Options) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bag.db3")
	if err := SQLite(path, messages, options); err != nil {
		t.Fatal(err)
	}
	return Load(t, path)
}
