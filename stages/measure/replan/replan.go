// Package replan is the stage that plans between two frames of a recording, and compares the plan with what the
// robot was told in between. It needs no simulator, and so tests planning on a real robot.
package replan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/live"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/dds/sequence"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/kinds"
)

// Settings are the stage's settings.
type Settings struct {
	Horizons []int  `toml:"horizons" doc:"How many steps after its start each goal was recorded."`
	Frames   string `toml:"frames" choices:"held-out,training" doc:"The frames to start from."`
	Starts   int    `toml:"starts" doc:"The most starts in each split, spread evenly."`
}

// Kind is the replan stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "replan",
	Doc: "Plans from a frame of a log to a later one, and compares the plan with the recorded continuous commands. " +
		"Its table has a row per start, horizon and value of the command: frame, split, horizon, value (its name), accepted, score, " +
		"steps (of the plan, or of the guess if it was refused), recorded and planned (the value's sums), and miss (their difference).",
	Makes: artifact.Table,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "The model to plan with.", Types: []pipeline.Type{artifact.Model}},
		{Name: "log", Doc: "A log with a continuous command, in the model's bins.", Types: []pipeline.Type{artifact.Log}},
	},
	Defaults: Settings{Horizons: []int{4, 8}, Frames: "held-out", Starts: 200},
	Check: func(s Settings) error {
		return cmp.Or(
			pipeline.InvalidIf(len(s.Horizons) == 0 || slices.Min(s.Horizons) < 1, "horizons", "must be one or more numbers from 1 up"),
			pipeline.InvalidIf(s.Starts < 1, "starts", "must be at least 1"))
	},
	Columns: func() []string { return table.FromRows([]row{}).Names() },
	Run:     run,
})

type row struct {
	Frame                   int
	Split                   string
	Horizon                 int
	Value                   string
	Accepted                bool
	Score                   float64
	Steps                   int
	Recorded, Planned, Miss float64
	Simulated               bool
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	p, err := kinds.Open(job.Input("model").Path(artifact.ModelFile), predict.Composed)
	if err != nil {
		return err
	}
	if bins := p.Header().Bins; bins == nil || bins.Dimensions() != len(log.ValueNames) {
		return errors.New("replan needs a log with a continuous command, and a model that has bins for it")
	}
	actions, err := score.Actions(log, p)
	if err != nil {
		return err
	}
	division, err := score.Divide(ctx, log, p.Header(), slices.Max(s.Horizons))
	if err != nil {
		return err
	}
	parts, err := division.Parts(s.Frames)
	if err != nil {
		return err
	}
	var rows []row
	session := live.New(p, 0) // a log's commands are already shifted by the lag
	for _, part := range parts {
		for _, start := range stats.Thin(part.Starts, s.Starts) {
			for _, horizon := range lists.Where(s.Horizons, func(h int) bool { return isUnbroken(log.Steps, start, h) }) {
				found, err := planBetween(ctx, session, log, start, start+horizon, actions[start].State)
				if err := cmp.Or(err, ctx.Err()); err != nil {
					return err
				}
				told := lists.Map(log.Steps[start:][:horizon], func(step robotlog.Step) []float64 { return step.Values })
				for i, name := range log.ValueNames {
					recorded, planned := total(told, i), total(found.Values, i)
					rows = append(rows, row{start, part.Name, horizon, name, found.Reachable, found.Score, len(found.Values),
						recorded, planned, math.Abs(planned - recorded), log.Simulated})
				}
			}
		}
	}
	if len(rows) == 0 {
		return fmt.Errorf("none of those frames is followed by %d steps without a break", slices.Min(s.Horizons))
	}
	return table.WriteRows(job.Path(artifact.TableFile), rows)
}

func isUnbroken(steps []robotlog.Step, start, length int) bool {
	for k := range length {
		if !robotlog.IsPair(steps, start+k) {
			return false
		}
	}
	return true
}

func planBetween(ctx context.Context, session *live.Session, log *robotlog.Log, from, to int, state []float64) (live.Plan, error) {
	start, startErr := log.Image(from)
	goal, goalErr := log.Image(to)
	if err := cmp.Or(startErr, goalErr); err != nil {
		return live.Plan{}, err
	}
	session.Reset()
	if _, err := session.Observe(start, "", sequence.FormatState(state)); err != nil {
		return live.Plan{}, err
	}
	return session.Plan(ctx, goal)
}

func total(commands [][]float64, value int) (sum float64) {
	for _, command := range commands {
		sum += command[value]
	}
	return sum
}
