package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/diffeolab/internal/dds/live"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

var slideSize = frame.Size{Width: 32, Height: 24}

// sliding returns the exact model of a camera whose command, in three bins, slides it by −2, 0 or 2 pixels.
func sliding() predict.Predictor {
	bins := &robotlog.Bins{Names: []string{"left", "stay", "right"}, Edges: []float64{-0.5, 0.5}}
	m := &model.Model{Header: model.Header{Kind: model.KindMaps, Size: slideSize, Bins: bins}}
	for bin, name := range bins.Names {
		phi := model.Identity(slideSize, false)
		for i := range phi.X {
			phi.X[i] += float32(2*bin - 2)
		}
		m.Motions = append(m.Motions, model.Motion{Command: name, Forward: phi, Inverse: phi.Invert()})
	}
	return predict.FromMaps(m, predict.Composed)
}

// slid returns that camera's frame after a net number of steps to the right.
func slid(steps int) pixels {
	im := frame.New(slideSize, 1)
	for i := range im.Pix {
		x, y := float64(i%im.Width+2*steps), float64(i/im.Width)
		im.Pix[i] = uint8(128 + 50*math.Sin(x*x/70+y/2) + 50*math.Sin(x/3-y*y/40))
	}
	return pixels{im.Width, im.Height, im.Pix}
}

func observeLine(steps int, command string) string {
	image, _ := json.Marshal(slid(steps))
	return fmt.Sprintf(`{"op": "observe", "image": %s, "command": %s}`, image, command)
}

func planLine(steps int) string {
	goal, _ := json.Marshal(slid(steps))
	return fmt.Sprintf(`{"op": "plan", "goal": %s}`, goal)
}

type reply struct {
	observed
	predicted
	live.Plan
	Error string
}

func exchange(t *testing.T, session *live.Session, line string) (r reply) {
	t.Helper()
	var out bytes.Buffer
	check(t, serve(t.Context(), session, strings.NewReader(line+"\r\n"), &out))
	check(t, json.Unmarshal(out.Bytes(), &r))
	return r
}

func TestServeAppliesTheLag(t *testing.T) {
	session := live.New(sliding(), 2)
	// Each command acts two frames late, and the robot sticks at the last frame.
	for k, step := range []struct {
		command        string
		position       int
		checked, alarm bool
	}{
		{"null", 0, false, false}, {`"right"`, 0, false, false}, {"0.9", 0, false, false}, {"[-1]", 1, true, false},
		{`"right"`, 2, true, false}, {`"right"`, 2, true, true},
	} {
		r := exchange(t, session, observeLine(step.position, step.command))
		if r.Error != "" || r.Checked != step.checked || r.Alarm != step.alarm || (r.Residual > 0.01) != step.alarm {
			t.Errorf("frame %d: %+v %s", k, r.observed, r.Error)
		}
	}
	// Two steps to the right are underway.
	r := exchange(t, session, `{"op": "predict", "commands": ["left", "left"], "inline": true}`)
	if known := slideSize.Width - 4; r.Sure != float64(known)/32 || !bytes.Equal(r.Image.Pixels[:known], slid(4).Pixels[:known]) {
		t.Errorf("predicted %+v", r)
	}
	r = exchange(t, session, planLine(3))
	if !r.Reachable || !slices.Equal(r.Commands, []string{"left"}) || fmt.Sprint(r.Values) != "[[-1]]" {
		t.Errorf("planned %+v", r.Plan)
	}
}

func TestServeAnswersMistakesAndChangesNothing(t *testing.T) {
	session, missing := live.New(sliding(), 1), filepath.ToSlash(filepath.Join(t.TempDir(), "no", "such.png"))
	if r := exchange(t, session, planLine(0)); !strings.Contains(r.Error, "no frame") {
		t.Errorf("before any frame: %+v", r)
	}
	exchange(t, session, observeLine(0, "null"))
	exchange(t, session, observeLine(0, `"right"`))
	for line, want := range map[string]string{
		``:                                  "cannot read",
		`{"op": "observe"`:                  "cannot read",
		`[1]`:                               "cannot read",
		`null`:                              `"op"`,
		`{"op": "dance"}`:                   "dance",
		`{"op": "reset"} {"op": "reset"}`:   "one request",
		`{"op": "reset", "comand": "left"}`: "comand",
		`{"op": "reset", "command": 1}`:     "only observe",
		`{"op": "observe"}`:                 "needs",
		`{"op": "plan", "goal": "."}`:       "not an image",
		`{"op": "reset", "goal": "."}`:      "only plan",
		`{"op": "predict"}`:                 "from 1",
		observeLine(5, "null"):              "needs the command",
		observeLine(5, `"lfet"`):            "left",
		observeLine(5, `[1, 2]`):            "values",
		observeLine(5, `1e999`):             "1e999",
		observeLine(5, `true`):              "true",
		strings.Repeat(" ", longestLine+1):  "MiB",

		`{"op": "predict", "commands": ["left", "jump"]}`:                                       "jump",
		`{"op": "predict", "commands": ["left"], "out": "model.parquet"}`:                       ".png",
		`{"op": "predict", "commands": ["left"], "out": "` + missing + `"}`:                     "such.png",
		`{"op": "observe", "command": 0, "image": "` + missing + `"}`:                           "such.png",
		`{"op": "observe", "command": 0, "image": {"width": 2, "height": 2, "pixels": "AA=="}}`: "bytes",
		`{"op": "observe", "command": 0, "image": {"width": 1, "height": 1, "pixels": "AA=="}}`: "does not fit",

		strings.Replace(observeLine(5, "0"), `"width":32,"height":24`, `"width":24,"height":32`, 1): "does not fit",
	} {
		if r := exchange(t, session, line); !strings.Contains(r.Error, want) {
			t.Errorf("%.90s: the error is %q, want %q in it", line, r.Error, want)
		}
	}
	if r := exchange(t, session, observeLine(1, `"left"`)); !r.Checked || r.Residual > 0.001 {
		t.Errorf("afterwards: %+v", r)
	}
	exchange(t, session, `{"op": "reset"}`)
	if r := exchange(t, session, observeLine(7, "null")); r.Checked || r.Error != "" {
		t.Errorf("after a reset: %+v", r)
	}
}

func TestServeReadsPixelsHoweverTheyAreSpelled(t *testing.T) {
	plain := observeLine(1, `"right"`)
	for _, line := range []string{
		plain,
		strings.ReplaceAll(plain, "/", `\/`),
		strings.Replace(plain, `"pixels":`, `"pixels" :	`, 1),
		strings.Replace(plain, `"pixels"`, `"Pixels"`, 1),
	} {
		session := live.New(sliding(), 0)
		exchange(t, session, observeLine(0, "null"))
		if r := exchange(t, session, line); !r.Checked || r.Residual > 0.001 {
			t.Errorf("%.90s: %+v", line, r)
		}
	}
}

func TestServeKeepsItsMemoryFlat(t *testing.T) {
	session, there := live.New(sliding(), 2), observeLine(1, "1")+"\n"+`{"op": "predict", "commands": [1]}`+"\n"
	heapAfter := func(frames int) int {
		check(t, serve(t.Context(), session, strings.NewReader(strings.Repeat(there, frames)), io.Discard))
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&memory)
		return int(memory.HeapAlloc)
	}
	const frames, bytesEach = 3000, 16 // less than one command takes
	before := heapAfter(100)
	if grown := heapAfter(frames) - before; grown > frames*bytesEach {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	runtime.KeepAlive(session)
}

func TestSteeringExample(t *testing.T) {
	t.Parallel()
	python := cmp.Or(os.Getenv("DIFFEOLAB_PYTHON"), "python3")
	if err := exec.Command(python, "-c", "import cv2").Run(); err != nil && python == "python3" {
		t.Skip("python3 lacks OpenCV; DIFFEOLAB_PYTHON may name one that has it")
	}
	script, err := filepath.Abs(filepath.Join(docs, "examples/serve/steer.py"))
	check(t, err)
	cmd := exec.Command(python, script)
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Environ(), "DIFFEOLAB_CACHE="+filepath.Join(cmd.Dir, "cache"))
	output, err := cmd.CombinedOutput()
	if err != nil || !regexp.MustCompile(`Stopped 0\.[0-6] steps`).Match(output) {
		t.Fatalf("%v:\n%s", err, output)
	}
}
