// Package uncertainty is the stage that estimates how far each pixel of a model's maps can be trusted.
package uncertainty

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/diffeolab/internal/dds/certainty"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/histories"
	"example.com/diffeolab/stages/truth"
)

// Settings are the stage's settings.
type Settings struct {
	Measure string `toml:"measure" choices:"auto,calibrated,residual,consistency,normalised,truth" doc:"calibrated is on an absolute scale, worked out from the log's training pairs. residual, consistency (eq. 8) and normalised (eq. 9) are the paper's, scaled to span 0 to 1 in every map. truth is a simulated log's predictable region; for any other log it is, as in the paper, what the median displacement keeps in view. auto keeps a certainty that is calibrated already; otherwise it is calibrated if a log is given, and consistency if not. A model of method auto keeps only its maps under the paper's measures and truth."`
}

// Kind is the uncertainty stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "uncertainty",
	Doc: "Replaces the certainty of a model's maps, and keeps the raw measure in their error column. Models that are not one map per " +
		"command pass through, with their own certainty. Its table has a row per command and direction: the mean certainty and error, " +
		"sure_share (of pixels with a certainty of 0.5 or more) and, where the log's true maps are known, auc and iou for the unpredictable region.",
	Makes: artifact.Model,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "The model.", Types: []pipeline.Type{artifact.Model}},
		{Name: "log", Doc: "The log that it was learned from. calibrated and truth need it.", Types: []pipeline.Type{artifact.Log}, Optional: true},
	},
	Defaults: Settings{Measure: "auto"},
	Needs:    needs,
	Columns:  func() []string { return table.FromRows([]fact{}).Names() },
	Run:      run,
})

func needs(s Settings, shapes pipeline.Shapes) pipeline.Needs {
	// A pixel has 20 bytes in each of up to 16 maps, learned and true, and working space.
	const fixed, perPixel = 64 << 20, 720
	m := shapes["model"]
	needs := pipeline.Needs{Memory: fixed + perPixel*int64(m.Width*m.Height), Advice: "lower the log's size"}
	if log := shapes["log"]; log.Frames > 0 && (s.Measure == "auto" || s.Measure == "calibrated") {
		needs.Memory += histories.Memory(log)
	}
	return needs
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	path, log := job.Input("model").Path(artifact.ModelFile), job.Input("log")
	job.PublishAs(artifact.ModelFile, pipeline.Results, artifact.ModelFile)
	header, err := model.ReadHeader(path)
	if err != nil {
		return err
	}
	if !header.HasMapPerCommand() {
		return errors.Join(parquetfile.Copy(path, job.Path(artifact.ModelFile)), describe(job, &model.Model{Header: header}, nil))
	}
	m, err := model.Read(path)
	if err != nil {
		return err
	}
	exact, err := truth.Of(log)
	if err != nil {
		return err
	}
	if exact.Size != m.Size {
		exact.Motions = nil
	}
	switch {
	case s.Measure == "auto" && m.Measure == "calibrated":
		return errors.Join(parquetfile.Copy(path, job.Path(artifact.ModelFile)), describe(job, m, exact))
	case s.Measure != "auto":
		m.Measure = s.Measure
	case log == nil:
		m.Measure = "consistency"
	default:
		m.Measure = "calibrated"
	}
	if log == nil && (m.Measure == "calibrated" || m.Measure == "truth") {
		return fmt.Errorf("measure %s needs the log that the model was learned from: add its stage to from", m.Measure)
	}
	if m.Measure != "calibrated" && m.Kind == model.KindMotion {
		job.Notef("The measure %s is for one map per command, so only the maps are kept.", m.Measure)
		m.Kind, m.Parameters = model.KindMaps, nil
	}
	if err := measure(ctx, job, m, exact); err != nil {
		return err
	}
	if err := m.Write(job.Path(artifact.ModelFile)); err != nil {
		return err
	}
	return describe(job, m, exact)
}

func measure(ctx context.Context, job *pipeline.Job, m, exact *model.Model) error {
	if m.Measure == "calibrated" {
		return calibrate(ctx, job, m)
	}
	for i := range m.Motions {
		motion := &m.Motions[i]
		switch m.Measure {
		case "residual":
			certainty.FromResidual(motion)
		case "consistency", "normalised":
			certainty.FromConsistency(motion, m.Measure == "normalised")
		case "truth":
			if known := exact.Motion(motion.Command); known != nil {
				certainty.FromTruth(motion, known)
				continue
			}
			certainty.FromMedianShift(motion)
			job.Notef("The true map of %q is unknown, so its ground truth is the region that its median displacement keeps in view.", motion.Command)
		}
	}
	return nil
}

func calibrate(ctx context.Context, job *pipeline.Job, m *model.Model) error {
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	if err := m.CheckSize(log.Header); err != nil {
		return err
	}
	builder, starts := histories.Builder(job, log), log.Pairs(robotlog.Train)
	for i := range m.Motions {
		motion := &m.Motions[i]
		c := slices.Index(log.Commands, motion.Command)
		if c < 0 || len(starts[c]) == 0 {
			return fmt.Errorf("the log has no training pairs for the model's command %q", motion.Command)
		}
		if err := certainty.CalibrateFrom(ctx, builder, starts[c], motion); err != nil {
			return err
		}
	}
	return nil
}
