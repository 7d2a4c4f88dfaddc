// Package codehash identifies the code that a package depends on, from source
// that is embedded in the program.
//
// A package's hash covers its own files and assets, but not its tests; those of
// every package of the module that it imports, directly or not; the versions of
// the other modules; and the compiler and its target.
package codehash

import (
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/diffeolab/pipeline/content"
)

// A Source is the module's source. It is safe for concurrent use.
type Source struct {
	Module string           // its path
	Roots  map[string]fs.FS // by top-level folder

	packages sync.Map // folder → func() (pkg, error)
}

type pkg struct {
	hash    string   // of its own files
	imports []string // folders within the module
}

// Hash returns the hash of the package with the given import path.
func (s *Source) Hash(importPath string) (string, error) {
	hashes := map[string]string{}
	for dirs := []string{strings.TrimPrefix(importPath, s.Module+"/")}; len(dirs) > 0; dirs = dirs[1:] {
		dir := dirs[0]
		if hashes[dir] != "" {
			continue
		}
		load, _ := s.packages.LoadOrStore(dir, sync.OnceValues(func() (pkg, error) { return s.load(dir) }))
		p, err := load.(func() (pkg, error))()
		if err != nil {
			return "", fmt.Errorf("the source of %s is not built in: %w", dir, err)
		}
		hashes[dir] = p.hash
		dirs = append(dirs, p.imports...)
	}
	text := []byte(toolchain())
	for _, dir := range slices.Sorted(maps.Keys(hashes)) {
		text = fmt.Appendln(text, dir, hashes[dir])
	}
	return content.Bytes(text), nil
}

var toolchain = sync.OnceValue(func() string {
	text := fmt.Appendln(nil, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Replace != nil {
				module = module.Replace
			}
			text = fmt.Appendln(text, module.Path, module.Version, module.Sum)
		}
		for _, setting := range build.Settings {
			// These choose instructions and files, and so how numbers round.
			if slices.Contains([]string{"GOAMD64", "GOARM64", "GOEXPERIMENT", "-tags"}, setting.Key) {
				text = fmt.Appendln(text, setting.Key, setting.Value)
			}
		}
	}
	return string(text)
})

func (s *Source) load(dir string) (pkg, error) {
	top, below, _ := strings.Cut(dir, "/")
	root := s.Roots[top]
	if root == nil {
		return pkg{}, fs.ErrNotExist
	}
	var p pkg
	var listing []byte
	start := path.Clean(below)
	err := fs.WalkDir(root, start, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != start && (entry.Name() == "testdata" || isPackage(root, name)):
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		data, err := fs.ReadFile(root, name)
		listing = fmt.Appendln(listing, name, content.Bytes(data))
		if err != nil || !strings.HasSuffix(name, ".go") {
			return err
		}
		imports, err := s.imports(name, data)
		p.imports = append(p.imports, imports...)
		return err
	})
	if err == nil && listing == nil {
		err = errors.New("no files")
	}
	p.hash = content.Bytes(listing)
	return p, err
}

func isPackage(root fs.FS, dir string) bool {
	entries, _ := fs.ReadDir(root, dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasSuffix(e.Name(), ".go") })
}

func (s *Source) imports(name string, source []byte) ([]string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if dir, ours := strings.CutPrefix(importPath, s.Module+"/"); ours {
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}
