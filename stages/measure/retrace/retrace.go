// Package retrace is the stage that plans between frames of any log, and compares each plan with what the robot did.
package retrace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/plan"
	"example.com/diffeolab/internal/dds/plan/moves"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/kinds"
)

// Settings are the stage's settings.
type Settings struct {
	Horizons []int  `toml:"horizons" doc:"How many steps after its start each goal lies."`
	Split    string `toml:"split" choices:"test,validation,train" doc:"The frames to take starts and goals from."`
	Windows  int    `toml:"windows" doc:"Plan at most this many windows per horizon, spread evenly. 0 means all."`
}

// Kind is the retrace stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "retrace",
	Doc: "Plans from frames of any log to later ones, and compares each plan's net turn with that of the logged commands. " +
		"A command's turn is how far it moves the image sideways, as a share of the most that any does. " +
		"Its table has a row per planner (atlas, or the baseline no-turn), horizon and frame: " +
		"accepted, steps, turn, logged_turn and success (accepted, and the two turns differ by at most 1).",
	Makes: artifact.Table,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "The model to plan with.", Types: []pipeline.Type{artifact.Model}},
		{Name: "log", Doc: "The log.", Types: []pipeline.Type{artifact.Log}},
	},
	Defaults: Settings{Horizons: []int{4, 8}, Split: "test", Windows: 200},
	Check: func(s Settings) error {
		return cmp.Or(
			pipeline.InvalidIf(len(s.Horizons) == 0 || slices.Min(s.Horizons) < 1, "horizons", "must be at least 1"),
			pipeline.InvalidIf(s.Windows < 0, "windows", "must not be negative"))
	},
	Run: run,
})

type outcome struct {
	Planner            string
	Horizon, Frame     int
	Accepted           bool
	Steps              int
	Turn, LoggedTurn   float64
	Success, Simulated bool
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	predictor, err := kinds.Open(job.Input("model").Path(artifact.ModelFile), predict.Composed)
	if err != nil {
		return err
	}
	if err := predictor.Header().CheckSize(log.Header); err != nil {
		return err
	}
	actions, err := score.Actions(log, predictor)
	if err != nil {
		return err
	}
	maps, err := plan.MapsOf(predictor)
	if err != nil {
		return err
	}
	planner, logged := plan.New(maps), lists.Map(actions, func(a predict.Action) string { return a.Command })

	var rows []outcome
	for _, horizon := range s.Horizons {
		for _, k := range stats.Thin(starts(log, s.Split, horizon), s.Windows) {
			turn := netTurn(planner.Moves(), logged[k:k+horizon])
			rows = append(rows, outcome{"no-turn", horizon, k, true, 0, 0, turn, math.Abs(turn) <= 1, log.Simulated})
		}
	}
	if len(rows) == 0 {
		return fmt.Errorf("the log's %s frames have no window of %d steps", s.Split, slices.Min(s.Horizons))
	}
	planned := slices.Clone(rows)
	err = parallel.For(ctx, len(planned), func(i int) error {
		row := &planned[i]
		start, startErr := log.Image(row.Frame)
		goal, goalErr := log.Image(row.Frame + row.Horizon)
		found := planner.Plan(planner.View(start), planner.View(goal))
		row.Planner, row.Accepted, row.Steps = "atlas", found.Reachable, len(found.Commands)
		row.Turn = netTurn(planner.Moves(), found.Commands)
		row.Success = row.Accepted && math.Abs(row.Turn-row.LoggedTurn) <= 1
		return errors.Join(startErr, goalErr)
	})
	if err != nil {
		return err
	}
	return table.WriteRows(job.Path(artifact.TableFile), append(planned, rows...))
}

// starts lists the frames of a split that horizon pairs follow without a break.
func starts(log *robotlog.Log, split string, horizon int) (frames []int) {
	unbroken := 0
	for k, step := range log.Steps {
		if unbroken++; !robotlog.IsPair(log.Steps, k) || step.Split.String() != split {
			unbroken = 0
		}
		if unbroken >= horizon {
			frames = append(frames, k+1-horizon)
		}
	}
	return frames
}

// netTurn is in steps of the command that turns the most. It is NaN if the model lacks a command.
func netTurn(set *moves.Set, commands []string) float64 {
	var sum, most float64
	for _, move := range set.Moves {
		most = max(most, math.Abs(real(move.Shape.Shift)))
	}
	for _, move := range lists.Map(commands, set.Index) {
		if move < 0 {
			return math.NaN()
		}
		sum += real(set.Moves[move].Shape.Shift)
	}
	return sum / most
}
