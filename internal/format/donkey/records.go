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

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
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

// time reads whichever timestamp the tub's version wrote.
func (r tubRecord) time() (time.Duration, bool) {
	for _, key := range []string{"_timestamp_ms", "milliseconds"} {
		if ms, ok := r.number(key); ok {
			return time.Duration(ms) * time.Millisecond, true
		}
	}
	text, _ := r.text("timestamp")
	moment, err := time.Parse(time.DateTime, text)
	return time.Duration(moment.UnixNano()), err == nil
}

// entry is a record that is not deleted.
type entry struct {
	record       tubRecord
	index        int
	session      string // unique among the tubs
	image, place string
}

func (e entry) follows(last entry) bool { return e.index == last.index+1 && e.session == last.session }

func (t *tubs) keep(record tubRecord, index int, deleted []int, imageFolder, place string) {
	if _, found := slices.BinarySearch(deleted, index); found {
		t.deleted++
		return
	}
	image, _ := record.text(imageKey)
	if image != "" {
		image = filepath.Join(imageFolder, image[strings.LastIndexAny(image, `/\`)+1:])
	}
	session, _ := record.text("_session_id")
	t.entries = append(t.entries, entry{record, index, imageFolder + session, image, place})
}

// dropUnwritten leaves out the last records of the tub that starts at entry first, if a power cut took their images.
func (t *tubs) dropUnwritten(first int) {
	whole := len(t.entries)
	for whole > first && usertable.Start(t.entries[whole-1].image, 1) == "" {
		whole--
	}
	if lost := len(t.entries) - whole; lost > 0 && whole > first { // no crash takes them all
		t.Notef("The recording is cut off: the images of its last %s are missing or empty.", english.Plural(lost, "record", ""))
		t.entries = t.entries[:whole]
	}
}

// dropOtherSizes keeps the runs of the commonest size. A car adds to its tub each time that it starts, perhaps with another camera.
func (t *tubs) dropOtherSizes() {
	const restart = 5 * time.Second // a car's program takes longer to start
	runs := lists.Cut(t.entries, func(a, b entry) bool {
		before, _ := a.record.time()
		after, _ := b.record.time()
		return a.session != b.session || (after-before).Abs() > restart
	})
	bySize, commonest := map[frame.Size][]entry{}, frame.Size{}
	for _, run := range runs {
		picture, err := imagefile.Read(run[0].image)
		if err != nil {
			return // reported, with its place, when the frame is wanted
		}
		bySize[picture.Size] = append(bySize[picture.Size], run...)
		if len(bySize[picture.Size]) > len(bySize[commonest]) {
			commonest = picture.Size
		}
	}
	if others := len(t.entries) - len(bySize[commonest]); others > 0 {
		t.Notef("The camera's size changed between runs. Those at %v were read, and %s left out.",
			commonest, english.Plural(others, "record was", "records were"))
		t.entries = bySize[commonest]
	}
}

func (t *tubs) add(e entry, continues bool) {
	record := e.record
	if !continues {
		t.episode++
	}
	t.images, t.places = append(t.images, e.image), append(t.places, e.place)
	if at, ok := record.time(); ok {
		t.rows.Times = append(t.rows.Times, at)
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
