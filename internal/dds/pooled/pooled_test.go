package pooled

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/match"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/window"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/ddstest"
	"example.com/diffeolab/internal/sim/simcamera"
)

func learn(t *testing.T, s ddstest.Sample) model.Motion {
	t.Helper()
	m, err := Learn(t.Context(), s.Pairs, window.Reach(s.Pairs, window.DefaultDelta))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAccuracy(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*simcamera.Config)
		pixels float64
	}{
		"ten pairs":     {func(*simcamera.Config) {}, 0.02},
		"roll":          {func(c *simcamera.Config) { c.Motions, c.Pairs = []string{"roll"}, 20 }, 0.02},
		"grey zoom":     {func(c *simcamera.Config) { c.Motions, c.Grey = []string{"zoom"}, true }, 0.02},
		"exposure":      {func(c *simcamera.Config) { c.ExposureDrift = 0.25 }, 0.03},
		"several files": {func(c *simcamera.Config) { c.Size, c.Pairs = frame.Size{Width: 40, Height: 30}, 1600 }, 0.02},
		"a real edge":   {func(c *simcamera.Config) { c.Gripper, c.Pairs = true, 400 }, 0.08},
	} {
		t.Run(name, func(t *testing.T) {
			s := ddstest.Simulated(t, func(config *simcamera.Config) { config.Pairs = 40; c.change(config) })
			if got := s.Error(learn(t, s)); !(got <= c.pixels) {
				t.Errorf("the error is %v px, want at most %v", got, c.pixels)
			}
		})
	}
}

func TestFramesThatWrap(t *testing.T) {
	s := ddstest.Turning(t, frame.Size{Width: 120, Height: 24}, 30, -7.4)
	if got := s.Error(learn(t, s)); !(got <= 0.02) {
		t.Errorf("the error is %v px", got)
	}
}

func TestNoiseGivesAFiniteMapWithoutFolds(t *testing.T) {
	check := func(s ddstest.Sample) bool {
		m := learn(t, s)
		if motion := m.Forward.MeanMotion(); math.IsNaN(motion) || motion > float64(s.Width+s.Height) || m.Forward.FoldedShare()+m.Inverse.FoldedShare() > 0 {
			t.Errorf("%v: mean motion %v, folded share %v", s.Size, motion, m.Forward.FoldedShare())
		}
		return true
	}
	ddstest.Odd(t, 60)(check)
	check(ddstest.Noise(t, rand.New(rand.NewPCG(1, 1)), frame.Size{Width: 80, Height: 60}, 3, 20, 256, false))
}

func TestUnfoldRemovesAFold(t *testing.T) {
	f := newField(grid{frame.Size{Width: 80, Height: 60}, false, 40, 30})
	f.values[15*40+20] = vector{25, -9}
	if f.unfold(); f.markFolds(make([]bool, f.cells())) || f.values[0] != (vector{}) {
		t.Error("the fold is still there, or the far corner moved")
	}
}

func TestAnyNumberOfCoresGivesTheSameMap(t *testing.T) {
	s := ddstest.Simulated(t, func(c *simcamera.Config) { c.Size, c.Pairs, c.Gripper = frame.Size{Width: 83, Height: 61}, 80, true })
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := learn(t, s)
	runtime.GOMAXPROCS(7)
	if !reflect.DeepEqual(alone, learn(t, s)) {
		t.Error("the map depends on the number of cores")
	}
}

func TestALayerKeepsOnlyTheRegionAroundItsSeeds(t *testing.T) {
	size := frame.Size{Width: 20, Height: 10}
	s := &scene{Pairs: &history.Pairs{Size: size}, labels: make([]uint8, size.Pixels())}
	for i := 7 * size.Width; i < len(s.labels); i++ {
		s.labels[i] = 1
	}
	want := slices.Clone(s.labels)
	s.labels[2*size.Width+5], s.labels[2*size.Width+6], s.labels[9*size.Width] = 1, 1, 0
	row := func(y int) []match.Match { return []match.Match{{X: 3, Y: y}, {X: 9, Y: y}, {X: 15, Y: y}} }
	s.keepSeededRegions([][]match.Match{row(4), row(8)})
	if !slices.Equal(s.labels, want) {
		t.Errorf("the labels are %v", s.labels)
	}
}

func TestALayerThatExplainsLittleMoreIsNeedless(t *testing.T) {
	s := &scene{labels: []uint8{0, 1, 1, 1}}
	for rivalCost, want := range map[uint64]int{120: 1, 300: -1} {
		costs := [][]match.Match{slices.Repeat([]match.Match{{Cost: rivalCost}}, 4), slices.Repeat([]match.Match{{Cost: 100}}, 4)}
		if got, _ := s.needlessLayer(costs); got != want {
			t.Errorf("beside a rival that costs %d, the needless layer is %d, want %d", rivalCost, got, want)
		}
	}
}
