package frametable

import (
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/diffeolab/internal/format/userfile"
)

// pathFinder finds the files that a table names, though the table may have
// been written on another system or the folder moved since.
type pathFinder struct {
	folder string
	// tried collects every path looked at: any of them could change the result.
	tried   *[]string
	entries map[string]map[string]string // by folder, each entry's name by its folded form
}

// find returns the path of a named file, or the likeliest path if there is none.
func (f *pathFinder) find(name string) string {
	if name == "" {
		return ""
	}
	name = strings.ReplaceAll(name, `\`, "/")
	parts := strings.Split(name, "/")
	absolute := parts[0] == "" || strings.HasSuffix(parts[0], ":")
	plain := filepath.Join(f.folder, name)
	if absolute {
		// The copy beside the table comes first, as the folder may be a copy itself.
		for i := 1; i < len(parts); i++ {
			if path, ok := f.within(parts[i:]); ok {
				return path
			}
		}
		plain = filepath.FromSlash(name)
	}
	*f.tried = append(*f.tried, plain)
	if absolute || userfile.Exists(plain) {
		return plain
	}
	// The table may name files from the folder above: "run7/frames/1.png".
	for i := range min(2, len(parts)) {
		if path, ok := f.within(parts[i:]); ok && (i == 0 || fold(parts[0]) == fold(filepath.Base(f.folder))) {
			return path
		}
	}
	return plain
}

// within follows names down from the table's folder, without regard to letter case or Unicode form.
func (f *pathFinder) within(parts []string) (string, bool) {
	path := f.folder
	for _, part := range parts {
		if part == "." || part == ".." {
			path = filepath.Join(path, part)
			continue
		}
		if f.entries[path] == nil {
			f.entries[path] = map[string]string{}
			for _, name := range userfile.Names(path) {
				f.entries[path][name] = name
				if _, taken := f.entries[path][fold(name)]; !taken {
					f.entries[path][fold(name)] = name
				}
			}
		}
		name, ok := f.entries[path][part]
		if !ok {
			name, ok = f.entries[path][fold(part)]
		}
		if !ok {
			return "", false
		}
		path = filepath.Join(path, name)
	}
	*f.tried = append(*f.tried, path)
	return path, true
}

func fold(name string) string { return strings.ToLower(norm.NFKC.String(name)) }
