package errands

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/plan"
	"example.com/diffeolab/internal/dds/plan/moves"
	"example.com/diffeolab/internal/dds/plan/search"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/robotlog"
)

const atlas = "atlas"

// planners returns what makes the chosen planner for each scene.
func planners(ctx context.Context, m *model.Model, world *simcamera.Simulator, s Settings) func(scene int) simcamera.Planner {
	if s.Planner != atlas {
		set := moves.New(m)
		relations := search.Relate(set)
		return func(scene int) simcamera.Planner {
			return baseline(set, relations, rand.New(rand.NewPCG(s.Seed, uint64(scene))), s)
		}
	}
	planner := plan.New(m)
	return func(scene int) simcamera.Planner {
		waypoints := map[int]frame.Image{}
		if s.Tour > 0 {
			first := scene * (s.Tour + 1)
			tour := lists.Map(world.Steps[first:][:s.Tour+1], func(step simcamera.Step) robotlog.Step {
				return robotlog.Step{Command: step.Command}
			})
			for _, k := range planner.ChooseWaypoints(tour) {
				waypoints[k] = world.Frame(first + k)
			}
		}
		network := planner.Network(waypoints)
		return func(e *simcamera.Errand) ([]string, bool, error) {
			found, err := network.Plan(ctx, planner.View(e.See()), planner.View(e.Goal))
			return append(found.Commands, found.Guess...), found.Reachable, err
		}
	}
}

func baseline(set *moves.Set, relations *search.Relations, random *rand.Rand, s Settings) simcamera.Planner {
	const slack = 1.01 // the authors' goal threshold, as a multiple of the true plan's distance
	name, reduce := strings.CutSuffix(s.Planner, "-reduced")
	return func(e *simcamera.Errand) ([]string, bool, error) {
		problem := relations.NewProblem(e.See(), e.Goal, s.Budget)
		known := lists.Where(lists.Map(e.TruePlan(), set.Index), func(move int) bool { return move >= 0 })
		if distance := problem.Distance(known); !math.IsInf(float64(distance), 1) {
			problem.Enough = slack * distance
		}
		switch name {
		case "breadth-first":
			return set.Commands(problem.BreadthFirst(reduce)), true, nil
		case "bidirectional":
			return set.Commands(problem.Bidirectional(reduce)), true, nil
		}
		return set.Commands(problem.Shoot(random)), true, nil
	}
}
