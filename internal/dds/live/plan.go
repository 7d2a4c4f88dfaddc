package live

import (
	"context"
	"fmt"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/plan"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
)

// planning is made on demand, because an atlas takes a while and a session may only watch.
type planning struct {
	planner   *plan.Planner
	network   *plan.Network
	plannedAt []float64 // the state that the planner's maps are for
	waypoints map[int]frame.Image
}

// prepare makes sure that the planner has the maps at the present state.
func (s *Session) prepare() error {
	mapper, byState := s.predictor.(predict.Mapper)
	if s.planner != nil && (!byState || slices.Equal(s.plannedAt, s.state)) {
		return nil
	}
	usual, err := plan.MapsOf(s.predictor)
	if err != nil {
		return err
	}
	maps := &model.Model{Header: usual.Header, Motions: slices.Clone(usual.Motions)}
	if byState && s.state != nil {
		for i, motion := range maps.Motions {
			phi, err := mapper.Map(predict.Action{Command: motion.Command, State: s.state})
			if err != nil {
				return fmt.Errorf("command %s: %w", motion.Command, err)
			}
			maps.Motions[i].Forward = *phi
		}
	}
	s.planner, s.network, s.plannedAt = plan.New(maps), nil, s.state
	return nil
}

// Via lets plans go by way of a log's frames. each must hand its argument every frame, with its index in steps.
func (s *Session) Via(steps []robotlog.Step, each func(func(int, frame.Image) error) error) error {
	if err := s.prepare(); err != nil {
		return err
	}
	chosen := s.planner.ChooseWaypoints(steps)
	s.waypoints, s.network = map[int]frame.Image{}, nil
	return each(func(k int, im frame.Image) (err error) {
		if _, wanted := slices.BinarySearch(chosen, k); wanted {
			s.waypoints[k], err = s.Fit(im)
		}
		return err
	})
}

// Waypoint returns a frame that a plan names as a waypoint.
func (s *Session) Waypoint(k int) frame.Image { return s.waypoints[k] }

// A Plan is the planner's result, with what a robot needs to carry it out.
type Plan struct {
	plan.Result
	// Values has a continuous command for each of Commands or of Guess, if those are bins.
	Values [][]float64 `json:"values,omitempty"`
}

// Plan finds the commands to send next, so that the robot comes to rest at the goal.
func (s *Session) Plan(ctx context.Context, goal frame.Image) (found Plan, err error) {
	if s.picture == nil {
		return found, errNoFrame
	}
	goal, err = s.Fit(goal)
	if err != nil {
		return found, err
	}
	if err := s.prepare(); err != nil {
		return found, err
	}
	if s.network == nil {
		s.network = s.planner.Network(s.waypoints)
	}
	underway := lists.Map(s.underway, func(a predict.Action) string { return a.Command })
	frames, views := [...]frame.Image{s.frame, goal}, [2]*plan.View{}
	parallel.Each(len(views), func(i int) { views[i] = s.planner.View(frames[i]) })
	found.Result, err = s.network.Plan(ctx, views[0], views[1], underway...)
	found.Values = middles(s.predictor.Header().Bins, slices.Concat(found.Commands, found.Guess))
	return found, err
}

// middles returns the middle of each command's bin. An outermost bin is taken to be as wide as its neighbour.
func middles(bins *robotlog.Bins, commands []string) (values [][]float64) {
	if bins == nil {
		return nil
	}
	centres := bins.Centres
	if n := len(bins.Edges); n >= 2 {
		edges := slices.Concat([]float64{2*bins.Edges[0] - bins.Edges[1]}, bins.Edges, []float64{2*bins.Edges[n-1] - bins.Edges[n-2]})
		centres = lists.Map(stats.Indices(n+1), func(i int) []float64 { return []float64{(edges[i] + edges[i+1]) / 2} })
	}
	for _, command := range commands {
		i := slices.Index(bins.Names, command)
		if i < 0 || i >= len(centres) {
			return nil
		}
		values = append(values, centres[i])
	}
	return values
}
