package learn_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline/settings"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/data/watcharm"
	"example.com/diffeolab/stages/model/kinds"
	"example.com/diffeolab/stages/model/uncertainty"
)

func succeed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// An armLog is a log in a folder of its own.
type armLog struct {
	*robotlog.Log
	dir string
}

func openArmLog(t *testing.T, dir string) armLog {
	log := succeed(robotlog.Open(filepath.Join(dir, artifact.LogFile)))
	t.Cleanup(log.Close)
	return armLog{log, dir}
}

func watchArm(t *testing.T, pairs int) armLog {
	return openArmLog(t, succeed(stagetest.Run(t, watcharm.Kind, func(s *watcharm.Settings) { s.Pairs = pairs }, nil)).Dir)
}

// redrawn returns a copy of the log with each frame passed through change.
func (l armLog) redrawn(t *testing.T, size frame.Size, change func(robotlog.Step, frame.Image)) armLog {
	dir, header := t.TempDir(), l.Header
	header.Size = size
	w := succeed(robotlog.Create(filepath.Join(dir, artifact.LogFile), header))
	for k, step := range l.Steps {
		im := succeed(l.Image(k)).Resize(size)
		change(step, im)
		if err := w.Append(step, im); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return openArmLog(t, dir)
}

func invertTestFrames(step robotlog.Step, im frame.Image) {
	for i := 0; step.Split == robotlog.Test && i < len(im.Pix); i++ {
		im.Pix[i] = 255 - im.Pix[i]
	}
}

func (l armLog) learn(t *testing.T, method string, pairs int) (string, error) {
	r, err := stagetest.RunTable(t, stages.Learn, settings.Table{"method": method, "pairs": int64(pairs), "dim": int64(2)},
		stagetest.Inputs{"log": {stagetest.Folder(t, artifact.Log, l.dir)}})
	return filepath.Join(r.Dir, artifact.ModelFile), err
}

// judge returns a stored model's mean distances on the test frames at horizons 1 and 15.
func (l armLog) judge(t *testing.T, path string) (means [2]score.Distances) {
	trial := score.Trial{Log: l.Log, Model: succeed(kinds.Open(path, predict.Composed)), Horizons: []int{1, 15}}
	for h, windows := range succeed(trial.Run(t.Context(), score.Starts(l.Log, robotlog.Test))) {
		for _, w := range windows {
			means[h].Plain += w.Model.Plain / float64(len(windows))
			means[h].Certainty += w.Model.Certainty / float64(len(windows))
		}
	}
	return means
}

func TestWarpingRemembersAnArmAndTheHybridTakesTheBest(t *testing.T) {
	log := watchArm(t, 2000)
	strange := log.redrawn(t, log.Size, invertTestFrames)
	seen, unseen := map[string][2]score.Distances{}, map[string][2]score.Distances{}
	for _, method := range []string{"pooled", "warping", "hybrid"} {
		path := succeed(log.learn(t, method, 0))
		if method == "pooled" { // the hybrid's maps are calibrated, and certainty decides what a long plan recalls
			inputs := stagetest.Inputs{
				"model": {stagetest.Folder(t, artifact.Model, filepath.Dir(path))}, "log": {stagetest.Folder(t, artifact.Log, log.dir)},
			}
			path = filepath.Join(succeed(stagetest.RunTable(t, uncertainty.Kind, nil, inputs)).Dir, artifact.ModelFile)
		}
		seen[method], unseen[method] = log.judge(t, path), strange.judge(t, path)
	}
	if warping := seen["warping"][1]; warping.Plain > 0.8*seen["pooled"][1].Plain || warping.Certainty < 0.8 {
		t.Errorf("15 steps ahead, warping has %+v and pooled %+v", warping, seen["pooled"][1])
	}
	if certainty := unseen["warping"][0].Certainty; certainty > 0.01 {
		t.Errorf("warping has certainty %v in a strange scene", certainty)
	}
	for h := range 2 {
		if got, best := seen["hybrid"][h].Plain, min(seen["pooled"][h].Plain, seen["warping"][h].Plain); got > best {
			t.Errorf("the hybrid's error is %v, and the better model's %v", got, best)
		}
		if got, want := unseen["hybrid"][h].Plain, unseen["pooled"][h].Plain; got != want {
			t.Errorf("in a strange scene the hybrid's error is %v, and its maps' %v", got, want)
		}
	}
}

func TestModelsDependOnNeitherTestFramesNorCores(t *testing.T) {
	arm, small := watchArm(t, 200), frame.Size{Width: 20, Height: 16}
	log, spoiled := arm.redrawn(t, small, func(robotlog.Step, frame.Image) {}), arm.redrawn(t, small, invertTestFrames)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, method := range []string{"state", "hybrid"} {
		runtime.GOMAXPROCS(1)
		first := succeed(os.ReadFile(succeed(log.learn(t, method, 25))))
		runtime.GOMAXPROCS(3)
		if !bytes.Equal(first, succeed(os.ReadFile(succeed(spoiled.learn(t, method, 25))))) {
			t.Errorf("%s gives another model", method)
		}
	}
	if _, err := log.learn(t, "warping", 5); err == nil || !strings.Contains(err.Error(), "at least 50 pairs") {
		t.Errorf("20 pairs give %v", err)
	}
}

func TestWarpingEnlargesWhatItDecodes(t *testing.T) {
	arm := watchArm(t, 80)
	errorAt := func(size frame.Size) float64 {
		log := arm.redrawn(t, size, func(robotlog.Step, frame.Image) {})
		predictor := succeed(kinds.Open(succeed(log.learn(t, "warping", 0)), predict.Composed))
		trial := score.Trial{Log: log.Log, Model: predictor, Horizons: []int{1}}
		return succeed(trial.Run(t.Context(), []int{10}))[0][0].Model.Plain
	}
	if whole, enlarged := errorAt(frame.Size{Width: 80, Height: 64}), errorAt(frame.Size{Width: 160, Height: 128}); enlarged > 1.3*whole {
		t.Errorf("the error is %v at the decoder's size, and %v beyond it", whole, enlarged)
	}
}
