package toseries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/format"
	"example.com/diffeolab/internal/format/frametable"
	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/naming"
)

// minFrames tells a folder of frames from one of tables with a few plots.
const minFrames = 30

// add reads a file or folder, as a log if it is one and else as tables.
func (r *reader) add(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	var table *usertable.Table
	var tableErr error
	switch kind := kindOf(path); {
	case info.IsDir():
	case kind == frameKind:
		return fmt.Errorf("%s is a single frame: give the folder that holds the frames", path)
	case kind == tableKind:
		table, tableErr = usertable.Read(path, usertable.Options{})
		if tableErr == nil && !slices.ContainsFunc(table.Columns, listsFrames) {
			r.tables = append(r.tables, table)
			return nil
		}
	}
	log, _, err := format.Open(ctx, path, format.Options{})
	if err == nil {
		var p *part
		defer func() {
			if p != nil && p.unranged != nil {
				r.waiting = append(r.waiting, log)
			} else {
				_ = log.Close() // it was only read
			}
		}()
		many := slices.ContainsFunc(log.Streams(), func(s recording.Stream) bool { return s.Count >= minFrames })
		if !many && info.IsDir() && r.addFolder(ctx, path) == nil {
			return nil
		}
		p, err = r.readLog(ctx, path, log)
		r.logs = append(r.logs, p)
		r.Files = append(r.Files, log.Files()...)
		return err
	}
	switch {
	case info.IsDir() && (errors.Is(err, format.ErrUnknown) || holdsTable(path)):
		return r.addFolder(ctx, path)
	case !errors.Is(err, format.ErrUnknown):
		return err
	case table == nil && tableErr == nil:
		table, tableErr = usertable.Read(path, usertable.Options{})
	}
	r.tables = append(r.tables, table)
	return tableErr
}

// listsFrames reports whether a column may hold images, or the names of their files.
func listsFrames(c *usertable.Column) bool {
	return c.Binary || naming.Key(c.Name) == "image" || !c.IsNumeric() && kindOf(cmp.Or(c.Text()...)) == frameKind
}

func holdsTable(folder string) bool {
	entries, _ := os.ReadDir(folder) // one that cannot be read holds none
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return IsTable(e.Name()) })
}

// IsTable reports whether a file is named as a table.
func IsTable(path string) bool { return kindOf(path) == tableKind }

// addFolder adds the kind of file that fills most of the folder, from the first
// level that has any data.
func (r *reader) addFolder(ctx context.Context, root string) error {
	for level := []string{root}; len(level) > 0; {
		files, bytes := map[string][]string{}, map[string]int64{}
		var below []string
		for _, dir := range level {
			entries, err := os.ReadDir(dir)
			if err != nil {
				return err
			}
			slices.SortFunc(entries, func(a, b fs.DirEntry) int { return naming.CompareNatural(a.Name(), b.Name()) })
			for _, entry := range entries {
				path := filepath.Join(dir, entry.Name())
				info, err := os.Stat(path)
				switch kind := kindOf(path); {
				case kind == noKind, kind == frameKind:
				case err != nil:
					return err
				case entry.IsDir():
					below = append(below, path)
				case info.Mode().IsRegular():
					files[kind], bytes[kind] = append(files[kind], path), bytes[kind]+info.Size()
				}
			}
		}
		level = below
		if len(files) == 0 {
			continue
		}
		kinds := slices.Sorted(maps.Keys(files))
		most := slices.MaxFunc(kinds, func(a, b string) int { return cmp.Compare(bytes[a], bytes[b]) })
		r.notef("Read %s in the folder.", english.Plural(len(files[most]), most+" file", ""))
		for _, path := range files[most] {
			if err := r.add(ctx, path); err != nil {
				return err
			}
		}
		return nil
	}
	return fmt.Errorf("%s holds no tables, frames or logs", root)
}

const (
	noKind    = ""
	frameKind = "image"
	tableKind = "table"
)

// kindOf groups the files that belong together. Documents have noKind.
func kindOf(path string) string {
	name := strings.ToLower(filepath.Base(path))
	for _, prefix := range []string{".", "~$", "__macosx", "readme", "license", "licence", "thumbs.db", "desktop.ini"} {
		if strings.HasPrefix(name, prefix) {
			return noKind
		}
	}
	documents := []string{".md", ".pdf", ".html", ".json", ".yaml", ".yml", ".toml", ".py", ".ipynb", ".zip"}
	switch {
	case imagefile.IsImage(name):
		return frameKind
	case frametable.IsTable(name):
		return tableKind
	case slices.Contains(documents, filepath.Ext(name)):
		return noKind
	}
	return cmp.Or(filepath.Ext(name), "plain")
}
