// Package predictions is the stage that draws observed frames above the
// predictions of any number of models.
package predictions

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/kinds"
	"example.com/diffeolab/stages/present/figure"
	"example.com/diffeolab/stages/present/pictures"
)

// Settings are the stage's settings.
type Settings struct {
	Horizons  []int  `toml:"horizons" doc:"Numbers of steps ahead to show. Those longer than any unbroken run of frames are left out."`
	Examples  int    `toml:"examples" doc:"How many strips to show. They are spread evenly over the held-out frames, or over all frames if none are held out."`
	Starts    []int  `toml:"starts" doc:"The first frame of each strip, instead."`
	Uncertain string `toml:"uncertain" choices:"grey,shown" doc:"Whether pixels fade to grey as their certainty falls below one half."`
	Chaining  string `toml:"chaining" choices:"composed,in-view,repeated" doc:"How maps predict several steps, as in evaluate."`
	figure.Settings
}

// Kind is the predictions stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name:  "predictions",
	Doc:   "Draws film strips: a log's frames over several horizons and, under them, each model's predictions from the first frame, with their RMSE (eq. 1).",
	Makes: artifact.Figure,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "The models, of any kind.", Types: []pipeline.Type{artifact.Model}, Gather: true},
		{Name: "log", Doc: "The log to predict.", Types: []pipeline.Type{artifact.Log}},
	},
	Defaults: Settings{Horizons: []int{1, 2, 4, 8}, Examples: 2, Uncertain: "grey", Chaining: string(predict.Composed)},
	Check: func(s Settings) error {
		const most = 16
		return cmp.Or(
			pipeline.InvalidIf(len(s.Horizons) == 0 || len(s.Horizons) > most || slices.Min(s.Horizons) < 1,
				"horizons", "must list 1 to %d numbers of steps, each at least 1", most),
			pipeline.InvalidIf(s.Examples < 1 || s.Examples > most, "examples", "must be from 1 to %d", most),
			pipeline.InvalidIf(len(s.Starts) > most, "starts", "must list at most %d frames", most),
			s.Check(),
		)
	},
	Needs: pictures.Needs[Settings],
	Run:   run,
})

// A predictor is a model, and the log's actions as it reads them.
type predictor struct {
	predict.Predictor
	label    string
	actions  []predict.Action
	division score.Division
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	sources, missing := pictures.Sources(job.Inputs("model"), s.Settings)
	sources, trimmed := pictures.Trim(sources)
	models := make([]predictor, len(sources))
	for i, source := range sources {
		m := &models[i]
		m.Predictor, err = kinds.Open(source.Path(artifact.ModelFile), predict.Chaining(s.Chaining))
		if err != nil {
			return err
		}
		m.actions, err = score.Actions(log, m.Predictor)
		if err != nil {
			return err
		}
		m.division, err = score.Divide(ctx, log, m.Header(), slices.Max(s.Horizons))
		if err != nil {
			return err
		}
		m.label = cmp.Or(source.Label, s.Name(m.Header().Method), "model")
	}
	starts, horizons, err := s.windows(log, models)
	if err != nil {
		return err
	}

	strip := strip{Settings: s, log: log, detail: pictures.DetailFor(len(starts) * (1 + len(models)) * (1 + len(horizons)))}
	strip.Horizons = horizons
	f := chart.Figure{Width: pictures.Width(1 + len(horizons)), Simulated: log.Simulated}
	var scores []scored
	for _, start := range starts {
		observed, err := strip.observed(start)
		if err != nil {
			return err
		}
		f.Rows = append(f.Rows, observed)
		for _, m := range models {
			panels, own, err := strip.predicted(ctx, m, start)
			if err != nil {
				return err
			}
			f.Rows = append(f.Rows, panels)
			scores = append(scores, own...)
		}
	}
	f.Note = pictures.Note(s.note(models, starts), missing, trimmed)
	return s.Save(job, f, table.FromRows(scores))
}

func (s Settings) note(models []predictor, starts []int) string {
	var parts []string
	for _, m := range models {
		parts = append(parts, lists.Map(starts, m.division.NameAt)...)
	}
	note := "Held-out frames."
	if slices.Contains(parts, score.InSample) {
		note = "Training frames."
	} else if slices.Contains(parts, score.All) {
		note = ""
	}
	if s.Uncertain == "grey" {
		note = pictures.Note(note, "Grey: the model is unsure.")
	}
	return note
}

// windows chooses the strips' first frames without looking at any prediction,
// and the horizons that all of them reach.
func (s Settings) windows(log *robotlog.Log, models []predictor) (starts, horizons []int, err error) {
	// reach[k] counts the steps from frame k that every model can follow.
	reach := make([]int, len(log.Steps)+1)
	for k := len(log.Steps) - 1; k >= 0; k-- {
		if robotlog.IsPair(log.Steps, k) && !slices.ContainsFunc(models, func(m predictor) bool {
			known := m.Inputs().Commands
			return len(known) > 0 && !slices.Contains(known, m.actions[k].Command)
		}) {
			reach[k] = reach[k+1] + 1
		}
	}
	horizons = slices.Compact(slices.Sorted(slices.Values(s.Horizons)))
	upTo := func(steps int) []int {
		return slices.DeleteFunc(slices.Clone(horizons), func(h int) bool { return h > steps })
	}
	for _, k := range s.Starts {
		if k < 0 || k >= len(log.Steps) || reach[k] < horizons[0] {
			return nil, nil, pipeline.Invalid("starts", "the models cannot predict %d steps from frame %d of %d", horizons[0], k, len(log.Steps))
		}
		horizons = upTo(reach[k])
	}
	if len(s.Starts) > 0 {
		return s.Starts, horizons, nil
	}

	// The starts of the frames that no model has seen come first.
	isUnseen := func(k int) bool {
		return !slices.ContainsFunc(models, func(m predictor) bool { return m.division.NameAt(k) == score.InSample })
	}
	splits := lists.Map([]robotlog.Split{robotlog.Test, robotlog.Validation, robotlog.Train},
		func(split robotlog.Split) []int { return score.Starts(log, split) })
	unseen := lists.Map(splits, func(starts []int) []int { return lists.Where(starts, isUnseen) })
	for _, candidates := range append(unseen, splits...) {
		longest := 0
		for _, k := range candidates {
			longest = max(longest, reach[k])
		}
		if longest < horizons[0] {
			continue
		}
		horizons = upTo(longest)
		candidates = slices.DeleteFunc(candidates, func(k int) bool { return reach[k] < slices.Max(horizons) })
		for i := range s.Examples {
			starts = append(starts, candidates[(2*i+1)*len(candidates)/(2*s.Examples)])
		}
		return slices.Compact(starts), horizons, nil
	}
	return nil, nil, fmt.Errorf("the log has no run of %d steps whose commands every model knows", horizons[0])
}
