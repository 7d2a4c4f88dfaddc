package certainty

import (
	"math"
	"slices"
	"testing"

	"example.com/diffeolab/internal/dds"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/pooled"
	"example.com/diffeolab/internal/dds/rddl"
	"example.com/diffeolab/internal/dds/window"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/ddstest"
	"example.com/diffeolab/internal/sim/simcamera"
)

func rotation(size frame.Size, angle float64) model.Map {
	phi := model.Identity(size, false)
	sin, cos := math.Sincos(angle)
	for i := range phi.X {
		x, y := float64(phi.X[i])-20, float64(phi.Y[i])-15
		phi.X[i], phi.Y[i] = float32(20+cos*x-sin*y), float32(15+sin*x+cos*y)
	}
	return phi
}

func TestAnExactRotationIsConsistentWhereItStaysInView(t *testing.T) {
	size := frame.Size{Width: 40, Height: 30}
	m := model.Motion{Forward: rotation(size, 0.17), Inverse: rotation(size, -0.17)}
	FromConsistency(&m, false)
	for i, e := range m.Forward.Error {
		x, y := float64(m.Forward.X[i]), float64(m.Forward.Y[i])
		nearX, nearY := m.Forward.Nearest(x, y)
		if outside := math.Hypot(x-nearX, y-nearY); math.Abs(float64(e)-outside) > 1e-4 {
			t.Fatalf("pixel %d has an error of %v, but lands %v px outside", i, e, outside)
		}
	}
}

func TestPaperMeasuresOnKnownValues(t *testing.T) {
	size := frame.Size{Width: 5, Height: 1}
	m := model.Motion{Forward: model.Identity(size, false), Inverse: model.Identity(size, false)}
	m.Forward.X[0], m.Forward.X[3] = 4, 3.5
	m.Forward.Residual = []float32{0.5, 0.25, 0.25, 0.375, 0.25}
	for _, c := range []struct {
		measure func()
		want    []float32
	}{
		{func() { FromConsistency(&m, false) }, []float32{0, 1, 1, 0.875, 1}},
		{func() { FromConsistency(&m, true) }, []float32{0, 1, 1, 0.5, 1}},
		{func() { FromResidual(&m) }, []float32{0, 1, 1, 0.5, 1}},
	} {
		if c.measure(); !slices.Equal(m.Forward.Certainty, c.want) {
			t.Errorf("certainty is %v, want %v", m.Forward.Certainty, c.want)
		}
	}
	if slices.Min(m.Inverse.Certainty) != 1 {
		t.Error("residuals that are all zero should be sure")
	}
}

func TestMedianShiftMarksTheBandThatEnters(t *testing.T) {
	size := frame.Size{Width: 5, Height: 1}
	m := model.Motion{Forward: model.Identity(size, false), Inverse: model.Identity(size, false)}
	m.Forward.X = []float32{2, 3, 4, 4, 40}
	if FromMedianShift(&m); !slices.Equal(m.Forward.Certainty, []float32{1, 1, 1, 0, 0}) {
		t.Errorf("certainty is %v", m.Forward.Certainty)
	}
}

func TestScoresOnKnownValues(t *testing.T) {
	size := frame.Size{Width: 4, Height: 1}
	phi, truth := model.Identity(size, false), model.Identity(size, false)
	phi.Certainty, truth.Certainty = []float32{0.9, 0.4, 0.4, 0.1}, []float32{1, 1, 0, 0}
	if auc, iou := AUC(&phi, &truth), IoU(&phi, &truth); auc != 3.5/4 || iou != 2.0/3 {
		t.Errorf("AUC is %v and IoU %v", auc, iou)
	}
	phi.Certainty, phi.X[1] = []float32{1, 0.5, 0.75, 0.25}, 3
	whole := func(phi model.Map) *model.Model {
		return &model.Model{Motions: []model.Motion{{Forward: phi, Inverse: phi}}}
	}
	if got, want := Reliability(whole(phi), whole(truth), 2, 1), []Bin{{0, 2, 0.25, 0}, {1, 6, 0.75, 1.0 / 3}}; !slices.Equal(got, want) {
		t.Errorf("bins are %v, want %v", got, want)
	}
}

func TestEquation8FindsTheUnpredictableRegion(t *testing.T) {
	s := ddstest.Simulated(t, func(c *simcamera.Config) { c.Size, c.Pairs = frame.Size{Width: 80, Height: 60}, 400 })
	m, err := dds.BothWays(t.Context(), s.Pairs, rddl.Learner{Delta: 0.35, Lambda: 1.0 / 3, Grid: 9, Resolution: 0.25}.Learn)
	if err != nil {
		t.Fatal(err)
	}
	if FromConsistency(&m, false); !(AUC(&m.Forward, &s.Truth.Forward) >= 0.98) {
		t.Errorf("AUC is %v", AUC(&m.Forward, &s.Truth.Forward))
	}
}

func calibrated(t *testing.T, s ddstest.Sample) model.Motion {
	t.Helper()
	m, err := pooled.Learn(t.Context(), s.Pairs, window.Reach(s.Pairs, window.DefaultDelta))
	if err == nil {
		err = Calibrate(t.Context(), s.Pairs, &m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestCalibratedCertaintyIsAbsolute(t *testing.T) {
	s := ddstest.Simulated(t, func(c *simcamera.Config) { c.Pairs, c.ExposureDrift = 120, 0.05 })
	if m := calibrated(t, s); !(min(IoU(&m.Forward, &s.Truth.Forward), IoU(&m.Inverse, &s.Truth.Inverse)) >= 0.95) {
		t.Errorf("IoU is %v", IoU(&m.Forward, &s.Truth.Forward))
	}
	hidden := ddstest.Simulated(t, func(c *simcamera.Config) { c.Platform, c.Size = simcamera.YouBotB4W, frame.Size{Width: 80, Height: 60} })
	if m := calibrated(t, hidden); model.Mean(m.Forward.Certainty) > 0.1 {
		t.Errorf("a command without a map has a mean certainty of %v", model.Mean(m.Forward.Certainty))
	}
}

func TestCalibratedCertaintyIsAProbabilityOnAnyInput(t *testing.T) {
	for s := range ddstest.Odd(t, 40) {
		for _, c := range calibrated(t, s).Forward.Certainty {
			if !(c >= 0 && c <= 1) {
				t.Fatalf("%v: a certainty of %v", s.Size, c)
			}
		}
	}
}
