package tolog

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

// stall makes the camera show its last picture again in some frames.
func (w *world) stall(isRepeat func(k int) bool) *world {
	for k := 1; k < len(w.positions); k++ {
		if isRepeat(k) {
			w.positions[k] = w.positions[k-1]
		}
	}
	return w
}

func countPairs(c *Conversion) (n int) {
	for _, step := range c.Steps {
		if step.Command != "" {
			n++
		}
	}
	return n
}

func TestRepeatedFramesAreLeftOutOfPairs(t *testing.T) {
	commands := runs(300, 6, -1.0, -0.5, 0.5, 1)
	for name, c := range map[string]struct {
		isRepeat              func(k int) bool
		repeats, pairs, apart int
	}{
		"now and then": {func(k int) bool { return k%10 == 5 }, 30, 299 - 60, 1},
		"for a while":  {func(k int) bool { return k >= 100 && k < 140 }, 40, 299 - 41, 1},
		"every other":  {func(k int) bool { return k%2 == 1 && k < 299 }, 149, 149, 2},
	} {
		w := newWorld(300, follows(commands, 0, 2)).stall(c.isRepeat).numbers(commandField("speed", recording.Rate), commands)
		log := w.plan(t, func(s *Settings) { s.Lag = new(0) })
		if said := fmt.Sprint(log.Notes()); countPairs(log) != c.pairs || !strings.Contains(said, fmt.Sprint(c.repeats, " frames repeat")) {
			t.Errorf("%s: %d pairs, and the notes %s", name, countPairs(log), said)
		}
		w.checkValues(t, log, 2*float64(c.apart), 1e-9)
		if kept := w.plan(t, func(s *Settings) { s.Repeats, s.Interval.Frames, s.Lag = KeepRepeats, 1, new(0) }); countPairs(kept) != 299 {
			t.Errorf("%s: --repeats keep leaves %d pairs", name, countPairs(kept))
		}
	}
}

func TestARobotThatStandsStillKeepsItsFrames(t *testing.T) {
	stops, pushes, at := runs(300, 1, -1.0, 0, 1), runs(300, 1, -1.0, 1), 0.0
	for name, w := range map[string]*world{
		"told to stop": newWorld(300, follows(stops, 2, 2)).numbers(commandField("speed", recording.Rate), stops),
		"at the end of its travel": newWorld(300, func(k int) (float64, float64) {
			before := at
			at = min(max(at+2*pushes[k], -6), 6)
			return at - before, 0
		}).numbers(commandField("speed", recording.Rate), pushes),
	} {
		if c := w.plan(t, nil); countPairs(c) != 299-c.Header.Lag || len(c.Notes()) > 0 {
			t.Errorf("%s: %d pairs, and the notes %q", name, countPairs(c), c.Notes())
		}
	}
}

// A video of a resting robot is equal to the bit between key frames, each of which has noise of its own.
func TestKeyFramesOfAStillSceneAreNoStall(t *testing.T) {
	commands := runs(200, 20, 0.0, 1)
	w := newWorld(200, func(int) (float64, float64) { return 0, 0 })
	for k := range w.positions {
		w.positions[k][0] = 0.04 * float64(k/2%2)
	}
	if c := w.numbers(commandField("joint", recording.Rate), commands).plan(t, nil); len(c.Notes()) > 0 {
		t.Errorf("the notes are %q", c.Notes())
	}
}

func TestSizeChangesNoOtherChoice(t *testing.T) {
	commands := runs(600, 30, -1.0, 1)
	w := newWorld(600, follows(commands, 2, 0.6)).numbers(commandField("speed", recording.Unknown), commands)
	usual := w.plan(t, nil)
	for _, size := range []frame.Size{{Width: 8, Height: 6}, {Width: 48, Height: 36}} {
		c := w.plan(t, func(s *Settings) { s.Size = size })
		if !reflect.DeepEqual(c.Choices, usual.Choices) || !reflect.DeepEqual(c.Steps, usual.Steps) || chosen(c, "interval") != "3f" {
			t.Errorf("at %v: %v, not %v", size, c.Choices, usual.Choices)
		}
		if err := c.Frames(t.Context(), func(k int, im frame.Image) error {
			if !slices.Equal(im.Pix, w.draw(c.messages[k]).Resize(size).Pix) {
				return fmt.Errorf("frame %d is wrong at %v", k, size)
			}
			return nil
		}); err != nil {
			t.Error(err)
		}
	}
}

func TestCodesInTestFramesMakeNoBin(t *testing.T) {
	codes := runs(100, 1, 1.0, 2)
	codes[95] = 3
	w := newWorld(100, follows(codes, 0, 1)).numbers(recording.Field{Path: "command", Role: recording.Command, Exact: true}, codes)
	c := w.plan(t, func(s *Settings) { s.Ignore = []string{"3"} })
	if !slices.Equal(c.Header.Bins.Names, []string{"1", "2"}) || c.Steps[95].Command != "" {
		t.Errorf("the bins are %v, and the step %v", c.Header.Bins, c.Steps[95])
	}
}

func TestTheMotionPicksAmongUnnamedColumns(t *testing.T) {
	steer := wander(300, 1)
	candidate := func(path string) recording.Field { return recording.Field{Path: path, Role: recording.Candidate} }
	w := newWorld(300, follows(steer, 0, 2)).numbers(candidate("a"), wander(300, 2)).numbers(candidate("b"), steer)
	c := w.numbers(candidate("c"), wander(300, 3)).plan(t, nil)
	if chosen(c, "command") != "b" || !slices.Equal(c.Header.StateNames, []string{"a", "c"}) {
		t.Errorf("chose %v", c.Choices)
	}
	w.columns[1].Numbers = wander(300, 4)
	if _, err := w.tryPlan(t, nil); err == nil || !strings.Contains(err.Error(), `--command from "a", "b", "c"`) {
		t.Errorf("got %v", err)
	}
}

func TestAnotherRecordingIsReadLikeTheFirst(t *testing.T) {
	drive := func(frames int, seed uint64, lag int) *world {
		steer := wander(frames, seed)
		w := newWorld(frames, follows(steer, lag, 2)).numbers(commandField("steer", recording.Unknown), steer)
		return w.numbers(commandField("horn", recording.Unknown), wander(frames, seed+1))
	}
	first := drive(300, 1, 3).plan(t, func(s *Settings) { s.Size, s.Interval.Frames = frame.Size{Width: 12, Height: 9}, 2 })
	// Too short for choices of its own, and with another lag.
	c := &Conversion{recording: drive(14, 5, 0), options: Options{Settings: Defaults(), Like: &first.Header}}
	if err := c.Plan(t.Context()); err != nil {
		t.Fatal(err)
	}
	got, want := c.Header, first.Header
	got.Commands = want.Commands
	if len(c.Choices) > 0 || !reflect.DeepEqual(got, want) || countPairs(c) != 5 {
		t.Errorf("%d pairs under %+v, not %+v; chose %v", countPairs(c), got, want, c.Choices)
	}
}

func TestCountsSayWhatEachCommandMeans(t *testing.T) {
	steps, targets := runs(200, 1, -2.0, 3), make([]float64, 200)
	for k := 1; k < 200; k++ {
		targets[k] = targets[k-1] + steps[k]
	}
	c := newWorld(200, follows(steps, 0, 1)).numbers(commandField("pan", recording.Target), targets).plan(t, nil)
	if n := c.Counts(); len(n) != 2 || n[0].Means != "pan -2" || n[1].Means != "pan +3" {
		t.Errorf("got %v", n)
	}
}
