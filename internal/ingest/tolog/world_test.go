package tolog

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

// world is a recording of a camera that slides over a wavy pattern. Its
// frames show exactly where the camera was, so tests know the true motion.
type world struct {
	size      frame.Size
	positions [][2]float64
	times     []time.Duration
	images    recording.Images
	// fields are aligned with the frames if commandTimes is nil.
	fields       []recording.Field
	columns      []recording.Column
	commandTimes []time.Duration
	// picture replaces the pattern.
	picture func(k int) recording.Picture
	decoded map[int]int
}

const period = 40 * time.Millisecond

// newWorld moves the camera by move(k) in step k.
func newWorld(frames int, move func(k int) (dx, dy float64)) *world {
	w := &world{size: frame.Size{Width: 24, Height: 18}, decoded: map[int]int{}}
	var at [2]float64
	for k := range frames {
		w.positions, w.times = append(w.positions, at), append(w.times, time.Duration(k)*period)
		dx, dy := move(k)
		at = [2]float64{at[0] + dx, at[1] + dy}
	}
	return w
}

// follows moves the camera sideways by gain times the command of lag steps before.
func follows(commands []float64, lag int, gain float64) func(int) (float64, float64) {
	return func(k int) (float64, float64) { return gain * commands[max(0, k-lag)], 0 }
}

// wander is a smooth random signal of about unit size.
func wander(n int, seed uint64) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 1)), make([]float64, n)
	for k := 1; k < n; k++ {
		values[k] = 0.85*values[k-1] + 0.4*random.NormFloat64()
	}
	return values
}

// runs repeats random choices, each length times.
func runs[T any](n, length int, choices ...T) []T {
	random := rand.New(rand.NewPCG(5, 1))
	var values []T
	for len(values) < n {
		values = append(values, slices.Repeat([]T{choices[random.IntN(len(choices))]}, length)...)
	}
	return values[:n]
}

func (w *world) numbers(f recording.Field, values []float64) *world {
	w.fields, w.columns = append(w.fields, f), append(w.columns, recording.Column{Numbers: values})
	return w
}

func (w *world) names(f recording.Field, values []string) *world {
	f.Text = true
	w.fields, w.columns = append(w.fields, f), append(w.columns, recording.Column{Text: values})
	return w
}

func commandField(path string, meaning recording.Meaning) recording.Field {
	return recording.Field{Path: path, Role: recording.Command, Meaning: meaning}
}

func (w *world) Streams() []recording.Stream {
	streams := []recording.Stream{
		{Name: "/camera", Count: len(w.times), Images: &w.images, Clock: "frames"},
		{Name: "/robot", Count: len(w.times), Fields: w.fields, Clock: "frames"},
	}
	if w.commandTimes != nil {
		streams[1].Count, streams[1].Clock = len(w.commandTimes), ""
	}
	return streams
}

func (w *world) Read(_ context.Context, requests ...recording.Request) (answers []recording.Samples, _ error) {
	for _, r := range requests {
		s := recording.Samples{Count: len(w.times), Times: w.times}
		if r.Stream == "/robot" && w.commandTimes != nil {
			s = recording.Samples{Count: len(w.commandTimes), Times: w.commandTimes}
		}
		for _, path := range r.Fields {
			s.Columns = append(s.Columns, w.columns[slices.IndexFunc(w.fields, func(f recording.Field) bool { return f.Path == path })])
		}
		answers = append(answers, s)
	}
	return answers, nil
}

func (w *world) Frames(_ context.Context, _ string, wanted []int, yield func(recording.Frame) error) error {
	for _, k := range wanted {
		w.decoded[k]++
		if err := yield(recording.Frame{Where: "world", DecodeIn: func(recording.Detail) (recording.Picture, error) { return w.draw(k), nil }}); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) draw(k int) recording.Picture {
	if w.picture != nil {
		return w.picture(k)
	}
	across, down := make([]float64, w.size.Width), 0.0
	for x := range across {
		u := float64(x) + w.positions[k][0]
		across[x] = 128 + 35*math.Sin(u*0.31) + 25*math.Sin(u*0.77+1)
	}
	im := frame.New(w.size, 1)
	for y := range im.Height {
		v := float64(y) + w.positions[k][1]
		down = 35*math.Sin(v*0.37) + 25*math.Sin(v*0.83+2)
		for x, grey := range across {
			im.Pix[y*im.Width+x] = uint8(grey + down)
		}
	}
	return recording.Picture{Image: im}
}

func (w *world) Notes() []string { return nil }
func (w *world) Files() []string { return nil }
func (w *world) Close() error    { return nil }

func (w *world) tryPlan(t *testing.T, change func(*Settings)) (*Conversion, error) {
	c := &Conversion{recording: w, options: Options{Path: "world", Scratch: t.TempDir(), Settings: Defaults()}}
	if change != nil {
		change(&c.options.Settings)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c, c.Plan(t.Context())
}

func (w *world) plan(t *testing.T, change func(*Settings)) *Conversion {
	t.Helper()
	c, err := w.tryPlan(t, change)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// chosen returns the value of an automatic choice, or "" if it was not made.
func chosen(c *Conversion, flag string) string {
	for _, choice := range c.Choices {
		if choice.Flag == flag {
			return choice.Value
		}
	}
	return ""
}

// eachPair visits the log's pairs with the camera's true sideways motion between their frames.
func (w *world) eachPair(c *Conversion, visit func(k int, moved float64)) {
	for k, step := range c.Steps {
		if step.Command != "" {
			visit(k, w.positions[c.messages[k+1]][0]-w.positions[c.messages[k]][0])
		}
	}
}
