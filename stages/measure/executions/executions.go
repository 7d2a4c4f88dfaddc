// Package executions is the stage that compares a model's map of each execution of a command with the exact one.
package executions

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/kinds"
	"example.com/diffeolab/stages/truth"
)

// Settings are the stage's settings.
type Settings struct {
	Pairs int `toml:"pairs" doc:"Compare at most this many pairs, spread evenly over the log. 0 means all."`
}

// Kind is the executions stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "executions",
	Doc: "Compares a model's map of each pair in a simulated camera log with that pair's exact map, which may depend on the state and the " +
		"size of the step. Its table has a row per pair: split, frame, command, step (the command's length), motion and map_error " +
		"(mean distances in pixels, the second over the predictable region), certainty (its mean there), and a column per entry of the state.",
	Makes: artifact.Table,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "A model of maps, or of method state.", Types: []pipeline.Type{artifact.Model}},
		{Name: "log", Doc: "A log from simulate.", Types: []pipeline.Type{artifact.Log}},
	},
	Defaults: Settings{Pairs: 1000},
	Check: func(s Settings) error {
		return pipeline.InvalidIf(s.Pairs < 0, "pairs", "must not be negative")
	},
	Run: run,
})

type execution struct {
	Method, Split                     string
	Frame                             int
	Command                           string
	Step, Motion, MapError, Certainty float64
	Simulated                         bool
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	exact, err := truth.Of(job.Input("log"))
	if err != nil {
		return err
	}
	if len(exact.Parameters) == 0 {
		return errors.New("exact maps are known only for a log from the simulate stage")
	}
	geometry, err := simcamera.Geometry(exact.Header)
	if err != nil {
		return err
	}
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	predictor, err := kinds.Open(job.Input("model").Path(artifact.ModelFile), predict.Composed)
	if err != nil {
		return err
	}
	mapper, hasMaps := predictor.(predict.Mapper)
	if !hasMaps {
		return fmt.Errorf("a model of method %s has no map to compare with the exact one", predictor.Header().Method)
	}
	if err := predictor.Header().CheckSize(log.Header); err != nil {
		return err
	}
	actions, err := score.Actions(log, predictor)
	if err != nil {
		return err
	}

	starts := stats.Thin(score.Starts(log, robotlog.Train, robotlog.Validation, robotlog.Test), s.Pairs)
	rows := make([]execution, len(starts))
	err = parallel.For(ctx, len(starts), func(i int) error {
		k := starts[i]
		step := log.Steps[k]
		phi, err := mapper.Map(actions[k])
		if err != nil {
			return err
		}
		known := geometry.Forward(step.Values, step.State)
		rows[i] = execution{predictor.Header().Method, step.Split.String(), k, step.Command,
			floats.Norm(step.Values, 2), known.MeanMotion(), phi.MeanDistance(&known), meanCertainty(phi, &known), true}
		return nil
	})
	if err != nil {
		return err
	}
	t := table.FromRows(rows)
	for d, name := range log.StateNames {
		values := make([]float64, len(starts))
		for i, k := range starts {
			values[i] = log.Steps[k].State[d]
		}
		t.Columns = append(t.Columns, table.Floats(name, values))
	}
	job.Publish(artifact.TableFile, pipeline.Results)
	return t.Write(job.Path(artifact.TableFile))
}

// meanCertainty is phi's mean certainty where known is certain, or NaN.
func meanCertainty(phi, known *model.Map) float64 {
	var sum, count float64
	for i, z := range known.Certainty {
		sum += float64(z * phi.Certainty[i])
		count += float64(z)
	}
	return sum / count
}
