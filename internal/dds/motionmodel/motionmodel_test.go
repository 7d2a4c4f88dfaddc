package motionmodel

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/diffeolab/internal/dds/live"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/dds/sequence"
	"example.com/diffeolab/internal/numeric/texel"
)

// meanMiss averages, over held-out frames, how far in pixels a plan of some steps ends from the truth.
func (d drive) meanMiss(steps int, plan func(k int) predict.Mover) (mean float64) {
	const count = 60
	for k := firstTest + memory; k < firstTest+memory+count; k++ {
		mean += math.Abs(shift(plan(k))-floats.Sum(d.speeds[k:k+steps])) / count
	}
	return mean
}

func sureShare(r predict.Rollout) float64 {
	return (&model.Map{Size: size, Certainty: r.Picture().Certainty()}).SureShare()
}

func TestARobotThatCoasts(t *testing.T) {
	d := coasting.drive(t)
	m := d.learn(t)
	if in := m.Inputs(); in.Earlier != memory || len(in.ValueNames) != 1 || len(in.StateNames) != 0 {
		t.Fatalf("the model reads %+v", in)
	}

	t.Run("is predicted from recent motion", func(t *testing.T) {
		for steps, pixels := range map[int]float64{1: 0.1, 4: 0.5} {
			miss := func(earlier int) float64 {
				return d.meanMiss(steps, func(k int) predict.Mover {
					return d.plan(t, m, k, earlier, d.actions(k, steps)...)
				})
			}
			if with, without := miss(memory), miss(0); !(with < pixels && without > 4*with) {
				t.Errorf("%d steps miss by %v px with earlier frames, and by %v without", steps, with, without)
			}
		}
	})

	t.Run("forgets all but the last few frames", func(t *testing.T) {
		few, many := d.plan(t, m, 350, memory, d.action(350)), d.plan(t, m, 350, 20, d.action(350))
		if !slices.Equal(few.Picture().Pixels, many.Picture().Pixels) {
			t.Error("older frames changed the prediction")
		}
	})

	t.Run("is less sure of commands beyond those learned", func(t *testing.T) {
		at := func(push float64) float64 {
			return sureShare(d.plan(t, m, 350, memory, predict.Action{Values: []float64{push}}))
		}
		if within, beyond, absurd := at(0.9), at(2), at(-1e300); within < 0.8 || beyond > 0 || absurd > 0 {
			t.Errorf("sure of %v, %v and %v", within, beyond, absurd)
		}
	})

	t.Run("stays finite on a long plan", func(t *testing.T) {
		r := d.plan(t, m, 350, memory, slices.Repeat([]predict.Action{{Command: "right"}}, 500)...)
		if moved := shift(r); !(moved > 500 && moved < 1e5) || sureShare(r) > 0 {
			t.Errorf("it moved by %v px, and is sure of %v", moved, sureShare(r))
		}
	})

	t.Run("refuses bad actions, and keeps its plan", func(t *testing.T) {
		r := d.plan(t, m, 350, memory, d.action(350))
		before := shift(r)
		if _, ok := errors.AsType[*predict.UnknownCommandError](r.Step(predict.Action{Command: "up"})); !ok {
			t.Error("it took an unknown name")
		}
		for _, values := range [][]float64{{1, 2}, {math.NaN()}, {math.Inf(1)}} {
			if r.Step(predict.Action{Values: values}) == nil {
				t.Errorf("it took %v", values)
			}
		}
		if _, err := sequence.ParseCommand(m, "lft"); err == nil || !strings.Contains(err.Error(), `"left"`) || shift(r) != before {
			t.Errorf("a mistyped name gives %v, and the plan went from %v to %v", err, before, shift(r))
		}
	})

	t.Run("is followed live with its recent motion", func(t *testing.T) {
		session, text := live.New(m, 0), func(k int) string { return fmt.Sprint(d.Steps[k].Values[0]) }
		for k := 345; k <= 350; k++ {
			must(session.Observe(must(d.Image(k)), text(k-1), ""))
		}
		got, err := session.Predict([]string{text(350)})
		if want := d.plan(t, m, 350, memory, d.action(350)).Picture().Image(1); err != nil || !bytes.Equal(got.Image(1).Pix, want.Pix) {
			t.Errorf("the session predicts otherwise (%v)", err)
		}
	})
}

func TestCertaintyIsTheChanceOfBeingRight(t *testing.T) {
	slip := 0.0
	d := robot{speed: func(last, push, _ float64) float64 {
		slip += 2.4
		return 0.8*last + push + 0.8*math.Sin(slip*slip)
	}}.drive(t)
	m := d.learn(t)
	var promised, right, count [2]float64 // of the unsure pixels, and the sure
	for k := firstTest + memory; k < frames-4; k++ {
		steps := 1 + k%4
		observed := d.picture(k + steps).Pixels
		for i, p := range d.plan(t, m, k, memory, d.actions(k, steps)...).Picture().Pixels {
			if z := float64(p[texel.Certainty]); z > 0 {
				half := int(min(z/0.7, 1))
				promised[half], count[half] = promised[half]+z, count[half]+1
				if math.Abs(float64(p[0]-observed[i][0])) < 0.05*255 {
					right[half]++
				}
			}
		}
	}
	for half, n := range count {
		if n < 1000 || math.Abs(promised[half]-right[half])/n > 0.08 {
			t.Errorf("of %v pixels, %v were promised to be right, and %v were", n, promised[half], right[half])
		}
	}
}

func TestOnlyTheStateThatMattersIsKept(t *testing.T) {
	d := geared.drive(t)
	m := d.learn(t)
	if in := m.Inputs(); in.Earlier != 0 || !slices.Equal(in.StateNames, []string{"gear"}) {
		t.Fatalf("the model reads %+v", in)
	}
	miss := func(state func(k int) []float64) float64 {
		return d.meanMiss(1, func(k int) predict.Mover {
			return d.plan(t, m, k, 0, predict.Action{Values: d.Steps[k].Values, State: state(k)})
		})
	}
	with, without := miss(func(k int) []float64 { return d.Steps[k].State[1:] }), miss(func(int) []float64 { return nil })
	if !(with < 0.1 && without > 3*with && without < 0.6) {
		t.Errorf("it misses by %v px with the state, and by %v without", with, without)
	}
	for _, text := range []string{"1.5", "gear=1.5", "0,1.5", "gear=1.5,noise=0"} {
		if state, err := sequence.ParseState(m, text); !slices.Equal(state, []float64{1.5}) {
			t.Errorf("the state %q gives %v (%v)", text, state, err)
		}
	}
	bare := *d.Log
	bare.ValueNames, bare.StateNames = nil, nil
	if a := must(score.Actions(&bare, m))[0]; a.Command != d.Steps[0].Command || m.NewRollout().Step(a) != nil {
		t.Errorf("a log with only names gives the action %+v", a)
	}
	out, back := predict.Action{Values: []float64{1}, State: []float64{1.5}}, predict.Action{Values: []float64{-1}}
	returned := d.plan(t, m, 350, 0, slices.Concat(slices.Repeat([]predict.Action{out}, 8), slices.Repeat([]predict.Action{back}, 8))...)
	if missed := shift(returned); !(math.Abs(missed) < 1) {
		t.Errorf("24 px out and back again ends %v px away", missed)
	}
}

func TestBinsAreReadWhereOnlyTheSignMatters(t *testing.T) {
	d := robot{speed: func(last, push, _ float64) float64 { return 0.7*last + math.Copysign(1, push) }}.drive(t)
	m := d.learn(t)
	at := func(push float64) predict.Mover {
		return d.plan(t, m, 350, memory, predict.Action{Values: []float64{push}})
	}
	if !m.ByName || shift(at(0.1)) != shift(at(0.9)) || math.Abs(shift(at(0.1))-shift(at(-0.1))-2) > 0.2 {
		t.Errorf("pushes of −0.1, 0.1 and 0.9 move it by %v, %v and %v px", shift(at(-0.1)), shift(at(0.1)), shift(at(0.9)))
	}
	if within, beyond := sureShare(at(0.9)), sureShare(at(2)); within < 0.8 || beyond > 0 {
		t.Errorf("sure of %v within the training range, and of %v beyond it", within, beyond)
	}
}

func TestMapsAreKeptWhereTheyAreEnough(t *testing.T) {
	still := robot{speed: func(_, _, _ float64) float64 { return 0 }}
	for name, r := range map[string]robot{"exact": exact, "still": still} {
		if m := r.drive(t).learn(t); m != nil {
			t.Errorf("%s: the model reads %+v", name, m.Inputs())
		}
	}
}

func TestNothingDependsOnLaterFramesOrOnCores(t *testing.T) {
	const start = 350
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	both := robot{speed: func(last, push, gear float64) float64 { return 0.8*last + gear*push }}
	run := func(cores, spoilModel, spoilPlan int) (file []byte, predicted []texel.Texel) {
		runtime.GOMAXPROCS(cores)
		both.spoilFrom = spoilModel
		m, path := both.drive(t).learn(t), filepath.Join(t.TempDir(), "model.parquet")
		if in := m.Inputs(); in.Earlier == 0 || len(in.StateNames) == 0 || m.Write(path) != nil {
			t.Fatalf("the model reads %+v", in)
		}
		both.spoilFrom = spoilPlan
		trial := score.Trial{Log: both.drive(t).Log, Model: m, Horizons: []int{1, 4}}
		trial.Inspect = func(_, _ int, p []texel.Texel, _ []texel.Reading) { predicted = append(predicted, p...) }
		must(trial.Run(t.Context(), []int{start - 1, start}))
		return must(os.ReadFile(path)), predicted
	}
	file, predicted := run(1, 0, 0)
	spoiledFile, spoiledPredicted := run(3, firstTest, start+1)
	if !bytes.Equal(file, spoiledFile) {
		t.Error("the model depends on the test frames, or on the cores")
	}
	if len(predicted) != 4*size.Pixels() || !slices.Equal(predicted, spoiledPredicted) {
		t.Error("a prediction depends on frames or states after its start")
	}
}

func TestTheFileHoldsTheMapsAndPredictsAlike(t *testing.T) {
	d, path := coasting.drive(t), filepath.Join(t.TempDir(), "model.parquet")
	m := d.learn(t)
	reopen := func(change func(*parameters)) (predict.Predictor, error) {
		changed := *m
		change(&changed.parameters)
		if err := changed.Write(path); err != nil {
			t.Fatal(err)
		}
		return Open(path, predict.Composed)
	}
	opened := must(reopen(func(*parameters) {}))
	if !slices.Equal(d.plan(t, m, 350, memory, d.action(350)).Picture().Pixels, d.plan(t, opened, 350, memory, d.action(350)).Picture().Pixels) {
		t.Error("the stored model predicts otherwise")
	}
	if rows := must(model.Read(path)); !slices.Equal(rows.Motion("left").Forward.X, m.maps.Motion("left").Forward.X) {
		t.Error("the rows are not the commands' maps")
	}
	for want, change := range map[string]func(*parameters){
		"upgrade":       func(p *parameters) { p.Version++ },
		"axes":          func(p *parameters) { p.Mean = p.Mean[1:] },
		"mean frame":    func(p *parameters) { p.Look.Scenery = nil },
		"its inputs":    func(p *parameters) { p.Values, p.Usual = nil, nil },
		"command alone": func(p *parameters) { p.Regressions = p.Regressions[:1] },
	} {
		if _, err := reopen(change); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
