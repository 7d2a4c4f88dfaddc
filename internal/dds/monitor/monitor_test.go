package monitor

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"example.com/diffeolab/internal/dds/certainty"
	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/pooled"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/dds/window"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/robotlog"
)

func succeed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// record simulates a robot whose steps are a share of what they should be.
func record(t *testing.T, c simcamera.Config, seed uint64, share float64, scenes []string) *robotlog.Log {
	const degrees = 4
	c.Seed, c.Step, c.Scenes = seed, max(degrees*share, 1e-9), scenes
	path := filepath.Join(t.TempDir(), "log.parquet")
	if err := succeed(simcamera.New(c)).WriteLog(t.Context(), path, 0, 0); err != nil {
		t.Fatal(err)
	}
	log := succeed(robotlog.Open(path))
	t.Cleanup(log.Close)
	return log
}

// learn gives a model with calibrated certainty and thresholds.
func learn(t *testing.T, log *robotlog.Log) predict.Predictor {
	m := &model.Model{Header: model.HeaderFor(log.Header, "pooled")}
	builder := &history.Builder{Header: log.Header, Frame: log.Frame}
	for c, starts := range log.Pairs(robotlog.Train) {
		var motion model.Motion
		err := builder.With(t.Context(), starts, func(p *history.Pairs) (err error) {
			motion, err = pooled.Learn(t.Context(), p, window.Reach(p, window.DefaultDelta))
			return err
		})
		if err != nil || certainty.CalibrateFrom(t.Context(), builder, starts, &motion) != nil {
			t.Fatal("cannot learn:", err)
		}
		motion.Command = log.Commands[c]
		m.Motions = append(m.Motions, motion)
	}
	m.Thresholds = succeed(Measure(t.Context(), log, predict.FromMaps(m, predict.Composed)))
	return predict.FromMaps(m, predict.Composed)
}

func alarmShare(steps []Step) float64 {
	return float64(len(lists.Where(steps, Step.Alarm))) / float64(len(steps))
}

// auc is the chance that a faulty step is more surprising than a sound one.
func auc(sound, faulty []Step) float64 {
	wins := 0
	for _, f := range faulty {
		wins += len(lists.Where(sound, func(s Step) bool { return f.Surprise > s.Surprise }))
	}
	return float64(wins) / float64(len(sound)*len(faulty))
}

func TestAlarmsInScenesThatTheModelNeverSaw(t *testing.T) {
	c := simcamera.Default()
	c.Size, c.Pairs, c.Episodes, c.ActuatorNoise, c.ExposureDrift = frame.Size{Width: 64, Height: 48}, 240, 8, 0.05, 0.03
	known, other := simcamera.SceneNames[:2], simcamera.SceneNames[2:4]
	p := learn(t, record(t, c, 1, 1, known))
	run := func(seed uint64, share float64) []Step {
		log := record(t, c, seed, share, other)
		starts := slices.Concat(log.Pairs(robotlog.Train)...)
		steps := succeed(Log(t.Context(), log, p, starts))
		size := stats.Median(lists.Map(steps, func(s Step) float64 { return s.Size }))
		if math.Abs(size-share) > 0.03 {
			t.Errorf("steps of size %v are fitted as %v", share, size)
		}
		for command, own := range ByCommand(steps) {
			drifted := HasDrifted(Usual(p.Header().Thresholds, command).Size, Describe(own).Size)
			if len(own) >= fewestSteps && drifted != (share != 1) {
				t.Errorf("at size %v, %s has drifted: %v", share, command, drifted)
			}
		}
		return steps
	}
	sound := run(2, 1)
	c.Pairs /= 2
	stuck, halved, weakened := alarmShare(run(3, 0)), alarmShare(run(4, 0.5)), auc(sound, run(5, 0.8))
	t.Logf("false alarms %.3f, stuck %.3f, halved %.3f, AUC at 80%% %.3f", alarmShare(sound), stuck, halved, weakened)
	if alarmShare(sound) > 0.02 || stuck < 0.95 || halved < 0.95 || weakened < 0.98 {
		t.Error("the alarms miss their goals")
	}
}

func TestWhatIsInTheWayIsMarkedAndAChangeOfLightIsNot(t *testing.T) {
	c := simcamera.Default()
	c.Size, c.Pairs, c.Episodes = frame.Size{Width: 64, Height: 48}, 60, 2
	log := record(t, c, 1, 1, simcamera.SceneNames[:1])
	p := learn(t, log)
	isPatch := func(i int) bool { return i%64 >= 20 && i%64 < 32 && i/64 >= 16 && i/64 < 28 }
	for name, fault := range map[string]struct {
		change func(i int, level float32) float32
		alarm  bool
	}{
		"dimmed":  {func(_ int, level float32) float32 { return 0.8 * level }, false},
		"covered": {func(int, float32) float32 { return 0 }, true},
		"patched": {func(i int, level float32) float32 {
			if isPatch(i) {
				return float32(math.Mod(float64(level)+128, 256))
			}
			return level
		}, true},
	} {
		before, did, after, err := succeed(score.PairReaders(log, p))().Read(5)
		for i := range after.Pixels {
			for c := range 3 {
				after.Pixels[i][c] = fault.change(i, after.Pixels[i][c])
			}
		}
		m := New(p)
		if check := succeed(m.Check(before, did, after)); err != nil || check.Alarm() != fault.alarm {
			t.Errorf("%s: %+v, %v", name, check, err)
		}
		marks := m.Surprising(after)
		marked := lists.Where(stats.Indices(len(marks)), func(i int) bool { return marks[i] })
		inside := len(lists.Where(marked, isPatch))
		if name == "patched" && inside < 12*12*2/3 || name != "covered" && len(marked)-inside > len(marks)/100 {
			t.Errorf("%s: %d pixels are marked, %d of them in the patch", name, len(marked), inside)
		}
	}
}
