// Package odometry is the stage that reads a range-finder's learned maps as
// rigid motions, and compares them with the motions in the log.
package odometry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/rigid"
	"example.com/diffeolab/internal/format/rangefinder"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	MinDrive float64 `toml:"min_drive" doc:"A command drives if its mean logged step is at least this long, in metres. One that turns and does not drive is a pure turn."`
	MinTurn  float64 `toml:"min_turn" doc:"A command turns if its mean logged turn is at least this large, in degrees."`
}

// Kind is the odometry stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "odometry",
	Doc: "Fits a rigid motion to each map of a range-finder's model, and compares it with the mean logged motion of the command's training pairs. " +
		"Its table has a row per command: pairs, motion (turn, drive, arc or still), logged_turn, learned_turn, turn_error and turn_spread in degrees, " +
		"logged_forward, learned_forward and forward_error in metres, and misfit (the median distance of the map from the rigid motion, in pixels).",
	Makes: artifact.Table,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "Maps learned from scans.", Types: []pipeline.Type{artifact.Model}},
		{Name: "log", Doc: "The log that they were learned from.", Types: []pipeline.Type{artifact.Log}},
	},
	Intermediate: true,
	Defaults:     Settings{MinDrive: 0.03, MinTurn: 1},
	Check: func(s Settings) error {
		return cmp.Or(
			pipeline.InvalidIf(!(s.MinDrive > 0), "min_drive", "must be above 0"),
			pipeline.InvalidIf(!(s.MinTurn > 0), "min_turn", "must be above 0"),
		)
	},
	Columns: func() []string { return table.FromRows([]row{}).Names() },
	Run:     run,
})

type row struct {
	Command                                        string
	Pairs                                          int
	Motion                                         string
	LoggedTurn, LearnedTurn, TurnError, TurnSpread float64
	LoggedForward, LearnedForward, ForwardError    float64
	Misfit                                         float64
	Method                                         string
	Simulated                                      bool
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	learned, err := model.Read(job.Input("model").Path(artifact.ModelFile))
	if err != nil {
		return err
	}
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	if learned.Sensor.Kind != robotlog.Scan {
		return errors.New("the model was not learned from a range-finder's scans")
	}
	forward := findValue(log.Header, "forward", "linear.x", 1)
	turn := findValue(log.Header, "turn", "angular.z", rangefinder.Degrees(1))
	if forward.index < 0 && turn.index < 0 {
		return fmt.Errorf("the log's command (%s) is neither forward and turn nor a Twist", strings.Join(log.ValueNames, ", "))
	}
	grid := rangefinder.Grid{Sensor: learned.Sensor, Size: learned.Size}
	pairs := robotlog.Pairs(log.Steps, learned.Commands(), robotlog.Train)
	rows := make([]row, len(pairs))
	err = parallel.For(ctx, len(rows), func(c int) error {
		r := row{Command: learned.Motions[c].Command, Pairs: len(pairs[c]), Method: learned.Method, Simulated: log.Simulated}
		r.LoggedTurn, r.TurnSpread = stat.PopMeanStdDev(turn.over(log.Steps, pairs[c]), nil)
		r.LoggedForward = stat.Mean(forward.over(log.Steps, pairs[c]), nil)
		r.Motion = s.classify(r.LoggedForward, r.LoggedTurn)
		var fit rangefinder.Pose
		fit, r.Misfit = rigid.Fit(grid, &learned.Motions[c].Forward)
		r.LearnedTurn, r.LearnedForward = rangefinder.Degrees(fit.Heading), fit.X
		r.TurnError = math.Abs(r.LearnedTurn - r.LoggedTurn)
		r.ForwardError = math.Abs(r.LearnedForward - r.LoggedForward)
		rows[c] = r
		return nil
	})
	if err != nil {
		return err
	}
	summarise(job, rows)
	return table.WriteRows(job.Path(artifact.TableFile), rows)
}

func (s Settings) classify(forward, turn float64) string {
	drives, turns := math.Abs(forward) >= s.MinDrive, math.Abs(turn) >= s.MinTurn
	switch {
	case drives && turns:
		return "arc"
	case drives:
		return "drive"
	case turns:
		return "turn"
	}
	return "still"
}

func summarise(job *pipeline.Job, rows []row) {
	var errs []float64
	for _, r := range rows {
		if r.Motion == "turn" {
			errs = append(errs, r.TurnError)
		}
	}
	if len(errs) > 0 {
		job.Notef("Learned pure turns lie within %.2f° of the logged ones.", slices.Max(errs))
	}
}

// value is one entry of a log's continuous command, with its factor to metres or degrees per pair.
type value struct {
	index int // −1 if the log lacks it, because it never varied
	scale float64
}

// findValue looks for a change from scan to scan, or else a rate, by the end of its name.
func findValue(log robotlog.Header, change, rate string, rateScale float64) value {
	find := func(suffix string) int {
		return slices.IndexFunc(log.ValueNames, func(name string) bool { return strings.HasSuffix(name, suffix) })
	}
	if index := find(change); index >= 0 {
		return value{index, 1}
	}
	return value{find(rate), rateScale * log.Interval}
}

func (v value) over(steps []robotlog.Step, pairs []int) []float64 {
	values := make([]float64, len(pairs))
	for i, k := range pairs {
		if v.index >= 0 {
			values[i] = v.scale * steps[k].Values[v.index]
		}
	}
	return values
}
