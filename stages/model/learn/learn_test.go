package learn

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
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
		result, err := stagetest.Run(t, Kind, func(s *Settings) { s.Method = method }, log)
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
	_, err := stagetest.Run[Settings](t, Kind, nil, orbitLog(t, 6, 4))
	if err == nil || !strings.Contains(err.Error(), "too few training pairs") || !strings.Contains(err.Error(), `"pan-left" has`) {
		t.Errorf("got %v", err)
	}
}

func TestImpossibleSettingsAreBlamed(t *testing.T) {
	for key, change := range map[string]func(*Settings){
		"delta":      func(s *Settings) { s.Delta = new(0.0) },
		"lambda":     func(s *Settings) { s.Lambda = 1 },
		"grid":       func(s *Settings) { s.Grid = 2 },
		"resolution": func(s *Settings) { s.Resolution = 0 },
		"pairs":      func(s *Settings) { s.Pairs = -1 },
	} {
		s := Kind.Defaults().(*Settings)
		change(s)
		if invalid, ok := errors.AsType[pipeline.Blamed](check(*s)); !ok || invalid.SettingKey() != key {
			t.Errorf("a bad %s gives %v", key, check(*s))
		}
	}
}
