// Package sparsification is the stage that tests whether a model's certainty ranks its held-out errors.
package sparsification

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/kinds"
)

// Settings are the stage's settings.
type Settings struct {
	Horizons []int `toml:"horizons" doc:"Numbers of steps to predict ahead."`
	Windows  int   `toml:"windows" doc:"Predict from at most this many frames, spread over the held-out ones. 0 means all."`
}

// points is the number of shares removed, from 0 in equal steps.
const points = 20

// Kind is the sparsification stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "sparsification",
	Doc: "Removes more and more of the pixels of held-out predictions, and gives the RMSE of the rest. Its table has a row per " +
		"horizon, ranking and share removed. The ranking certainty removes the least certain first, and error the worst. " +
		"skill is the share of error's fall in RMSE that certainty achieves.",
	Makes: artifact.Table,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "The model to judge.", Types: []pipeline.Type{artifact.Model}},
		{Name: "log", Doc: "The log to predict.", Types: []pipeline.Type{artifact.Log}},
	},
	Defaults: Settings{Horizons: []int{1, 4}, Windows: 100},
	Check: func(s Settings) error {
		return cmp.Or(
			pipeline.InvalidIf(len(s.Horizons) == 0 || slices.Min(s.Horizons) < 1 || slices.Max(s.Horizons) > score.MaxHorizon,
				"horizons", "must list numbers of steps from 1 to %d", score.MaxHorizon),
			pipeline.InvalidIf(s.Windows < 0, "windows", "must not be negative"),
		)
	},
	Needs: func(s Settings, shapes pipeline.Shapes) pipeline.Needs {
		log := shapes["log"]
		return pipeline.Needs{Memory: score.Memory(log.Width*log.Height, log.Frames, s.Horizons),
			Advice: "lower the log's size", Makes: pipeline.Shape{Rows: 2 * points * len(s.Horizons)}}
	},
	Columns: func() []string { return table.FromRows([]row{}).Names() },
	Run:     run,
})

type row struct {
	Split                string
	Horizon              int
	Ranking              string
	Removed, RMSE, Skill float64
	Simulated            bool
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	trial := score.Trial{Log: log, Horizons: slices.Compact(slices.Sorted(slices.Values(s.Horizons)))}
	if trial.Model, err = kinds.Open(job.Input("model").Path(artifact.ModelFile), predict.Composed); err != nil {
		return err
	}
	division, err := score.Divide(ctx, log, trial.Model.Header(), slices.Max(s.Horizons))
	if err != nil {
		return err
	}
	parts, err := division.Parts("held-out")
	if err != nil {
		return err
	}
	part, curves := parts[len(parts)-1], make([]score.Sparsification, len(trial.Horizons))
	trial.Inspect = func(_, horizon int, predicted []texel.Texel, observed []texel.Reading) {
		curves[slices.Index(trial.Horizons, horizon)].Add(predicted, observed)
	}
	if _, err := trial.Run(ctx, stats.Thin(part.Starts, s.Windows)); err != nil {
		return err
	}
	var rows []row
	for h, horizon := range trial.Horizons {
		c := &curves[h]
		skill := fall(&c.ByCertainty) / fall(&c.ByError)
		for i := range points {
			removed := float64(i) / points
			rows = append(rows,
				row{part.Name, horizon, "certainty", removed, c.ByCertainty.RMSE(removed), skill, log.Simulated},
				row{part.Name, horizon, "error", removed, c.ByError.RMSE(removed), skill, log.Simulated})
		}
		if h == 0 && !math.IsNaN(skill) {
			job.Notef("The surer half of the pixels have an RMSE of %.4f %s ahead, against %.4f for all.",
				c.ByCertainty.RMSE(0.5), english.Plural(horizon, "step", ""), c.ByCertainty.RMSE(0))
		}
	}
	job.Publish(artifact.TableFile, pipeline.Results)
	return table.WriteRows(job.Path(artifact.TableFile), rows)
}

// fall is the area between a ranking's curve and the level one that a random ranking gives.
func fall(r *score.Ranking) float64 {
	area := 0.0
	for i := range points {
		area += (r.RMSE(0) - r.RMSE(float64(i)/points)) / points
	}
	return area
}
