package donkey

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
)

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

// entry is a record that is not deleted.
type entry struct {
	record       tubRecord
	index        int
	image, place string
}

func (t *tubs) keep(record tubRecord, index int, deleted []int, imageFolder, place string) {
	if _, found := slices.BinarySearch(deleted, index); found {
		t.deleted++
		return
	}
	image, _ := record.text(imageKey)
	if image != "" {
		image = filepath.Join(imageFolder, image[strings.LastIndexAny(image, `/\`)+1:])
	}
	t.pending = append(t.pending, entry{record, index, image, place})
}

// addPending adds a tub's records, except the last ones if a power cut took their images.
func (t *tubs) addPending() {
	whole := len(t.pending)
	for whole > 0 && usertable.Start(t.pending[whole-1].image, 1) == "" {
		whole--
	}
	if whole == 0 { // no crash takes them all
		whole = len(t.pending)
	} else if lost := len(t.pending) - whole; lost > 0 {
		t.Notef("The recording is cut off: the images of its last %s are missing or empty.", english.Plural(lost, "record", ""))
	}
	for _, e := range t.pending[:whole] {
		t.add(e)
	}
	t.pending = nil
}

func (t *tubs) add(e entry) {
	record := e.record
	session, _ := record.text("_session_id")
	if e.index != t.index+1 || session != t.session {
		t.episode++
	}
	t.index, t.session = e.index, session
	t.images, t.places = append(t.images, e.image), append(t.places, e.place)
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
	t.addDriven(record)
	t.rows.Episodes = append(t.rows.Episodes, t.episode)
	t.rows.Count++
}

// addDriven adds the controls that moved the car. The pilot steers in every
// mode but "user", and sets the throttle in all those but "local_angle".
func (t *tubs) addDriven(record tubRecord) {
	mode, _ := record.text("user/mode")
	for _, control := range []string{"angle", "throttle"} {
		driver := "user/"
		if mode != "" && mode != "user" && (mode != "local_angle" || control == "angle") {
			driver, t.piloted = "pilot/", true
		}
		v, ok := record.number(driver + control)
		if !ok {
			v = math.NaN()
		}
		if !ok && driver+control == "pilot/angle" {
			t.unrecorded++
		}
		t.fields.set("driven/"+control, t.rows.Count, v, "", false)
	}
}

// chooseCommands takes what drove the car for the command: the user's controls
// unless the pilot ever had a turn, or else what the car's program sent to the motors.
func (t *tubs) chooseCommands() {
	has := func(path string) bool { _, ok := t.fields.index[path]; return ok }
	commands := []string{"user/angle", "user/throttle"}
	switch {
	case !has("user/angle") && !has("pilot/angle"):
		commands, t.unrecorded = []string{"steering", "angle", "throttle"}, 0
	case t.piloted || has("pilot/angle"):
		commands = []string{"driven/angle", "driven/throttle"}
	}
	t.fields.drop(func(f recording.Field) bool {
		return strings.HasPrefix(f.Path, "driven/") && !slices.Contains(commands, f.Path)
	})
	for i, f := range t.fields.fields {
		if slices.Contains(commands, f.Path) {
			t.fields.fields[i].Role, t.fields.fields[i].Meaning = recording.Command, recording.Rate
		}
	}
}
