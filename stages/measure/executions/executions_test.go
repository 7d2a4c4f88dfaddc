package executions_test

import (
	"path/filepath"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/data/simulate"
	"example.com/diffeolab/stages/measure/executions"
)

func TestErrorIsTheDistanceFromEachExactMap(t *testing.T) {
	log, err := stagetest.Run(t, simulate.Kind, func(s *simulate.Settings) {
		s.Size, s.Pairs, s.Episodes = frame.Size{Width: 24, Height: 18}, 20, 1
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	shifted, err := model.Read(log.Input.Path(artifact.TruthFile))
	if err != nil {
		t.Fatal(err)
	}
	for _, motion := range shifted.Motions {
		for i := range motion.Forward.X {
			motion.Forward.X[i], motion.Forward.Y[i] = motion.Forward.X[i]+3, motion.Forward.Y[i]+4
		}
	}
	dir := t.TempDir()
	if err := shifted.Write(filepath.Join(dir, artifact.ModelFile)); err != nil {
		t.Fatal(err)
	}
	r, err := stagetest.Run(t, executions.Kind, func(s *executions.Settings) { s.Pairs = 7 },
		stagetest.Inputs{"log": {log.Input}, "model": {stagetest.Folder(t, artifact.Model, dir)}})
	if err != nil {
		t.Fatal(err)
	}
	rows, err := table.Read(r.Input.Path(artifact.TableFile))
	if err != nil {
		t.Fatal(err)
	}
	errors := rows.Columns[rows.Index("map_error")].Values
	if len(errors) != 7 || rows.Index("tilt") < 0 {
		t.Fatalf("the table is %v", rows)
	}
	for _, value := range errors {
		if got := value.Float(); !(got > 4.999 && got < 5.001) {
			t.Errorf("maps that are 5 px off have an error of %v", got)
		}
	}
}
