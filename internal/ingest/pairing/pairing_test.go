package pairing

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/recording"
)

func milliseconds(values ...int) []time.Duration {
	var times []time.Duration
	for _, v := range values {
		times = append(times, time.Duration(v)*time.Millisecond)
	}
	return times
}

func timeline(t *testing.T, times ...int) *Timeline {
	line, err := NewTimeline(recording.Samples{Count: len(times), Times: milliseconds(times...)}, Timed, 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	return line
}

func TestMeaningsOverTime(t *testing.T) {
	line := timeline(t, 0, 100, 200, 300, 400)
	// Out of order, as a merged table may be; 196 counts as frame 2.
	m := Messages{Times: milliseconds(0, 196, 150, 400), Rows: [][]float64{{6}, {8}, {2}, {0}}}.OnTimeline(line)
	for meaning, want := range map[recording.Meaning][][]float64{
		recording.Rate:   {{6}, {4}, {8}, {8}, nil},
		recording.Change: {{4}, {4}, {4}, {4}, nil},
		recording.Target: {nil, {-4}, {6}, {0}, nil},
	} {
		if got := m.Signal(line, meaning).Steps; !reflect.DeepEqual(got, want) {
			t.Errorf("meaning %d: got %v, want %v", meaning, got, want)
		}
	}
	m.Named = true
	if got, want := m.Signal(line, recording.Rate).Steps, [][]float64{{6}, nil, {8}, {8}, nil}; !reflect.DeepEqual(got, want) {
		t.Errorf("a step that two names share has one: %v", got)
	}
}

func TestDisorderedFramesAreLeftOut(t *testing.T) {
	line := timeline(t, 0, 10, 20, 9000, 40, 50, 45, 60, 70, 80, 90, 100)
	if !slices.Equal(line.Messages, []int{0, 1, 2, 4, 5, 7, 8, 9, 10, 11}) || line.Joined[2] || line.Joined[4] || !line.Joined[3] {
		t.Errorf("got %+v", line)
	}
	if _, err := NewTimeline(recording.Samples{Count: 50, Times: make([]time.Duration, 50)}, Timed, 0, 0); err == nil {
		t.Error("frames that all have one time were accepted")
	}
}

func TestLagStaysWithinAnEpisode(t *testing.T) {
	line, _ := NewTimeline(recording.Samples{Count: 6, Episodes: []int{7, 7, 7, 3, 3, 3}}, Aligned, 0, 0)
	signal := Signal{Steps: [][]float64{{0}, {1}, {2}, {3}, {4}, {5}}}
	got := ByInterval(line, signal.Delayed(line, 1), Interval{Frames: 1})
	if want := []Pair{{1, 2, []float64{0}}, {4, 5, []float64{3}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestStateIsTheNearestReading(t *testing.T) {
	got := StateAt(timeline(t, 0, 100, 200, 300, 1900), milliseconds(20, 130, 195, 240, 2200), []float64{1, 2, math.NaN(), 4, 5})
	if !slices.Equal(got, []float64{1, 2, 4, 4, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestIntervalText(t *testing.T) {
	for text, want := range map[string]Interval{"3": {Frames: 3}, "3f": {Frames: 3}, "2 frames": {Frames: 2}, "1s": {Time: time.Second}, "200 ms": {Time: time.Second / 5}} {
		var got Interval
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"0", "0.2", "-1s", "3fps", "f"} {
		if new(Interval).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
