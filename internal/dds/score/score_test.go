package score

import (
	"path/filepath"
	"testing"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/robotlog"
)

// BenchmarkRun is for profiles. The scores are tested through the evaluate stage.
func BenchmarkRun(b *testing.B) {
	c := simcamera.Default()
	c.Pairs, c.Episodes = 300, 3
	s, err := simcamera.New(c)
	if err != nil {
		b.Fatal(err)
	}
	path := filepath.Join(b.TempDir(), "log.parquet")
	if err := s.WriteLog(b.Context(), path, 0, 0); err != nil {
		b.Fatal(err)
	}
	log, err := robotlog.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer log.Close()
	truth, _ := s.Truth()
	trial := Trial{Log: log, Model: predict.FromMaps(truth, predict.Composed), Horizons: []int{1, 2, 4, 8}}
	for b.Loop() {
		if _, err := trial.Run(b.Context(), Starts(log, robotlog.Train)); err != nil {
			b.Fatal(err)
		}
	}
}
