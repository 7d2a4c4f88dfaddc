package plan_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/plan"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/simcamera"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// robot returns a simulated robot in two detailed scenes, and its true maps.
func robot(t *testing.T, change func(*simcamera.Config)) (*simcamera.Simulator, *model.Model) {
	c := simcamera.Default()
	c.Size, c.Grey, c.Pairs, c.Episodes = frame.Size{Width: 64, Height: 48}, true, 60, 2
	c.Scenes, c.ExposureDrift = []string{"forest", "courtyard"}, 0.05
	change(&c)
	world, err := simcamera.New(c)
	check(t, err)
	truth, _ := world.Truth()
	return world, truth
}

func errand(t *testing.T, world *simcamera.Simulator, n int, low, high float64) *simcamera.Errand {
	e, err := world.Errand(n, low, high)
	check(t, err)
	return &e
}

func solve(p *plan.Planner, e *simcamera.Errand, underway ...string) plan.Result {
	return p.Plan(p.View(e.See()), p.View(e.Goal), underway...)
}

func TestPlansReachTheTruePoseAndStrangeViewsAreRefused(t *testing.T) {
	for name, change := range map[string]func(*simcamera.Config){
		"gimbal":  func(c *simcamera.Config) { c.Axes = simcamera.GimbalAxes },
		"roll":    func(c *simcamera.Config) { c.Motions = []string{"pan", "roll"} },
		"zoom":    func(c *simcamera.Config) { c.Motions = []string{"roll", "zoom"} },
		"gripper": func(c *simcamera.Config) { c.Gripper = true },
		// These steps are about as long as the atlas's spacing, so that rounding decides whether one is enough.
		"arm": func(c *simcamera.Config) { c.Platform = simcamera.YouBotB3 },
	} {
		t.Run(name, func(t *testing.T) {
			world, truth := robot(t, change)
			p := plan.New(truth)
			for n := range 12 {
				e := errand(t, world, n, 0.45, 0.9)
				found := solve(p, e)
				check(t, e.Do(found.Commands...))
				if !found.Reachable || e.Miss() > 1 {
					t.Errorf("goal %d is missed by %.1f steps: %+v", n, e.Miss(), found)
				}
			}
			for n := range 4 {
				e := errand(t, world, n, 0.45, 0.9)
				e.Goal = errand(t, world, n+1, 0.45, 0.9).Goal // in the other scene
				if found := solve(p, e); found.Reachable || len(found.Commands) > 0 {
					t.Errorf("another scene is accepted: %+v", found)
				}
			}
		})
	}
}

func TestOneHorizonDoesNotPassForAnother(t *testing.T) {
	_, truth := robot(t, func(*simcamera.Config) {})
	p := plan.New(truth)
	horizon := func(row int, seed uint64) *plan.View {
		im, random := frame.New(truth.Size, 1), rand.New(rand.NewPCG(seed, 0))
		for i := range im.Pix {
			im.Pix[i] = uint8(60 + 100*min(i/im.Width/row, 1) + random.IntN(40))
		}
		return p.View(im)
	}
	if found := p.Plan(horizon(20, 1), horizon(30, 2)); found.Reachable || len(found.Guess) == 0 {
		t.Errorf("want only a guess: %+v", found)
	}
}

func TestCommandsUnderwayCount(t *testing.T) {
	world, truth := robot(t, func(*simcamera.Config) {})
	p := plan.New(truth)
	for n, command := range world.Commands() {
		e, underway := errand(t, world, n, 0.5, 0.8), slices.Repeat([]string{command}, 3)
		found := solve(p, e, underway...)
		check(t, e.Do(slices.Concat(underway, found.Commands)...))
		if e.Miss() > 1 {
			t.Errorf("after %v, %v misses by %.1f steps", underway, found.Commands, e.Miss())
		}
	}
}

func TestUncertainCommandsAreNamedAndLeftOut(t *testing.T) {
	world, truth := robot(t, func(*simcamera.Config) {})
	clear(truth.Motion("tilt-up").Forward.Certainty)
	p, needed := plan.New(truth), 0
	for n := range 16 {
		e := errand(t, world, n, 0.4, 0.7)
		found := solve(p, e)
		if !slices.Equal(found.Uncertain, []string{"tilt-up"}) || slices.Contains(found.Commands, "tilt-up") {
			t.Errorf("%+v", found)
		}
		if strings.Count(strings.Join(e.TruePlan(), " "), "tilt-up") >= 3 {
			if needed++; found.Reachable {
				t.Errorf("%v is accepted in place of %v", found.Commands, e.TruePlan())
			}
		}
	}
	if needed == 0 {
		t.Error("no goal needs the uncertain command")
	}
}

func TestBlankFramesAndUselessModelsAreRefused(t *testing.T) {
	world, truth := robot(t, func(*simcamera.Config) {})
	p := plan.New(truth)
	blank := p.View(frame.New(truth.Size, 1))
	if found := p.Plan(blank, blank); found.Reachable || found.Score != 0 {
		t.Errorf("blank frames: %+v", found)
	}
	for _, motion := range truth.Motions {
		clear(motion.Forward.Certainty)
	}
	if found := solve(plan.New(truth), errand(t, world, 0, 0.9, 1)); found.Reachable || len(found.Uncertain) != 4 {
		t.Errorf("no certainty: %+v", found)
	}
}

func TestAFullCircleIsTurnedTheShortWay(t *testing.T) {
	world, _ := robot(t, func(c *simcamera.Config) { c.Size = frame.Size{Width: 120, Height: 40} })
	start := world.Frame(0)
	m := &model.Model{Header: model.Header{Size: start.Size, WrapX: true}}
	for command, shift := range map[string]float32{"left": -5, "right": 5} {
		phi := model.Identity(start.Size, true)
		for i := range phi.X {
			phi.X[i] += shift
		}
		m.Motions = append(m.Motions, model.Motion{Command: command, Forward: phi, Inverse: phi.Invert()})
	}
	goal := frame.New(start.Size, 1)
	for i := range goal.Pix {
		goal.Pix[i] = start.Pix[i-i%120+(i+75)%120]
	}
	p := plan.New(m)
	if found := p.Plan(p.View(start), p.View(goal)); !slices.Equal(found.Commands, slices.Repeat([]string{"left"}, 9)) {
		t.Errorf("%+v", found)
	}
}
