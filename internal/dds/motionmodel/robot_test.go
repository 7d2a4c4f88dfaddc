package motionmodel

import (
	"context"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var size = frame.Size{Width: 40, Height: 24}

const frames, firstTest = 400, 320

// A robot slides its camera along a wall. Its state is a gear, and a number that means nothing.
type robot struct {
	// speed returns the next step in pixels, from the last one, the command and the gear.
	speed func(last, push, gear float64) float64
	// discrete robots push by ±1, and the others by anything between.
	discrete bool
	// spoilFrom, if set, is the first frame whose pixels and state are nonsense.
	spoilFrom int
}

var (
	coasting = robot{speed: func(last, push, _ float64) float64 { return 0.9*last + push }}
	geared   = robot{speed: func(_, push, gear float64) float64 { return 2 * gear * push }}
	exact    = robot{speed: func(_, push, _ float64) float64 { return 2 * push }, discrete: true}
)

// A drive is a robot's log, with each step's true size.
type drive struct {
	*robotlog.Log
	speeds []float64
}

func wall(at float64) frame.Image {
	im := frame.New(size, 1)
	for i := range im.Pix {
		x, y := at+float64(i%size.Width), float64(i/size.Width)
		im.Pix[i] = uint8(128 + 40*math.Sin(0.23*x+0.3*y) + 35*math.Sin(0.41*x-0.5*y+math.Sin(0.05*x)) + 30*math.Sin(0.7*x+0.9*y))
	}
	return im
}

func (r robot) drive(t *testing.T) drive {
	path, random := filepath.Join(t.TempDir(), "log.parquet"), rand.New(rand.NewPCG(3, 4))
	w := must(robotlog.Create(path, robotlog.Header{Size: size, Channels: 1, Commands: []string{"left", "right"},
		Bins:       &robotlog.Bins{Names: []string{"left", "right"}, Edges: []float64{0}},
		ValueNames: []string{"push"}, StateNames: []string{"noise", "gear"}}))
	var d drive
	var at, speed float64
	for k := range frames {
		push, gear, im := 2*random.Float64()-1, 0.2+1.6*random.Float64(), wall(at)
		if r.discrete {
			push = math.Copysign(1, push)
		}
		step := robotlog.Step{Command: "right", Values: []float64{push}, State: []float64{random.Float64(), gear}, Time: float64(k)}
		if push < 0 {
			step.Command = "left"
		}
		if k >= firstTest {
			step.Split = robotlog.Test
		}
		if k == firstTest-1 || k == frames-1 {
			step.Command = ""
		}
		if r.spoilFrom > 0 && k >= r.spoilFrom {
			im, step.State = wall(float64(k*k)), []float64{9, 9}
		}
		if err := w.Append(step, im); err != nil {
			t.Fatal(err)
		}
		speed = r.speed(speed, push, gear)
		at, d.speeds = at+speed, append(d.speeds, speed)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	d.Log = must(robotlog.Open(path))
	t.Cleanup(d.Close)
	return d
}

// meanMaps is a MapLearner that knows the truth: each command's map is its mean step.
func (d drive) meanMaps(_ context.Context, pairs [][]int) (*model.Model, error) {
	maps := &model.Model{Header: model.HeaderFor(d.Header, "auto")}
	maps.Training = &model.Training{Log: d.Header}
	for c, starts := range pairs {
		phi := model.Identity(size, false)
		for _, k := range starts {
			for i := range phi.X {
				phi.X[i] += float32(d.speeds[k] / float64(len(starts)))
			}
		}
		maps.Motions = append(maps.Motions, model.Motion{Command: d.Commands[c], Forward: phi, Inverse: phi})
	}
	return maps, nil
}

func (d drive) learn(t *testing.T) *Model {
	pairs := d.Pairs(robotlog.Train)
	return must(Learn(t.Context(), d.Log, must(d.meanMaps(t.Context(), pairs)), pairs, d.meanMaps))
}

func (d drive) picture(k int) *predict.Picture { return predict.PictureOf(must(d.Image(k)), false) }

func (d drive) action(k int) predict.Action { return predict.Action{Values: d.Steps[k].Values} }

func (d drive) actions(from, n int) (actions []predict.Action) {
	for k := range n {
		actions = append(actions, d.action(from+k))
	}
	return actions
}

// plan follows actions from frame k, after seeing some earlier frames.
func (d drive) plan(t *testing.T, p predict.Predictor, k, earlier int, actions ...predict.Action) predict.Mover {
	r := p.NewRollout()
	r.Start(d.picture(k - earlier))
	for j := k - earlier; j < k; j++ {
		if err := predict.Observe(r, d.action(j), d.picture(j+1)); err != nil {
			t.Fatal(err)
		}
	}
	for _, action := range actions {
		if err := r.Step(action); err != nil {
			t.Fatal(err)
		}
	}
	return r.(predict.Mover)
}

// shift returns how far a plan moves the frame's centre.
func shift(r predict.Mover) float64 {
	phi, _ := r.PlanMap()
	return float64(phi.Texels[size.Height/2*size.Width+size.Width/2][0]) - float64(size.Width/2)
}
