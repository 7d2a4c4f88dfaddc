// Package errands is the stage that sends a simulated robot to goal images, and scores it by its true pose.
package errands

import (
	"cmp"
	"context"
	"errors"

	"example.com/diffeolab/internal/dds/plan"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/kinds"
	"example.com/diffeolab/stages/truth"
)

// Settings are the stage's settings.
type Settings struct {
	Planner string   `toml:"planner" choices:"atlas,breadth-first,breadth-first-reduced,bidirectional,bidirectional-reduced,shooting" doc:"atlas is the planner of the plan command. The others are the DDS authors' searches, with or without plan reduction, and random shooting. They never refuse, and are told how near the true plan's image is to the goal."`
	Budget  int      `toml:"budget" doc:"How many images one of those others may predict for a plan."`
	Scenes  []string `toml:"scenes" choices:"courtyard,forest,interior,city,studio,sunrise,sunset,night" doc:"Built-in panoramas to set the goals in, by turns. Unset, all eight."`
	Goals   int      `toml:"goals" doc:"Number of goals. Their overlaps with the start are spread evenly from 20% to 100%."`
	Apart   bool     `toml:"apart" doc:"Choose goals that share no pixel with the start instead."`
	Tour    int      `toml:"tour" doc:"Give atlas waypoints from a random walk of this many steps in each scene."`
	Loops   []string `toml:"loops" choices:"open,closed" doc:"open carries out one plan. closed plans again after every six steps, until the plan is empty; until a plan is accepted, it follows the planner's guess."`
	Seed    uint64   `toml:"seed" doc:"Seed of the goals and of all noise."`
}

// Kind is the errands stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "errands",
	Doc: "Plans from a start image to a goal image, and carries the plan out on the robot of a simulated log, with that log's noise. " +
		"Its table has a row per goal and loop: overlap, length (of the true plan), accepted (the first plan was not refused), " +
		"steps (taken), miss (steps from the goal, on the worst axis) and success (a miss of at most 1; in open loop, a refusal fails).",
	Makes: artifact.Table,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "The model to plan with.", Types: []pipeline.Type{artifact.Model}},
		{Name: "log", Doc: "A log from simulate, which gives the robot.", Types: []pipeline.Type{artifact.Log}},
	},
	Defaults: Settings{Planner: atlas, Budget: 1000, Goals: 64, Loops: []string{"open", "closed"}, Seed: 1},
	Check: func(s Settings) error {
		const most = 100_000
		return cmp.Or(
			pipeline.InvalidIf(s.Budget < 1 || s.Budget > most, "budget", "must be from 1 to %d", most),
			pipeline.InvalidIf(s.Goals < 1 || s.Goals > most, "goals", "must be from 1 to %d", most),
			pipeline.InvalidIf(s.Tour < 0 || s.Tour > most, "tour", "must be from 0 to %d", most),
			pipeline.InvalidIf(s.Tour > 0 && s.Planner != atlas, "tour", "is only for the planner atlas"),
			pipeline.InvalidIf(len(s.Loops) == 0, "loops", "must have open, closed or both"))
	},
	Run: run,
})

type outcome struct {
	Goal        int
	Scene, Loop string
	Overlap     float64
	Length      int
	Accepted    bool
	Steps       int
	Miss        float64
	Success     bool
	Simulated   bool
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	world, err := newWorld(job.Input("log"), s)
	if err != nil {
		return err
	}
	predictor, err := kinds.Open(job.Input("model").Path(artifact.ModelFile), predict.Composed)
	if err != nil {
		return err
	}
	maps, err := plan.MapsOf(predictor)
	if err != nil {
		return err
	}
	plannerIn, scenes := planners(ctx, maps, world, s), len(world.Scenes)
	rows := make([]outcome, s.Goals*len(s.Loops))
	err = parallel.For(ctx, scenes, func(scene int) error {
		planner := plannerIn(scene)
		for goal := scene; goal < s.Goals; goal += scenes {
			low, high := simcamera.OverlapBand(goal / scenes)
			if s.Apart {
				low, high = 0, 0
			}
			errand, err := world.Errand(goal, low, high)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			for i, loop := range s.Loops {
				e := errand
				trip, err := e.Run(planner, loop == "closed")
				if err != nil {
					return err
				}
				rows[goal*len(s.Loops)+i] = outcome{goal, world.Scenes[scene], loop, e.Overlap, len(errand.TruePlan()),
					trip.Accepted, trip.Steps, e.Miss(), trip.Success, true}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return table.WriteRows(job.Path(artifact.TableFile), rows)
}

// newWorld puts a log's robot in the chosen scenes, with an episode in each that serves as its tour.
func newWorld(log *pipeline.Input, s Settings) (*simcamera.Simulator, error) {
	exact, err := truth.Of(log)
	if err != nil {
		return nil, err
	}
	if len(exact.Parameters) == 0 {
		return nil, errors.New("errands need the robot of a log from the simulate stage")
	}
	geometry, err := simcamera.Geometry(exact.Header)
	if err != nil {
		return nil, err
	}
	c := geometry.Config
	if c.Scenes = s.Scenes; len(c.Scenes) == 0 {
		c.Scenes = simcamera.SceneNames
	}
	c.Seed, c.Episodes, c.Pairs = s.Seed, len(c.Scenes), len(c.Scenes)*max(s.Tour, 1)
	return simcamera.New(c)
}
