// Package userfile lists the folders and reads the text files that recordings are made of.
package userfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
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
	names := lists.Where(lists.Map(entries, os.DirEntry.Name), func(name string) bool { return !strings.HasPrefix(name, ".") })
	slices.SortFunc(names, naming.CompareNatural)
	return names
}

// In returns the paths of a folder's entries whose names pass a test, in natural order.
func In(folder string, keep func(name string) bool) []string {
	return lists.Map(lists.Where(Names(folder), keep), func(name string) string { return filepath.Join(folder, name) })
}

// Stem is a file's name without its extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// List names files in a message, without their folders.
func List(paths []string) string { return naming.List(lists.Map(paths, filepath.Base)) }

// IsFolder reports whether there is a folder at path.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
