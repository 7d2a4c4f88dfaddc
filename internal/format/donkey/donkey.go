// Package donkey reads a Donkey Car tub, or a folder of them: catalogs of JSON
// lines under a manifest, or the older JSON file per record.
package donkey

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/format/frametable"
	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/userfile"
)

// Detect reports whether path is a tub, or a folder of them.
func Detect(path string) bool { return len(tubsAt(path)) > 0 }

const imageKey = "cam/image_array"

func tubsAt(folder string) []string {
	isTub := func(folder string) bool {
		for _, name := range []string{"manifest.json", "meta.json"} {
			if data, _ := os.ReadFile(filepath.Join(folder, name)); bytes.Contains(data, []byte("image_array")) {
				return true
			}
		}
		return false
	}
	if isTub(folder) {
		return []string{folder}
	}
	if len(frametable.In(folder)) > 0 {
		return nil
	}
	return userfile.In(folder, func(name string) bool { return !imagefile.IsImage(name) && isTub(filepath.Join(folder, name)) })
}

// tubs gathers the records of one or more tubs.
type tubs struct {
	recording.Listed
	fields         fieldSet
	rows           recording.Samples
	images, places []string
	deleted        int
	entries        []entry
	piloted        bool
	unrecorded     int // frames that a pilot drove with controls that the tub lacks
	episode        int
}

// Open reads the records of the tubs at path.
func Open(_ context.Context, path string) (recording.Recording, error) {
	t := &tubs{fields: fieldSet{index: map[string]int{}}}
	for _, folder := range tubsAt(path) {
		read := t.readCatalogs
		if !userfile.Exists(filepath.Join(folder, "manifest.json")) {
			read = t.readRecordFiles
		}
		first := len(t.entries)
		if err := read(folder); err != nil {
			return nil, err
		}
		t.dropUnwritten(first)
	}
	t.dropOtherSizes()
	for i, e := range t.entries {
		t.add(e, i > 0 && e.follows(t.entries[i-1]))
	}
	if t.rows.Count == 0 {
		return nil, fmt.Errorf("%s is empty: it has no records that are not deleted", path)
	}
	if len(t.rows.Times) != t.rows.Count {
		t.rows.Times = nil
	}
	if t.deleted > 0 {
		t.Notef("%s left out.", english.Plural(t.deleted, "deleted record was", "deleted records were"))
	}
	t.chooseCommands()
	if t.unrecorded > 0 {
		t.Notef("An autopilot drove for %s without its controls being recorded, so those form no pairs.",
			english.Plural(t.unrecorded, "frame", ""))
	}
	t.AddRows(imagefile.Source(imageKey, func(i int) (string, string) { return t.images[i], t.places[i] }), t.rows)
	t.AddRows(recording.Source{
		Stream: recording.Stream{Name: "records", Type: "catalog", Fields: t.fields.fields},
		Column: func(i int) (recording.Column, error) { return t.fields.grown(i, t.rows.Count), nil },
	}, t.rows)
	return &t.Listed, nil
}

// readCatalogs reads a tub whose manifest's fifth line lists its catalogs and deleted records.
func (t *tubs) readCatalogs(folder string) error {
	path := filepath.Join(folder, "manifest.json")
	lines, err := userfile.ReadLines(path)
	if err != nil {
		return err
	}
	var manifest struct {
		Paths   []string `json:"paths"`
		Deleted []int    `json:"deleted_indexes"`
	}
	lines = slices.DeleteFunc(lines, func(line []byte) bool { return len(line) == 0 })
	if len(lines) < 5 {
		return fmt.Errorf("%s has %d lines, but a tub's manifest has five", path, len(lines))
	}
	if err := userfile.ParseJSON(lines[4], &manifest); err != nil {
		return fmt.Errorf("%s, line 5: %w", path, err)
	}
	slices.Sort(manifest.Deleted)
	for c, name := range manifest.Paths {
		path := filepath.Join(folder, filepath.Base(name))
		isLast := c == len(manifest.Paths)-1
		if isLast && c > 0 && !userfile.Exists(path) {
			t.Notef("%s was never written, so its records were lost.", filepath.Base(name))
			break
		}
		if lines, err = userfile.ReadLines(path); err != nil {
			return err
		}
		for i, line := range lines {
			if len(line) == 0 {
				continue
			}
			place := fmt.Sprintf("%s, line %d", path, i+1)
			var record tubRecord
			err := userfile.ParseJSON(line, &record)
			if err != nil && isLast && i == len(lines)-1 {
				t.Notef("%s is cut off: its last %d bytes, part of one record, were lost.", filepath.Base(name), len(line))
				continue
			} else if err != nil {
				return fmt.Errorf("%s: %w", place, err)
			}
			index, ok := record.number("_index")
			if !ok {
				return fmt.Errorf("%s: the record has no _index", place)
			}
			t.keep(record, int(index), manifest.Deleted, filepath.Join(folder, "images"), place)
		}
	}
	return nil
}

// readRecordFiles reads a tub with a record_N.json per frame.
func (t *tubs) readRecordFiles(folder string) error {
	var meta struct {
		Exclude []int `json:"exclude"`
	}
	if err := userfile.ReadJSON(filepath.Join(folder, "meta.json"), &meta); err != nil {
		return err
	}
	if path := filepath.Join(folder, "exclude.json"); userfile.Exists(path) {
		var excluded []int
		if err := userfile.ReadJSON(path, &excluded); err != nil {
			return err
		}
		meta.Exclude = append(meta.Exclude, excluded...)
	}
	slices.Sort(meta.Exclude)
	paths := userfile.In(folder, func(name string) bool { return strings.HasPrefix(name, "record_") && strings.HasSuffix(name, ".json") })
	// A power cut may leave several files unwritten. Damage is an error only if a whole record follows it.
	var damage []error
	for _, path := range paths {
		index, err := strconv.Atoi(strings.TrimPrefix(userfile.Stem(path), "record_"))
		if err != nil {
			continue
		}
		var record tubRecord
		if err := userfile.ReadJSON(path, &record); err != nil {
			damage = append(damage, err)
			continue
		} else if damage != nil {
			return damage[0]
		}
		t.keep(record, index, meta.Exclude, folder, path)
	}
	if len(damage) == len(paths) && damage != nil {
		return damage[0]
	} else if damage != nil {
		t.Notef("%s is cut off: %s lost.", filepath.Base(folder), english.Plural(len(damage), "record was", "records were"))
	}
	return nil
}
