package publish

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/scratch"
)

// The records in results/NAME.
const (
	manifestFile   = "manifest.json"
	provenanceFile = "provenance.json"
	formatVersion  = 1
)

// A Target is the pair of folders that one experiment writes.
type Target struct {
	Out   string // holds results/ and figures/
	Name  string
	Owner string // the same on every machine
}

// A manifest says whose the folders are, and which files in them. It holds
// nothing about the machine, so that it can be committed with the results.
type manifest struct {
	Format  int               `json:"format"`
	Owner   string            `json:"owner"`
	Recipes map[string]string `json:"recipes"` // by stage
	Files   map[string]record `json:"files"`   // by Item.Path
}

type record struct {
	Stage string `json:"stage"`
	Hash  string `json:"hash"`
	// Also holds other contents that are ours while the file is being replaced.
	Also []string `json:"also,omitempty"`
}

// Dir returns one of the target's folders.
func (t Target) Dir(folder pipeline.Folder) string {
	return filepath.Join(t.Out, string(folder), t.Name)
}

// Locate returns the path of an item.
func (t Target) Locate(item string) string { return filepath.Join(t.Out, filepath.FromSlash(item)) }

func (t Target) recordPath(name string) string { return filepath.Join(t.Dir(pipeline.Results), name) }

// A TakenError says that a target belongs to another experiment.
type TakenError struct {
	Dir, Owner string
	recipes    map[string]string
}

func (e *TakenError) Error() string {
	return fmt.Sprintf("%s holds the results of another experiment (%s); "+
		"choose another --name or --out, or delete that folder", e.Dir, e.Owner)
}

// SameWork reports whether the owner last asked for just what an experiment
// does now, as it did if only a file has moved. Publishing on the owner's
// behalf then replaces nothing with anything different.
func (e *TakenError) SameWork(stages []*experiment.Stage, recipes map[*experiment.Stage]string) bool {
	matched := 0
	for _, stage := range stages {
		if e.recipes[stage.Name] == recipes[stage] {
			matched++
		} else if stage.Wanted {
			return false
		}
	}
	return matched == len(e.recipes)
}

// Available returns a *TakenError if the target is another experiment's.
func (t Target) Available() error {
	_, err := t.readManifest()
	return err
}

// Writable returns an error unless files can be made in the target's folders. It makes neither.
func (t Target) Writable() error {
	for _, folder := range []pipeline.Folder{pipeline.Results, pipeline.Figures} {
		dir := t.Dir(folder)
		for !exists(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		probe, err := scratch.Dir(dir)
		if failure, ok := errors.AsType[*fs.PathError](err); ok && exists(dir) { // another run removes it if it is empty
			return fmt.Errorf("cannot write to %s: %w; choose another --out", dir, failure.Err)
		}
		_ = os.Remove(probe)
	}
	return nil
}

// readManifest returns an empty manifest if there is none.
func (t Target) readManifest() (manifest, error) {
	file := t.recordPath(manifestFile)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 { // as a power cut may leave it
		return manifest{}, nil
	} else if err != nil {
		return manifest{}, err
	}
	var m manifest
	if err := json.Unmarshal(data, &m); err != nil || m.Format != formatVersion {
		return manifest{}, fmt.Errorf("%s is damaged, or is not a manifest of format %d; "+
			"delete it, or choose another --name", file, formatVersion)
	}
	if m.Owner != t.Owner {
		return manifest{}, &TakenError{Dir: t.Dir(pipeline.Results), Owner: m.Owner, recipes: m.Recipes}
	}
	// A folder that was copied or renamed still lists the original's files.
	maps.DeleteFunc(m.Files, func(item string, _ record) bool { return !t.holds(item) })
	return m, nil
}

func (t Target) holds(item string) bool {
	folder, rest, _ := strings.Cut(item, "/")
	return (folder == string(pipeline.Results) || folder == string(pipeline.Figures)) &&
		content.Within(rest, t.Name) && path.Clean(item) == item && filepath.IsLocal(filepath.FromSlash(item))
}

// writeRecord replaces a JSON file unless it is the same already.
func (t Target) writeRecord(name string, value any) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	if old, _ := os.ReadFile(t.recordPath(name)); bytes.Equal(old, data.Bytes()) {
		return nil
	}
	if err := os.MkdirAll(t.Dir(pipeline.Results), 0o777); err != nil {
		return err
	}
	return scratch.WriteFile(t.recordPath(name), t.Dir(pipeline.Results), data.Bytes())
}

// Folders lists those below out that belong to an experiment: the named ones,
// and all that have a manifest.
func Folders(out string, names ...string) []string {
	entries, _ := os.ReadDir(filepath.Join(out, string(pipeline.Results)))
	for _, entry := range entries {
		if exists(Target{Out: out, Name: entry.Name()}.recordPath(manifestFile)) {
			names = append(names, entry.Name())
		}
	}
	var folders []string
	for _, name := range names {
		t := Target{Out: out, Name: name}
		folders = append(folders, t.Dir(pipeline.Results), t.Dir(pipeline.Figures))
	}
	return folders
}
