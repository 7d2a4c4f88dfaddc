package simulate

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/invalid"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/artifact"
)

func small(s *Settings) {
	s.Platform, s.Size, s.Scenes = simcamera.YouBotB4W, frame.Size{Width: 16, Height: 12}, []string{"city"}
}

func TestB4WLogsItsWristAndAdmitsThatTwoJointsHaveNoMap(t *testing.T) {
	result, err := stagetest.Run(t, Kind, small, nil)
	if err != nil {
		t.Fatal(err)
	}
	header, frames, err := robotlog.ReadHeader(filepath.Join(result.Dir, artifact.LogFile))
	if err != nil || frames != 573 || header.StateNames[2] != "wrist" || !header.Simulated || !result.Input.Has(artifact.TruthFile) {
		t.Errorf("%d frames, header %+v, error %v", frames, header, err)
	}
	if last := result.Notes[len(result.Notes)-1].Text; !strings.Contains(last, "No single map describes base-left, base-right, joint4-down, joint4-up,") {
		t.Errorf("the last note is %q", last)
	}
}

func TestExportPublishesAFolderWithTheTruth(t *testing.T) {
	s, job := defaults(), pipeline.NewJob(t.TempDir(), nil, nil)
	small(&s)
	s.Pairs, s.Episodes, job.Exporting = 6, 2, true
	if err := run(t.Context(), job, s); err != nil {
		t.Fatal(err)
	}
	folder := job.Path(job.Outcome().Offers[0].File)
	for _, name := range []string{"log.csv", "frames/000007.png", artifact.TruthFile} {
		if _, err := os.Stat(filepath.Join(folder, name)); err != nil {
			t.Error(err)
		}
	}
}

func TestCheckBlamesTheSetting(t *testing.T) {
	for key, change := range map[string]func(*Settings){
		"holdout":    func(s *Settings) { s.Holdout = 1 },
		"validation": func(s *Settings) { s.Validation = 0.9 },
		"motions":    func(s *Settings) { s.Motions = []string{"wrist"} },
	} {
		s := defaults()
		change(&s)
		if blamed, ok := errors.AsType[*invalid.Error](check(s)); !ok || blamed.Key != key {
			t.Errorf("a bad %s gives %v", key, check(s))
		}
	}
}
