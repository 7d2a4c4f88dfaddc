package evaluate

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/seen"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/artifact"
)

// find returns a predictor's value in the first row of a horizon.
func (s scores) find(predictor string, horizon int64, column string) float64 {
	for row := range s.Len() {
		if s.at(row, "predictor").String() == predictor && s.at(row, "horizon").Int() == horizon {
			return s.at(row, column).Float()
		}
	}
	return math.NaN()
}

// gliding is a texture that moves 2 pixels a step, with a model that expects 1.
func gliding() scene {
	size := frame.Size{Width: 48, Height: 32}
	s := scene{header: robotlog.Header{Size: size, Channels: 1, Commands: []string{"go"}}}
	for k := range 40 {
		im := frame.New(size, 1)
		for i := range im.Pix {
			x, y := float64(i%size.Width+2*k), float64(i/size.Width)
			im.Pix[i] = uint8(128 + 50*math.Sin(x/3+y/5) + 40*math.Sin(x/7-y/2) + 30*math.Sin(x/2))
		}
		s.frames = append(s.frames, im)
		s.steps = append(s.steps, robotlog.Step{Command: "go", Split: robotlog.Split(k / 20 * 2)})
	}
	phi := model.Identity(size, false)
	for i := range phi.X {
		phi.X[i]++
	}
	s.model = &model.Model{Header: model.Header{Kind: model.KindMaps, Size: size}}
	s.model.Motions = []model.Motion{{Command: "go", Forward: phi, Inverse: model.Identity(size, false)}}
	return s
}

func TestPreviousFlowBeatsAWrongModelOfASteadyMotion(t *testing.T) {
	s := gliding()
	got := evaluate(t, s.inputs(t), func(s *Settings) { s.Horizons = []int{1, 4} })
	for _, horizon := range []int64{1, 4} {
		// The first window has no flow before it, and is copied.
		firstShare := 1 / got.find(flowName, horizon, "windows")
		for predictor, perStep := range map[string]float64{modelName: 1, copyName: 2, blurredCopyName: 2, flowName: 2 * firstShare} {
			if e := got.find(predictor, horizon, "flow_error") / float64(horizon); !(math.Abs(e-perStep) < 0.15) {
				t.Errorf("%s misses the flow by %v px a step over %d, want %v", predictor, e, horizon, perStep)
			}
		}
	}
	best := got.at(0, "best_baseline").String()
	want := 1 - got.find(modelName, 1, "rmse")/got.find(best, 1, "rmse")
	if gain := got.find(modelName, 1, "gain_over_best"); !strings.HasSuffix(best, flowName) || gain > 0 || math.Abs(gain-want) > 1e-9 {
		t.Errorf("the gain over %s is %v, want %v", best, gain, want)
	}
	if !slices.ContainsFunc(got.notes, func(n pipeline.Note) bool { return n.Warning && strings.Contains(n.Text, "previous flow") }) {
		t.Errorf("notes are %+v", got.notes)
	}
	if got.find(blurredCopyName, 4, "gain") < 0.1 {
		t.Errorf("a blur of %v px gains little", got.find(blurredCopyName, 4, "blur"))
	}
}

func TestBlursAreTunedOnTrainingFramesAlone(t *testing.T) {
	s := gliding()
	for k := range 20 {
		s.frames[k] = s.frames[0]
	}
	if blur := evaluate(t, s.inputs(t), nil).find(blurredCopyName, 4, "blur"); blur != 0 {
		t.Errorf("still training frames give a blur of %v", blur)
	}
}

func TestScoresAreLabelledByWhatTheModelHasSeen(t *testing.T) {
	// withTraining returns the scene with its first frames for training, and the rest for testing.
	withTraining := func(seed uint64, frames int) scene {
		s := newScene(seed, 1, false, false)
		for k := range s.steps {
			s.steps[k].Time, s.steps[k].Split = float64(k), robotlog.Split(min(k/frames, 1)*2)
		}
		return s
	}
	for _, c := range []struct {
		learned, scored int
		seed            uint64
		want            string
	}{
		{40, 40, 1, "test 38"}, {80, 40, 1, "in-sample 38"}, {70, 40, 1, "test 9"}, {80, 80, 1, "in-sample 77"},
		{40, 80, 1, "unseen 38"}, {80, 80, 2, "unseen 77"}, {80, 40, 2, "test 38"},
	} {
		log, err := robotlog.Open(withTraining(1, c.learned).logFile(t))
		must(t, err)
		s := withTraining(c.seed, c.scored)
		s.model.Training, err = seen.Record(log)
		log.Close()
		must(t, err)
		got := evaluate(t, s.inputs(t), func(s *Settings) { s.Horizons, s.Baselines = []int{1}, nil })
		if label := fmt.Sprint(got.at(0, "split"), " ", got.at(0, "windows")); label != c.want || got.Len() != 1 {
			t.Errorf("%+v gives %s", c, label)
		}
	}
}

func TestFramesFromAnotherProgram(t *testing.T) {
	s, dir := newScene(9, 3, false, false), t.TempDir()
	write := func(start int, im frame.Image) {
		var png bytes.Buffer
		must(t, im.EncodePNG(&png))
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d-2.png", start)), png.Bytes(), 0o644))
	}
	for k := 40; k < 78; k++ {
		write(k, s.frames[k+2])
	}
	inputs := stagetest.Inputs{"log": s.inputs(t)["log"], "model": {stagetest.Folder(t, "files", dir)}}
	if got := evaluate(t, inputs, func(s *Settings) { s.Horizons = []int{2} }); got.find(modelName, 2, "gain") != 1 {
		t.Errorf("the true frames gain %v", got.find(modelName, 2, "gain"))
	}
	write(50, frame.New(frame.Size{Width: 4, Height: 4}, 3))
	for horizon, want := range map[int]string{1: "lack 40-1.png", 2: "50-2.png has 4x4"} {
		change := func(s *Settings) { s.Horizons = []int{horizon} }
		if _, err := stagetest.Run(t, Kind, change, inputs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func (s scene) logFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), artifact.LogFile)
	w, err := robotlog.Create(path, s.header)
	must(t, err)
	for k, step := range s.steps {
		must(t, w.Append(step, s.frames[k]))
	}
	must(t, w.Close())
	return path
}
