package learn_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/invalid"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline/settings"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages"
	"example.com/diffeolab/stages/artifact"
)

func orbitLog(t *testing.T, pairs int, step float64) stagetest.Inputs {
	t.Helper()
	config, dir := simcamera.Default(), t.TempDir()
	config.Size, config.Pairs, config.Step, config.Episodes, config.Scenes = frame.Size{Width: 48, Height: 36}, pairs, step, 2, []string{"forest"}
	simulator, err := simcamera.New(config)
	if err != nil {
		t.Fatal(err)
	}
	exact, _ := simulator.Truth()
	if err := errors.Join(simulator.WriteLog(t.Context(), filepath.Join(dir, artifact.LogFile), 0, 0), exact.Write(filepath.Join(dir, artifact.TruthFile))); err != nil {
		t.Fatal(err)
	}
	return stagetest.Inputs{"log": {stagetest.Folder(t, artifact.Log, dir)}}
}

func TestEveryLearnerOfMapsFindsMotionBeyondTheDefaultWindow(t *testing.T) {
	log := orbitLog(t, 240, 15)
	for method, pixels := range map[string]float64{"pddl": 0.45, "rddl": 0.5, "pooled": 0.05} {
		result, err := stagetest.RunTable(t, stages.Learn, settings.Table{"method": method}, log)
		if err != nil {
			t.Fatal(err)
		}
		facts, err := table.Read(filepath.Join(result.Dir, artifact.TableFile))
		if err != nil || facts.Len() != 8 || !strings.Contains(result.Notes[1].Text, "Widened") {
			t.Fatalf("%s: notes %v, error %v", method, result.Notes, err)
		}
		for row, e := range facts.Columns[facts.Index("map_error")].Floats() {
			if !(e <= pixels) {
				t.Errorf("%s: map %d is %v px out", method, row, e)
			}
		}
		if m, err := model.Read(filepath.Join(result.Dir, artifact.ModelFile)); err != nil || m.Method != method || len(m.Motions) != 4 {
			t.Errorf("%s: the model does not read back (%v)", method, err)
		}
	}
}

func TestTooFewPairsNamesTheCommand(t *testing.T) {
	_, err := stagetest.RunTable(t, stages.Learn, nil, orbitLog(t, 6, 4))
	if err == nil || !strings.Contains(err.Error(), "too few training pairs") || !strings.Contains(err.Error(), `"pan-left" has`) {
		t.Errorf("got %v", err)
	}
}

func TestImpossibleSettingsAreBlamedWhateverTheMethod(t *testing.T) {
	for key, value := range map[string]settings.Word{
		"delta": "0", "lambda": "1", "grid": "2", "resolution": "0", "cycles": "-1", "dim": "-1", "pairs": "-1", "min_pairs": "-1",
	} {
		for _, method := range stages.Learn.MethodNames() {
			_, err := stagetest.RunTable(t, stages.Learn, settings.Table{"method": method, key: value}, nil)
			if blamed, ok := errors.AsType[*invalid.Error](err); !ok || blamed.Key != key {
				t.Errorf("%s: a bad %s gives %v", method, key, err)
			}
		}
	}
}
