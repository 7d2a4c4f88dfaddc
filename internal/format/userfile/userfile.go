// Package userfile lists the folders and reads the text files that recordings are made of.
package userfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
)

// Exists reports whether there is a file or folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Names returns a folder's entries in natural order, without hidden ones
// such as the "._" files that macOS leaves.
func Names(folder string) []string {
	entries, _ := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	slices.SortFunc(names, naming.CompareNatural)
	return names
}

// In returns the paths of a folder's entries whose names pass a test, in natural order.
func In(folder string, keep func(name string) bool) []string {
	var paths []string
	for _, name := range Names(folder) {
		if keep(name) {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// Stem is a file's name without its extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// List names files in a message, without their folders.
func List(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	return naming.List(names)
}

// IsFolder reports whether there is a folder at path.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
