// Package donkey reads a Donkey Car tub, or a folder of them: catalogs of JSON
// lines under a manifest, or the older JSON file per record.
package donkey

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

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

	// The last record, which the next must follow to share its episode.
	index, episode int
	session        string
}

// Open reads the records of the tubs at path.
func Open(_ context.Context, path string) (recording.Recording, error) {
	t := &tubs{fields: fieldSet{index: map[string]int{}}}
	for _, folder := range tubsAt(path) {
		read := t.readCatalogs
		if !userfile.Exists(filepath.Join(folder, "manifest.json")) {
			read = t.readRecordFiles
		}
		t.episode++
		if err := read(folder); err != nil {
			return nil, err
		}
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
	if err := json.Unmarshal(lines[4], &manifest); err != nil {
		return fmt.Errorf("%s, line 5: %w", path, err)
	}
	slices.Sort(manifest.Deleted)
	for c, name := range manifest.Paths {
		path := filepath.Join(folder, filepath.Base(name))
		if lines, err = userfile.ReadLines(path); err != nil {
			return err
		}
		for i, line := range lines {
			if len(line) == 0 {
				continue
			}
			place := fmt.Sprintf("%s, line %d", path, i+1)
			var record tubRecord
			err := json.Unmarshal(line, &record)
			if err != nil && c == len(manifest.Paths)-1 && i == len(lines)-1 {
				t.Notef("%s is cut off: its last %d bytes, part of one record, were lost.", filepath.Base(name), len(line))
				continue
			} else if err != nil {
				return fmt.Errorf("%s: %w", place, err)
			}
			index, ok := record.number("_index")
			if !ok {
				return fmt.Errorf("%s: the record has no _index", place)
			}
			t.add(record, int(index), manifest.Deleted, filepath.Join(folder, "images"), place)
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
	slices.Sort(meta.Exclude)
	paths := userfile.In(folder, func(name string) bool { return strings.HasPrefix(name, "record_") && strings.HasSuffix(name, ".json") })
	for i, path := range paths {
		index, err := strconv.Atoi(strings.TrimPrefix(userfile.Stem(path), "record_"))
		if err != nil {
			continue
		}
		var record tubRecord
		if err := userfile.ReadJSON(path, &record); err != nil && i == len(paths)-1 {
			t.Notef("%s is cut off: one record was lost.", filepath.Base(path))
			continue
		} else if err != nil {
			return err
		}
		t.add(record, index, meta.Exclude, folder, path)
	}
	return nil
}

// tubRecord is one frame's entry in a tub.
type tubRecord map[string]json.RawMessage

func (r tubRecord) number(key string) (float64, bool) {
	v, err := strconv.ParseFloat(string(r[key]), 64)
	return v, err == nil
}

func (r tubRecord) text(key string) (string, bool) {
	var text string
	ok := bytes.HasPrefix(r[key], []byte(`"`)) && json.Unmarshal(r[key], &text) == nil
	return text, ok
}

func (t *tubs) add(record tubRecord, index int, deleted []int, imageFolder, place string) {
	if _, found := slices.BinarySearch(deleted, index); found {
		t.deleted++
		return
	}
	session, _ := record.text("_session_id")
	if index != t.index+1 || session != t.session {
		t.episode++
	}
	t.index, t.session = index, session
	image, _ := record.text(imageKey)
	if image != "" {
		image = filepath.Join(imageFolder, image[strings.LastIndexAny(image, `/\`)+1:])
	}
	t.images, t.places = append(t.images, image), append(t.places, place)
	for _, key := range []string{"_timestamp_ms", "milliseconds"} {
		if ms, ok := record.number(key); ok {
			t.rows.Times = append(t.rows.Times, time.Duration(ms)*time.Millisecond)
			break
		}
	}
	for _, key := range slices.Sorted(maps.Keys(record)) {
		if strings.HasPrefix(key, "_") || key == imageKey {
			continue
		}
		if v, ok := record.number(key); ok {
			t.fields.set(key, t.rows.Count, v, "", false)
		} else if text, ok := record.text(key); ok {
			t.fields.set(key, t.rows.Count, 0, text, true)
		}
	}
	// In the local modes the pilot steers, and in "local" it also sets the throttle.
	mode, _ := record.text("user/mode")
	for _, control := range []string{"angle", "throttle"} {
		driver := "user/"
		if mode == "local" || mode == "local_angle" && control == "angle" {
			driver = "pilot/"
		}
		v, ok := record.number(driver + control)
		if !ok {
			v = math.NaN()
		}
		t.fields.set("driven/"+control, t.rows.Count, v, "", false)
	}
	t.rows.Episodes = append(t.rows.Episodes, t.episode)
	t.rows.Count++
}

// chooseCommands takes what drove the car for the command: the user's controls
// unless the pilot ever had a turn.
func (t *tubs) chooseCommands() {
	driver := "user/"
	if _, piloted := t.fields.index["pilot/angle"]; piloted {
		driver = "driven/"
	} else {
		t.fields.drop(func(f recording.Field) bool { return strings.HasPrefix(f.Path, "driven/") })
	}
	for i := range t.fields.fields {
		if f := &t.fields.fields[i]; f.Path == driver+"angle" || f.Path == driver+"throttle" {
			f.Role, f.Meaning = recording.Command, recording.Rate
		}
	}
}
