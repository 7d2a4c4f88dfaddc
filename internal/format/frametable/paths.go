package frametable

import (
	"cmp"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/userfile"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/numeric/lists"
)

// pathFinder finds the files that a table names, though the table may have
// been written on another system or the folder moved since.
type pathFinder struct {
	folder string
	// subfolder holds the files, if they are not where the table says.
	subfolder string
	// tried collects every path looked at: any of them could change the result.
	tried   *[]string
	entries map[string]map[string]string // by folder, each entry's name by its folded form
}

// newPathFinder settles by a column's first file where all of them are, so that a lost one is never taken from elsewhere.
func newPathFinder(l *recording.Listed, table *usertable.Table, column *usertable.Column) *pathFinder {
	folder, err := filepath.Abs(filepath.Dir(table.Path))
	if err != nil {
		folder = filepath.Dir(table.Path)
	}
	f := &pathFinder{folder: folder, tried: &l.Tried, entries: map[string]map[string]string{}}
	first := cmp.Or(column.Text()...)
	if first == "" || userfile.Exists(f.find(first)) {
		return f
	}
	name, parent := lastParts(first, 1), filepath.Dir(lastParts(first, 2))
	holders := lists.Where(imageFolders(folder), func(holder string) bool {
		// Another camera's folder may have files of the same names.
		isOther := parent != "." && fold(parent) != fold(filepath.Base(holder)) && len(ImageColumns(table)) > 1
		return !isOther && userfile.Exists(filepath.Join(holder, name))
	})
	alike := lists.Where(holders, func(holder string) bool { return fold(filepath.Base(holder)) == fold(parent) })
	if len(alike) > 0 {
		holders = alike
	}
	if len(holders) == 1 {
		f.subfolder = holders[0]
	}
	return f
}

// lastParts returns the end of a path that was written on any system.
func lastParts(path string, count int) string {
	parts := strings.Split(strings.ReplaceAll(path, `\`, "/"), "/")
	return filepath.Join(parts[max(0, len(parts)-count):]...)
}

// find returns the path of a named file, or the likeliest path if there is none.
func (f *pathFinder) find(name string) string {
	if name == "" {
		return ""
	}
	if f.subfolder != "" {
		path := filepath.Join(f.subfolder, lastParts(name, 1))
		*f.tried = append(*f.tried, path)
		return path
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
