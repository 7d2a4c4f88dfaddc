// Package surprises is the stage that draws the steps that a model explains least.
package surprises

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/dds/monitor"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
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
	Examples int `toml:"examples" doc:"How many steps to show."`
	figure.Settings
}

// Kind is the surprises stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name:  "surprises",
	Doc:   "Draws a log's most surprising steps: the frame before, the prediction, the frame after, and the pixels that were not expected.",
	Makes: artifact.Figure,
	Roles: []pipeline.Role{
		{Name: "steps", Doc: "The monitor stage of the same model and log.", Types: []pipeline.Type{artifact.Table}},
		{Name: "model", Doc: "The model.", Types: []pipeline.Type{artifact.Model}},
		{Name: "log", Doc: "The log.", Types: []pipeline.Type{artifact.Log}},
	},
	Defaults: Settings{Examples: 4},
	Check: func(s Settings) error {
		const most = 16
		return cmp.Or(pipeline.InvalidIf(s.Examples < 1 || s.Examples > most, "examples", "must be from 1 to %d", most), s.Check())
	},
	Needs: pictures.Needs[Settings],
	Run:   run,
})

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	p, err := kinds.Open(job.Input("model").Path(artifact.ModelFile), predict.Composed)
	if err != nil {
		return err
	}
	starts, err := worst(job.Input("steps"), log, s.Examples)
	if err != nil {
		return err
	}
	newReader, err := score.PairReaders(log, p)
	if err != nil {
		return err
	}
	columns := []string{"before", "predicted", "observed", "surprising"}
	f := chart.Figure{Width: pictures.Width(len(columns)), ColumnLabels: columns, Simulated: log.Simulated,
		Note: "Grey: the model is unsure. Orange: it was sure, and wrong."}
	reader, m, detail := newReader(), monitor.New(p), pictures.DetailFor(len(starts)*len(columns))
	for _, k := range starts {
		before, did, after, err := reader.Read(k)
		if err != nil {
			return err
		}
		check, err := m.Check(before, did, after)
		if err != nil {
			return err
		}
		predicted, observed := m.Predicted(), after.Image(log.Channels)
		f.Rows = append(f.Rows, []chart.Panel{
			chart.Picture{Image: detail.Frame(before.Image(log.Channels)), Caption: fmt.Sprintf("frame %d", k)},
			chart.Picture{Image: detail.Faded(predicted.Image(log.Channels), predicted.Certainty()), Caption: s.Rename(did.Command)},
			chart.Picture{Image: detail.Frame(observed), Caption: measurements(check)},
			chart.Picture{Image: detail.Frame(marked(observed, m.Surprising(after))), Caption: verdict(check)},
		})
	}
	return s.Save(job, f, nil)
}

// worst returns the first frames of the most surprising steps that could be checked.
func worst(in *pipeline.Input, log *robotlog.Log, count int) ([]int, error) {
	steps, err := table.Read(in.Path(artifact.TableFile))
	if err != nil {
		return nil, err
	}
	errOther := errors.New("the table must come from a monitor stage of the same model and log")
	at := lists.Map([]string{"frame", "surprise", "residual"}, steps.Index)
	if slices.Min(at) < 0 {
		return nil, errOther
	}
	frames, surprises, residuals := steps.Columns[at[0]].Floats(), steps.Columns[at[1]].Floats(), steps.Columns[at[2]].Floats()
	rows := lists.Where(stats.Indices(steps.Len()), func(i int) bool { return !math.IsNaN(residuals[i]) })
	slices.SortStableFunc(rows, func(a, b int) int {
		return cmp.Or(cmp.Compare(surprises[b], surprises[a]), cmp.Compare(residuals[b], residuals[a]))
	})
	starts := lists.Map(rows[:min(count, len(rows))], func(i int) int { return int(frames[i]) })
	if len(starts) == 0 || slices.ContainsFunc(starts, func(k int) bool { return k < 0 || !robotlog.IsPair(log.Steps, k) }) {
		return nil, errOther
	}
	return starts, nil
}

func measurements(c monitor.Check) string {
	if math.IsNaN(c.Size) {
		return fmt.Sprintf("residual %.3f", c.Residual)
	}
	return fmt.Sprintf("residual %.3f, size %.2f", c.Residual, c.Size)
}

func verdict(c monitor.Check) string {
	if c.Alarm() {
		return fmt.Sprintf("surprise %.1f: alarm", c.Surprise)
	}
	return fmt.Sprintf("surprise %.1f: no alarm", c.Surprise)
}

// marked paints the marks on a darkened grey copy of a frame.
func marked(im frame.Image, marks []bool) frame.Image {
	out := frame.New(im.Size, 3)
	for i, level := range im.WithChannels(1).Pix {
		colour := [3]uint8{level / 2, level / 2, level / 2}
		if marks[i] {
			colour = [3]uint8{0xff, 0xa0, 0x00}
		}
		copy(out.Pix[3*i:], colour[:])
	}
	return out
}
