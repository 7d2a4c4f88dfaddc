package learn

import (
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/certainty"
	"example.com/diffeolab/internal/embed/hybrid"
	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/embed/warpmodel"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/histories"
)

func (s Settings) checkDim() error {
	if s.Dim < 0 || s.Dim > warping.MaxDim {
		return pipeline.Invalid("dim", "must be from 1 to %d, or 0 for automatic", warping.MaxDim)
	}
	return nil
}

// extraMemory is what the methods that are not one map per command need besides.
func (s Settings) extraMemory(log pipeline.Shape) int64 {
	switch s.Method {
	case "state":
		return 192 << 20
	case "warping", "hybrid":
		// The frames are held as bytes, and up to a third as many pictures in floats: in two models, and in the file's buffer.
		values := min(log.Width*log.Height, warpmodel.MaxDecodePixels) * log.Channels
		return 128<<20 + 5*int64(values)*int64(min(log.Frames, warpmodel.MaxFrames))
	}
	return 0
}

type warpingFact struct {
	Method, Command string
	Pairs, Dim      int
	// Explained is the share of held-back frames' variance that warping predicts one step ahead.
	Step, Explained, Gap float64
	// DDSShare is how much of a hybrid's prediction one step ahead comes from its maps.
	DDSShare  float64
	Simulated bool
}

func learnWarping(ctx context.Context, t *task) error {
	fit, err := t.fitWarping(ctx)
	if err != nil {
		return err
	}
	if fit.Explained() < 0.5 {
		t.job.Warnf("Warping explains only %.0f%% of the variance of frames held back from it. It needs a log that shows the same views again and again.", 100*max(fit.Explained(), 0))
	}
	if err := fit.Model.Write(t.job.Path(artifact.ModelFile)); err != nil {
		return err
	}
	return t.describeWarping(fit, math.NaN())
}

func learnHybrid(ctx context.Context, t *task) error {
	fit, err := t.fitWarping(ctx)
	if err != nil {
		return err
	}
	maps, _, err := t.learnMaps(ctx, learnPooled)
	if err != nil {
		return err
	}
	builder := histories.Builder(t.job, t.job.Input("log"), t.log)
	for i := range maps.Motions {
		if err := certainty.CalibrateFrom(ctx, builder, t.starts[i], &maps.Motions[i]); err != nil {
			return err
		}
	}
	m, err := hybrid.Learn(ctx, t.log, maps, fit)
	if err != nil {
		return err
	}
	t.job.Notef("The hybrid takes %.0f%% of a prediction from the pooled maps one step ahead, and %.0f%% at %d steps.",
		100*m.Reliance(1), 100*m.Reliance(warpmodel.Horizon), warpmodel.Horizon)
	if err := m.Write(t.job.Path(artifact.ModelFile)); err != nil {
		return err
	}
	return t.describeWarping(fit, m.Reliance(1))
}

func (t *task) fitWarping(ctx context.Context) (*warpmodel.Fit, error) {
	t.preferStretches()
	fit, err := warpmodel.Learn(ctx, t.log, t.commands, t.starts, t.Dim, t.header())
	if err != nil {
		return nil, err
	}
	t.job.Notef("Embedded %d frames in %d hidden coordinates, and learned a step there for each of %d commands.", fit.Frames, fit.Model.Dim(), len(t.commands))
	return fit, nil
}

// preferStretches exchanges thinned pairs for as many that follow one another, on which plans can be tried. A command
// that the stretches would all but miss keeps its own.
func (t *task) preferStretches() {
	const length = 2 * warpmodel.Horizon
	all, wanted := slices.Sorted(slices.Values(slices.Concat(t.log.Pairs(robotlog.Train)...))), len(slices.Concat(t.starts...))
	if wanted == len(all) {
		return
	}
	byCommand, count := make([][]int, len(t.commands)), (wanted+length-1)/length
	for i := range count {
		first, end := i*len(all)/count, (i+1)*len(all)/count
		for _, k := range all[first:min(end, first+(i+1)*wanted/count-i*wanted/count)] {
			c := slices.Index(t.commands, t.log.Steps[k].Command)
			byCommand[c] = append(byCommand[c], k)
		}
	}
	for c, starts := range byCommand {
		if len(starts) >= max(1, t.MinPairs) {
			t.starts[c] = starts
		}
	}
}

func (t *task) describeWarping(fit *warpmodel.Fit, ddsShare float64) error {
	facts := make([]warpingFact, len(t.commands))
	for c, command := range t.commands {
		facts[c] = warpingFact{t.Method, command, fit.Pairs[c], fit.Model.Dim(), fit.Model.Step(c), fit.Explained(), fit.Report.Gap, ddsShare, t.log.Simulated}
	}
	return table.WriteRows(t.job.Path(artifact.TableFile), facts)
}
