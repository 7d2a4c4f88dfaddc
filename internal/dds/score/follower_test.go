package score

import (
	"path/filepath"
	"slices"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

var tiny = frame.Size{Width: 2, Height: 2}

// A spy asks for two earlier frames. It predicts the levels of the oldest and the newest frame that count, and of
// the last state that it was told.
type spy struct {
	levels []float32
	state  float32
}

func (*spy) Header() model.Header { return model.Header{Size: tiny} }
func (*spy) Inputs() predict.Inputs {
	return predict.Inputs{Earlier: 2, StateNames: []string{"frame"}, StateOptional: true}
}
func (*spy) NewRollout() predict.Rollout    { return new(spy) }
func (s *spy) Start(first *predict.Picture) { s.levels = []float32{first.Pixels[0][0]} }
func (*spy) Rewind()                        {}

func (s *spy) Observe(_ predict.Action, next *predict.Picture) error {
	s.levels = append(s.levels[max(0, len(s.levels)-2):], next.Pixels[0][0])
	return nil
}

func (s *spy) Step(action predict.Action) error {
	if action.State != nil {
		s.state = float32(action.State[0])
	}
	return nil
}

func (s *spy) Picture() *predict.Picture {
	told := texel.Texel{s.levels[0], slices.Max(s.levels), s.state}
	return &predict.Picture{Size: tiny, Pixels: slices.Repeat([]texel.Texel{told}, tiny.Pixels())}
}

func TestAModelSeesEarlierFramesOfItsEpisodeAndNothingLater(t *testing.T) {
	const frames, episode = 100, 45
	path := filepath.Join(t.TempDir(), "log.parquet")
	w, err := robotlog.Create(path, robotlog.Header{Size: tiny, Channels: 1, Commands: []string{"go"}, StateNames: []string{"frame"}})
	if err != nil {
		t.Fatal(err)
	}
	for k := range frames {
		im := frame.Image{Size: tiny, Channels: 1, Pix: slices.Repeat([]uint8{uint8(k)}, tiny.Pixels())}
		if err := w.Append(robotlog.Step{Command: "go", Episode: k / episode, State: []float64{float64(k)}}, im); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	log, err := robotlog.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	told := make([]texel.Texel, frames)
	trial := Trial{Log: log, Model: new(spy), Horizons: []int{1, 3}}
	trial.Inspect = func(start, _ int, predicted []texel.Texel, _ []texel.Reading) { told[start] = predicted[0] }
	starts := slices.DeleteFunc(Starts(log, robotlog.Train), func(k int) bool { return k == 10 || k >= 20 && k < 25 })
	if _, err := trial.Run(t.Context(), starts); err != nil {
		t.Fatal(err)
	}
	for _, k := range starts {
		if want := (texel.Texel{float32(max(k-2, k/episode*episode)), float32(k), float32(k)}); told[k] != want {
			t.Errorf("from frame %d the model was told %v, want %v", k, told[k], want)
		}
	}
}
