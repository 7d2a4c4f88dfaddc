// Package evaluate is the stage that judges a model of any kind by its predictions of a log.
package evaluate

import (
	"context"
	"slices"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/kinds"
)

// Settings are the stage's settings.
type Settings struct {
	Horizons         []int    `toml:"horizons" doc:"Numbers of steps to predict ahead. Every window of that length within an episode is scored."`
	Frames           string   `toml:"frames" choices:"held-out,training,all" doc:"Frames to predict. Held-out ones are the validation and test frames that the model was not learned from, scored apart. Without those, they are any others that it has not seen, or else some that it has."`
	Baselines        []string `toml:"baselines" choices:"copy,mean,flow,blurred-copy,blurred-flow" doc:"Predictors to score on the same windows: copying the last frame, the mean training frame, repeating the previous optical flow, and copy and flow under the blur that is best on training frames."`
	Chaining         string   `toml:"chaining" choices:"composed,in-view,repeated" doc:"How maps predict several steps: composed and applied once; the same, but losing whatever leaves the view, as in the paper; or each applied to the last prediction, as the paper's authors did."`
	AuthorsWeighting bool     `toml:"authors_weighting" doc:"Add authors_rmse, eq. 7 as its authors computed it: weighted by certainty z but divided by the sum of √z, so fading certainty alone lowers it."`
	ByCommand        bool     `toml:"by_command" doc:"Score windows apart by their first command, in a command column."`
}

// Kind is the evaluate stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "evaluate",
	Doc: "Predicts a log's frames from earlier ones and the commands between them. Its table has a row per split, predictor and horizon: " +
		"windows; rmse (eq. 1), weighted_rmse (eq. 7) and sure_rmse (over the pixels that the judge is sure of), each a mean over windows " +
		"with percentiles (_p10, _p90) and a 95% interval (_low, _high); gain over copying, and gain_over_best over best_baseline; " +
		"flow_error, in pixels, with a flow baseline; blur, in pixels; predicted_share, sure_share and certainty; " +
		"and map_error, in pixels, where the true maps are known.",
	Makes: artifact.Table,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "The model to judge, or the frames that another program predicted, named START-HORIZON.png.", Types: []pipeline.Type{artifact.Model, "files"}},
		{Name: "log", Doc: "The log to predict.", Types: []pipeline.Type{artifact.Log}},
		{Name: "judge", Doc: "A model whose certainty picks the pixels of sure_rmse, so that several models are scored on the same ones. Without it, the model itself does.", Types: []pipeline.Type{artifact.Model}, Optional: true},
	},
	Defaults: Settings{Horizons: []int{1, 2, 4, 8}, Frames: "held-out", Baselines: baselineNames, Chaining: string(predict.Composed)},
	Check: func(s Settings) error {
		return pipeline.InvalidIf(len(s.Horizons) == 0 || slices.Min(s.Horizons) < 1 || slices.Max(s.Horizons) > score.MaxHorizon,
			"horizons", "must list numbers of steps from 1 to %d", score.MaxHorizon)
	},
	Needs:   needs,
	Columns: columns,
	Run:     run,
})

func needs(s Settings, shapes pipeline.Shapes) pipeline.Needs {
	log := shapes["log"]
	return pipeline.Needs{
		Memory: score.Memory(log.Width*log.Height, log.Frames, s.Horizons),
		Advice: "lower the log's size",
		Makes:  pipeline.Shape{Rows: (1 + len(s.Baselines)) * len(s.Horizons)},
	}
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	trial, err := newTrial(ctx, job, log, s)
	if err != nil {
		return err
	}
	mapErrors, err := measureMaps(job, trial.Model)
	if err != nil {
		return err
	}
	division, err := score.Divide(ctx, log, trial.Model.Header(), slices.Max(s.Horizons))
	if err != nil {
		return err
	}
	parts, err := division.Parts(s.Frames)
	if err != nil {
		return err
	}
	if s.lists(blurredCopyName, blurredFlowName) {
		if err := trial.TuneBlurs(ctx, division.Spare(parts)); err != nil {
			return err
		}
	}
	scored := make([]part, len(parts))
	for i, p := range parts {
		scored[i].Part = p
		if scored[i].windows, err = trial.Run(ctx, p.Starts); err != nil {
			return err
		}
	}
	results := results{s, trial, mapErrors}
	results.note(job, scored[len(scored)-1])
	results.noteWhatWasSeen(job, division)
	job.Publish(artifact.TableFile, pipeline.Results)
	return results.table(scored).Write(job.Path(artifact.TableFile))
}

func newTrial(ctx context.Context, job *pipeline.Job, log *robotlog.Log, s Settings) (t *score.Trial, err error) {
	t = &score.Trial{Log: log, Horizons: slices.Compact(slices.Sorted(slices.Values(s.Horizons))), Authors: s.AuthorsWeighting}
	t.Flow = s.lists(flowName, blurredFlowName)
	if t.Model, err = open(job.Input("model"), log, s); err != nil {
		return nil, err
	}
	if judge := job.Input("judge"); judge != nil {
		if t.Judge, err = open(judge, log, s); err != nil {
			return nil, err
		}
	}
	if s.lists(meanName) {
		t.Mean, err = score.MeanFrame(ctx, log, t.Model.Header().Size)
	}
	return t, err
}

// lists reports whether any of the baselines is asked for.
func (s Settings) lists(baselines ...string) bool {
	return slices.ContainsFunc(baselines, func(name string) bool { return slices.Contains(s.Baselines, name) })
}

// open reads a model. Maps from another program have no footer to say that the frame wraps around, so the log does.
func open(in *pipeline.Input, log *robotlog.Log, s Settings) (predict.Predictor, error) {
	if in.Type != artifact.Model {
		return &predictedFrames{log.Size, s.Horizons, in.Path}, nil
	}
	p, err := kinds.Open(in.Path(artifact.ModelFile), predict.Chaining(s.Chaining))
	maps, hasMaps := p.(*predict.Maps)
	if !hasMaps || maps.Model.Method != "" || !log.WrapX {
		return p, err
	}
	m := maps.Model
	m.WrapX = true
	for i := range m.Motions {
		m.Motions[i].Forward.WrapX, m.Motions[i].Inverse.WrapX = true, true
	}
	return predict.FromMaps(m, predict.Chaining(s.Chaining)), nil
}

// A part is the windows that share a name in the split column.
type part struct {
	score.Part
	windows [][]score.Window // by horizon
}
