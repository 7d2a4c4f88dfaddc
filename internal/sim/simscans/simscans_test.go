package simscans

import (
	"math"
	"testing"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

// The scans come from casting rays and the maps from composing poses, so each checks the other.
func TestTrueMapsExplainTheScans(t *testing.T) {
	s := New(Config{FieldOfView: 360, Beams: 360, Size: frame.Size{Width: 90, Height: 32}, Pairs: 80, Episodes: 4, Turn: 7, Drive: 0.15, Seed: 1})
	truth := s.Truth()
	for c, pairs := range robotlog.Pairs(s.Steps, s.Commands, robotlog.Train) {
		var warped, copied float64
		m := &truth.Motions[c].Forward
		for _, k := range pairs {
			before, after := s.Image(k), s.Image(k+1)
			for i, level := range after.Pix {
				if m.Certainty[i] == 0 {
					continue
				}
				predicted := 0.0
				for _, corner := range m.Corners(m.Nearest(float64(m.X[i]), float64(m.Y[i]))) {
					predicted += corner.Weight * float64(before.Pix[corner.Pixel])
				}
				warped += math.Abs(predicted - float64(level))
				copied += math.Abs(float64(before.Pix[i]) - float64(level))
			}
		}
		if !(warped < copied/4) {
			t.Errorf("%s: the true map leaves %.0f%% of the change", s.Commands[c], 100*warped/copied)
		}
	}
}
