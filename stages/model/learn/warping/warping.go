// Package warping is the learner that predicts through the hidden coordinates of Diffeomorphic Warping.
package warping

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/embed/warpmodel"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/model/learn"
)

const name = "warping"

// Coordinates are the settings of the embedding.
type Coordinates struct {
	Dim int `toml:"dim" doc:"The number of hidden coordinates. 0 chooses it on training frames."`
}

// Check refuses impossible settings.
func (c Coordinates) Check() error {
	return pipeline.InvalidIf(c.Dim < 0 || c.Dim > warping.MaxDim,
		"dim", "must be from 1 to %d, or 0 for automatic", warping.MaxDim)
}

type settings struct {
	learn.Settings
	Coordinates
}

// Method is the learner.
var Method = pipeline.Define(pipeline.Spec[settings]{
	Name:     name,
	Doc:      "Predicts through hidden coordinates, in one scene.",
	Defaults: settings{Settings: learn.Defaults},
	Check:    func(s settings) error { return cmp.Or(s.Settings.Check(), s.Coordinates.Check()) },
	Needs:    Needs[settings],
	Columns:  Columns,
	Run:      learn.Run(name, run),
})

// Needs is the estimate for a learner that calls Fit, whatever its settings.
func Needs[S any](_ S, shapes pipeline.Shapes) pipeline.Needs {
	// Frames are held as bytes, and up to a third as many pictures as floats: in two models, and in the file's buffer.
	const fixed, perValue = 128 << 20, 5
	log := shapes["log"]
	values := min(log.Width*log.Height, warpmodel.MaxDecodePixels) * log.Channels
	return learn.Needs(shapes, fixed+perValue*int64(values)*int64(min(log.Frames, warpmodel.MaxFrames)))
}

func run(ctx context.Context, t *learn.Task, s settings) error {
	fit, err := s.Fit(ctx, t, s.MinPairs)
	if err != nil {
		return err
	}
	const weak = 0.5 // below this, more is missed than explained
	if fit.Explained() < weak {
		t.Warnf("Warping explains only %.0f%% of the variance of frames held back from it. "+
			"It needs a log that shows the same views again and again.", 100*max(fit.Explained(), 0))
	}
	return t.Save(fit.Model, Facts(t, fit, math.NaN()))
}

// Fit learns a warping model. If the task's pairs were thinned, it first moves them into unbroken stretches.
func (c Coordinates) Fit(ctx context.Context, t *learn.Task, minPairs int) (*warpmodel.Fit, error) {
	preferStretches(t, minPairs)
	fit, err := warpmodel.Learn(ctx, t.Log, t.Commands, t.Starts, c.Dim, t.Header)
	if err != nil {
		return nil, err
	}
	t.Notef("Embedded %d frames in %d hidden coordinates, and learned a step there for each of %d commands.",
		fit.Frames, fit.Model.Dim(), len(t.Commands))
	if fit.Charts != nil {
		t.Notef("The coordinates combine %s, which predicted held-back frames better than a free warping.", english.WordSeries(fit.Charts, "and"))
	}
	return fit, nil
}

// preferStretches exchanges thinned pairs for as many that follow one another, on which plans can be tried. A command
// that the stretches would all but miss keeps its own.
func preferStretches(t *learn.Task, minPairs int) {
	const length = 2 * warpmodel.Horizon // so that a whole plan can start from half of a stretch's frames
	all := slices.Sorted(slices.Values(slices.Concat(t.Log.Pairs(robotlog.Train)...)))
	wanted := t.PairCount()
	if wanted == len(all) {
		return
	}
	byCommand := make([][]int, len(t.Commands))
	stretches := (wanted + length - 1) / length
	for i := range stretches {
		section := all[i*len(all)/stretches : (i+1)*len(all)/stretches]
		taken := (i+1)*wanted/stretches - i*wanted/stretches
		for _, k := range section[:min(len(section), taken)] {
			c := slices.Index(t.Commands, t.Log.Steps[k].Command)
			byCommand[c] = append(byCommand[c], k)
		}
	}
	for c, starts := range byCommand {
		if len(starts) >= max(1, minPairs) {
			t.Starts[c] = starts
		}
	}
}

type fact struct {
	Method, Command string
	Pairs, Dim      int
	// Explained is the share of held-back frames' variance that warping predicts one step ahead.
	Step, Explained, Gap float64
	// DDSShare is how much of a hybrid's prediction one step ahead comes from its maps.
	DDSShare  float64
	Simulated bool
}

// Columns lists those of Facts.
func Columns() []string { return table.FromRows([]fact{}).Names() }

// Facts describes a fit, with a row per command.
func Facts(t *learn.Task, fit *warpmodel.Fit, ddsShare float64) *table.Table {
	facts := make([]fact, len(t.Commands))
	for c, command := range t.Commands {
		facts[c] = fact{t.Header.Method, command, fit.Pairs[c], fit.Model.Dim(),
			fit.Model.Step(c), fit.Explained(), fit.Report.Gap, ddsShare, t.Log.Simulated}
	}
	return table.FromRows(facts)
}
