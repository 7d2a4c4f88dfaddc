package tolog

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/pairing"
	"example.com/diffeolab/internal/store/robotlog"
)

// checkValues demands that each pair's value, times gain, is the camera's true motion.
func (w *world) checkValues(t *testing.T, c *Conversion, gain, tolerance float64) {
	t.Helper()
	pairs := 0
	w.eachPair(c, func(k int, moved float64) {
		if pairs++; math.Abs(gain*c.Steps[k].Values[0]-moved) > tolerance {
			t.Fatalf("step %d has the command %v, but the camera moved %v", k, c.Steps[k].Values, moved)
		}
	})
	if pairs < 20 {
		t.Fatalf("only %d pairs", pairs)
	}
}

func TestLagIsFound(t *testing.T) {
	for _, lag := range []int{0, 1, 4, 9} {
		commands := wander(300, uint64(lag))
		w := newWorld(300, follows(commands, lag, 2)).numbers(commandField("steer", recording.Unknown), commands)
		c := w.plan(t, nil)
		if c.Header.Lag != lag || chosen(c, "lag") != fmt.Sprint(lag) || chosen(c, "meaning") != "rate" || chosen(c, "interval") != "1f" {
			t.Errorf("lag %d: chose %v", lag, c.Choices)
		}
		w.checkValues(t, c, 2, 1e-9)
	}
}

func TestUnrelatedCommandsGetNoLag(t *testing.T) {
	for seed := range uint64(6) {
		w := newWorld(200, follows(wander(200, seed), 0, 2)).numbers(commandField("steer", recording.Unknown), wander(200, 100+seed))
		if c := w.plan(t, nil); c.Header.Lag != 0 || chosen(c, "meaning") != "rate" {
			t.Errorf("seed %d: chose %v", seed, c.Choices)
		}
	}
}

func TestAFewLongCommandsGetNoLagByChance(t *testing.T) {
	// The motion is unrelated, but resembles the commands of ten frames before. Two changes of command prove nothing.
	commands := slices.Concat(runs(20, 1, 0.0), runs(20, 1, 1.0), runs(20, 1, 0.0))
	moves := slices.Concat(runs(8, 1, 0.0), runs(6, 1, 1.0), runs(16, 1, 0.0), runs(30, 1, 1.0))
	w := newWorld(60, follows(moves, 0, 2)).numbers(commandField("steer", recording.Rate), commands)
	if c := w.plan(t, nil); c.Header.Lag != 0 {
		t.Errorf("chose %v", c.Choices)
	}
}

func TestOneArmThatFollowsItsCommandsMakesThemTargets(t *testing.T) {
	for followers, want := range map[int]string{2: "rate", 6: "target"} {
		w := newWorld(300, func(int) (float64, float64) { return 0, 0 })
		for j := range 14 {
			commanded, measured := wander(300, uint64(j)), wander(300, uint64(100+j))
			if j < followers {
				measured = commanded
			}
			w.numbers(commandField(fmt.Sprint("action", j), recording.Unknown), commanded)
			w.numbers(recording.Field{Path: fmt.Sprint("joint", j), Role: recording.State}, measured)
		}
		if got := chosen(w.plan(t, nil), "meaning"); got != want {
			t.Errorf("with %d of 14 joints following, commands mean %q, not %q", followers, got, want)
		}
	}
}

func TestPositionTargetsBecomeChanges(t *testing.T) {
	changes, targets := wander(300, 1), make([]float64, 300)
	for k := 1; k < 300; k++ {
		targets[k] = targets[k-1] + changes[k]
	}
	w := newWorld(300, follows(changes, 2, 2)).numbers(commandField("pan", recording.Unknown), targets)
	c := w.plan(t, nil)
	if chosen(c, "meaning") != "target" || c.Header.Lag != 2 {
		t.Errorf("chose %v", c.Choices)
	}
	w.checkValues(t, c, 2, 1e-9)

	// Summed over an interval, the changes still match the motion.
	w.checkValues(t, w.plan(t, func(s *Settings) { s.Interval.Frames = 3 }), 2, 1e-9)
}

func TestStatedCommandsKeepTheirNamesAndIntervalButFindTheirLag(t *testing.T) {
	// The motion is tiny, which would tempt a longer interval.
	codes := runs(200, 5, 1.0, 2, 3)
	names := make([]string, len(codes))
	for k, code := range codes {
		names[k] = fmt.Sprint(code)
	}
	stated := recording.Field{Path: "command", Role: recording.Command, Exact: true}
	for lag, w := range []*world{
		newWorld(200, follows(codes, 0, 0.1)).names(stated, names),
		newWorld(200, follows(codes, 1, 0.1)).numbers(stated, codes),
		newWorld(200, follows(codes, 2, 0.1)).names(stated, names),
	} {
		c := w.plan(t, nil)
		if len(c.Choices) != min(1, lag) || c.Header.Lag != lag || len(c.Steps) != 200 || c.Header.Size != w.size {
			t.Errorf("lag %d: chose %v", lag, c.Choices)
		}
		for k, step := range c.Steps[lag:199] {
			if step.Command != names[k] {
				t.Fatalf("step %d is %q, not %q", k, step.Command, names[k])
			}
		}
	}
}

func TestSlowMotionGetsALongerInterval(t *testing.T) {
	commands := runs(900, 30, -1.0, 1)
	w := newWorld(900, follows(commands, 0, 0.4)).numbers(commandField("speed", recording.Rate), commands)
	c := w.plan(t, nil)
	if chosen(c, "interval") != "5f" || c.Header.Interval != 0.2 || !slices.Equal(c.Header.Commands, []string{"-1", "1"}) {
		t.Errorf("chose %v, with commands %q", c.Choices, c.Header.Commands)
	}
	w.checkValues(t, c, 5*0.4, 1e-9)

	// Commands that change every frame leave nothing to gain.
	commands = runs(400, 1, -1.0, 1)
	c = newWorld(400, follows(commands, 0, 0.4)).numbers(commandField("speed", recording.Rate), commands).plan(t, nil)
	if chosen(c, "interval") != "1f" {
		t.Errorf("chose %v", c.Choices)
	}
}

func TestSkippedFramesAreNotDecodedAndNoneTwice(t *testing.T) {
	commands := wander(200, 1)
	for _, given := range []bool{true, false} {
		w := newWorld(200, follows(commands, 0, 2)).numbers(commandField("speed", recording.Rate), commands)
		c := w.plan(t, func(s *Settings) {
			if s.Interval.Time = 4 * period; given {
				s.Lag, s.Repeats = new(0), KeepRepeats
			}
		})
		err := c.Frames(t.Context(), func(k int, im frame.Image) error {
			if !slices.Equal(im.Pix, w.draw(4*k).Pix) {
				return fmt.Errorf("step %d is not frame %d", k, 4*k)
			}
			return nil
		})
		if err != nil || given && len(w.decoded) != 50 {
			t.Errorf("decoded %d frames: %v", len(w.decoded), err)
		}
		for k, times := range w.decoded {
			if times > 1 && k > 0 {
				t.Fatalf("frame %d was decoded %d times", k, times)
			}
		}
	}
}

func TestCommandsOnTheirOwnClock(t *testing.T) {
	// Commands come every 17 ms, and the camera moves by their exact integral.
	const every = 17 * time.Millisecond
	commands := wander(800, 3)
	w := newWorld(300, func(k int) (dx, _ float64) {
		for at := time.Duration(k) * period; at < time.Duration(k+1)*period; at += time.Millisecond {
			dx += 2 * commands[at/every] / 40
		}
		return dx, 0
	})
	var kept []float64
	for i, v := range commands {
		// The command stream falls silent for a second.
		if at := time.Duration(i) * every; at < 4*time.Second || at > 5*time.Second {
			w.commandTimes, kept = append(w.commandTimes, at), append(kept, v)
		}
	}
	// One frame is dropped, and later the camera pauses.
	w.times, w.positions = slices.Delete(w.times, 200, 230), slices.Delete(w.positions, 200, 230)
	w.times, w.positions = slices.Delete(w.times, 50, 51), slices.Delete(w.positions, 50, 51)
	c := w.numbers(commandField("/robot.z", recording.Rate), kept).plan(t, nil)
	w.checkValues(t, c, 2, 0.25) // commands within 4 ms of a frame count as on it
	w.eachPair(c, func(k int, _ float64) {
		from, to := c.Steps[k], c.Steps[k+1]
		if math.Abs(to.Time-from.Time-0.04) > 1e-9 || from.Time > 4.05 && to.Time < 5 || from.Episode != to.Episode {
			t.Errorf("a pair runs from %v to %v", from, to)
		}
	})
	if last := c.Steps[len(c.Steps)-1]; last.Episode != 1 || !strings.Contains(fmt.Sprint(c.Notes()), "2 gaps") {
		t.Errorf("the last step is %+v, and the notes %q", last, c.Notes())
	}
}

// orders is a camera like the paper's: each order moves it 4 px over three frames, after two, and then it rests.
func orders(asTargets bool) *world {
	signs := runs(40, 1, -1.0, 1)
	w := newWorld(480, func(k int) (float64, float64) {
		if phase := k % 12; phase >= 5 && phase < 8 {
			return signs[k/12] * 4 / 3, 0
		}
		return 0, 0
	})
	values := slices.Clone(signs)
	for i := range values {
		w.commandTimes = append(w.commandTimes, time.Duration(12*i+3)*period+period/2)
		if asTargets && i > 0 {
			values[i] += values[i-1]
		}
	}
	return w.numbers(commandField("/robot.pan", recording.Unknown), values)
}

func TestStillFramesAreChosenAndChain(t *testing.T) {
	for _, asTargets := range []bool{false, true} {
		w := orders(asTargets)
		c := w.plan(t, nil)
		if chosen(c, "pairing") != ByStill || (chosen(c, "meaning") == "target") != asTargets || len(c.Steps) > 42 || len(c.Steps) < 39 {
			t.Errorf("chose %v, and kept %d frames", c.Choices, len(c.Steps))
		}
		w.checkValues(t, c, 4, 1e-9)
	}
	w := orders(false)
	w.checkValues(t, w.plan(t, func(s *Settings) { s.Pairing = ByCommands }), 4, 1e-9)
}

func TestStillRuleOnPulsesThatAreStopped(t *testing.T) {
	directions, names := runs(30, 1, "left", "right"), make([]string, 300)
	for k := range names {
		if names[k] = "stop"; k%10 >= 4 && k%10 < 7 {
			names[k] = directions[k/10]
		}
	}
	moves := map[string]float64{"left": -1, "right": 1}
	w := newWorld(300, func(k int) (float64, float64) { return moves[names[k]], 0 }).names(commandField("key", 0), names)
	c := w.plan(t, func(s *Settings) { s.Pairing = ByStill })
	pairs := 0
	w.eachPair(c, func(k int, moved float64) {
		if pairs++; moved != 3*moves[c.Steps[k].Command] || moved == 0 {
			t.Errorf("%q moved %v", c.Steps[k].Command, moved)
		}
	})
	if pairs != 30 {
		t.Errorf("%d pairs", pairs)
	}
}

func TestValuesThatDoNothingAreDroppedAndTheRestClustered(t *testing.T) {
	x, y := wander(600, 1), wander(600, 2)
	w := newWorld(600, func(k int) (float64, float64) { return 2 * x[k], 2 * y[k] })
	thousands := make([]float64, 600)
	for k := range thousands {
		thousands[k] = 1000 * y[k]
	}
	w.numbers(commandField("/robot.x", recording.Rate), x).numbers(commandField("/robot.fixed", recording.Rate), make([]float64, 600))
	w.numbers(commandField("/robot.y", recording.Rate), thousands).numbers(commandField("/robot.horn", recording.Rate), wander(600, 3))
	c := w.plan(t, nil)
	if chosen(c, "command") != "/robot.x,/robot.y" || len(c.Header.Commands) < 4 {
		t.Fatalf("chose %v", c.Choices)
	}
	// Units differ a thousandfold, yet both directions must be divided.
	var left [2]float64
	for _, step := range c.Steps[:599] {
		centre := c.Header.Bins.Centres[slices.Index(c.Header.Bins.Names, step.Command)]
		dx, dy := step.Values[0]-centre[0], (step.Values[1]-centre[1])/1000
		left[0], left[1] = left[0]+dx*dx/599, left[1]+dy*dy/599
	}
	if left[0] > 0.25 || left[1] > 0.25 {
		t.Errorf("of variances near 0.58, %v remain within the clusters", left)
	}
}

func TestChoicesIgnoreTheTestFrames(t *testing.T) {
	var first *Conversion
	for _, spoiled := range []bool{false, true} {
		commands := wander(300, 7)
		w := newWorld(300, follows(slices.Clone(commands), 3, 2))
		for k := 240; k < 300 && spoiled; k++ {
			commands[k], w.positions[k] = 50*commands[k-100], [2]float64{float64(k * k), 0}
		}
		c := w.numbers(commandField("steer", recording.Unknown), commands).plan(t, nil)
		if first == nil {
			first = c
		} else if !reflect.DeepEqual(c.Header, first.Header) || !reflect.DeepEqual(c.Choices, first.Choices) {
			t.Errorf("the test frames changed %v into %v", first.Choices, c.Choices)
		}
	}
}

func TestPrintedFlagsMakeTheSameLog(t *testing.T) {
	commands := wander(300, 7)
	w := newWorld(300, follows(commands, 3, 2)).numbers(commandField("steer", recording.Unknown), commands)
	auto := w.plan(t, nil)
	manual := w.plan(t, func(s *Settings) {
		s.Command, s.Meaning, s.Lag, s.Interval = []string{chosen(auto, "command")}, chosen(auto, "meaning"), new(3), pairing.Interval{Frames: 1}
		for edge := range strings.SplitSeq(chosen(auto, "bins"), ",") {
			var v float64
			_, _ = fmt.Sscan(edge, &v)
			s.Bins = append(s.Bins, v)
		}
	})
	if len(manual.Choices) > 0 || !reflect.DeepEqual(manual.Header, auto.Header) || !reflect.DeepEqual(manual.Steps, auto.Steps) {
		t.Errorf("the logs differ; choices left: %v", manual.Choices)
	}
}

func TestDepthHasOneRangeFromTheTrainingFrames(t *testing.T) {
	w := newWorld(20, func(int) (float64, float64) { return 0, 0 })
	w.images.Sensor.Kind = robotlog.Depth
	nan := float32(math.NaN())
	w.picture = func(k int) recording.Picture {
		far := float32(3)
		if k >= 16 {
			far = 9
		}
		return recording.Picture{
			Image:    frame.Image{Size: frame.Size{Width: 8, Height: 1}, Channels: 1},
			Readings: []float32{nan, nan, nan, 1, 2, 2, far, nan},
		}
	}
	// Shrunk, the right pixel weighs the valid 1, 128, 128 and 255 by 3, 5, 7 and 7.
	for size, want := range map[frame.Size][]uint8{{}: {0, 0, 0, 1, 128, 128, 255, 0}, {Width: 2, Height: 1}: {0, 151}} {
		c := w.plan(t, func(s *Settings) { s.Pairing, s.Size = Unpaired, size })
		if chosen(c, "range") != "1,3" || !c.Header.Masked {
			t.Errorf("chose %v", c.Choices)
		}
		if err := c.Frames(t.Context(), func(k int, im frame.Image) error {
			for i := range want {
				if math.Abs(float64(im.Pix[i])-float64(want[i])) > min(1, float64(size.Width)) {
					return fmt.Errorf("frame %d is %v, want %v", k, im.Pix, want)
				}
			}
			return nil
		}); err != nil {
			t.Error(err)
		}
	}
}

func TestRareNamesAreRefusedUnlessIgnored(t *testing.T) {
	names := runs(40, 1, "left", "right")
	names[6] = "Left"
	w := newWorld(40, func(int) (float64, float64) { return 1, 0 }).names(recording.Field{Path: "command", Role: recording.Command, Exact: true}, names)
	if _, err := w.tryPlan(t, nil); err == nil || !strings.Contains(err.Error(), `"Left", first given at frame 7, has too few pairs`) {
		t.Errorf("got %v", err)
	}
	c := w.plan(t, func(s *Settings) { s.Ignore = []string{"Left"} })
	if !slices.Equal(c.Header.Commands, []string{"left", "right"}) || c.Steps[6].Command != "" {
		t.Errorf("commands %q", c.Header.Commands)
	}
}

func TestTinyAndOddRecordingsGiveALogOrAMessage(t *testing.T) {
	for frames := 1; frames < 9; frames++ {
		for _, rule := range []string{Auto, ByStill, ByCommands} {
			for _, values := range [][]float64{wander(frames, 1), make([]float64, frames), slices.Repeat([]float64{math.NaN()}, frames)} {
				for _, timed := range []bool{false, true} {
					w := newWorld(frames, func(k int) (float64, float64) { return float64(k % 2), 0 })
					if w.size = (frame.Size{Width: frames, Height: 1}); timed {
						w.commandTimes = w.times
					}
					w.numbers(commandField("a", 0), values).numbers(commandField("b", 0), values)
					c, err := w.tryPlan(t, func(s *Settings) { s.Pairing = rule })
					if err == nil && len(c.Header.Commands) == 0 || err != nil && !strings.HasPrefix(err.Error(), "world: ") {
						t.Errorf("%d frames by %s: %v", frames, rule, err)
					}
				}
			}
		}
	}
}
