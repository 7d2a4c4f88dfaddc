// Package monitor is the stage that finds the steps of a log that a model cannot explain.
package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/monitor"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/kinds"
)

// Kind is the monitor stage.
var Kind = pipeline.Define(pipeline.Spec[struct{}]{
	Name: "monitor",
	Doc: "Checks every step of a log against a model. Its table has a row per step: frame, episode, time, split, command, " +
		"residual, size (1 as predicted, 0 stuck), size_error, usual_size (in training), mismatch, surprise, and alarm " +
		"where surprise is above 1.",
	Makes: artifact.Table,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "The model, best from a thresholds stage or from diffeolab learn.", Types: []pipeline.Type{artifact.Model}},
		{Name: "log", Doc: "The log to check.", Types: []pipeline.Type{artifact.Log}},
	},
	Needs: func(_ struct{}, shapes pipeline.Shapes) pipeline.Needs {
		log := shapes["log"]
		memory := monitor.Memory(log.Width*log.Height, log.Frames)
		return pipeline.Needs{Memory: memory, Advice: "lower the log's size", Makes: pipeline.Shape{Rows: log.Frames}}
	},
	Columns: func() []string { return table.FromRows([]row{}).Names() },
	Run:     run,
})

type row struct {
	Frame, Episode                                           int
	Time                                                     float64
	Split, Command                                           string
	Residual, Size, SizeError, UsualSize, Mismatch, Surprise float64
	Alarm, Simulated                                         bool
}

func run(ctx context.Context, job *pipeline.Job, _ struct{}) error {
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	p, err := kinds.Open(job.Input("model").Path(artifact.ModelFile), predict.Composed)
	if err != nil {
		return err
	}
	steps, err := monitor.Log(ctx, log, p, score.Starts(log, robotlog.Train, robotlog.Validation, robotlog.Test))
	if err != nil {
		return err
	}
	if len(steps) == 0 {
		return errors.New("the log has no pair of frames to check")
	}
	division, err := score.Divide(ctx, log, p.Header(), 1)
	if err != nil {
		return err
	}
	thresholds := monitor.ThresholdsOf(p.Header())
	rows := lists.Map(steps, func(s monitor.Step) row {
		logged, usual := log.Steps[s.Frame], monitor.Usual(thresholds, s.Command).Size.Median
		if math.IsNaN(s.Size) {
			usual = math.NaN()
		}
		return row{s.Frame, logged.Episode, logged.Time, division.NameAt(s.Frame), s.Command,
			s.Residual, s.Size, s.SizeError, usual, s.Mismatch, s.Surprise, s.Alarm(), log.Simulated}
	})
	noteAlarms(job, rows)
	if unknown := lists.Where(steps, func(s monitor.Step) bool { return s.Unknown }); len(unknown) > 0 {
		job.Warnf("The model lacks the commands %q, so %s not checked.",
			slices.Sorted(maps.Keys(monitor.ByCommand(unknown))), english.Plural(len(unknown), "step was", "steps were"))
	}
	if p.Header().Thresholds == nil {
		job.Warnf("The model has no thresholds, so only a step of under 1/4 or over 7/4 of its size raises an alarm. " +
			"Learn it again, or pass it through a thresholds stage.")
	}
	noteDrift(job, thresholds, lists.Where(steps, func(s monitor.Step) bool { return division.NameAt(s.Frame) != score.InSample }))
	job.Publish(artifact.TableFile, pipeline.Results)
	return table.WriteRows(job.Path(artifact.TableFile), rows)
}

func noteAlarms(job *pipeline.Job, rows []row) {
	alarms := lists.Where(rows, func(r row) bool { return r.Alarm })
	if len(alarms) == 0 {
		job.Notef("None of %s raises an alarm.", english.Plural(len(rows), "step", ""))
		return
	}
	worst := slices.MaxFunc(alarms, func(a, b row) int { return cmp.Compare(a.Surprise, b.Surprise) })
	job.Notef("Alarms at %d of %s (%.1f%%). The most surprising is %q from frame %d.", len(alarms),
		english.Plural(len(rows), "step", ""), 100*float64(len(alarms))/float64(len(rows)), worst.Command, worst.Frame)
}

func noteDrift(job *pipeline.Job, thresholds *model.Thresholds, steps []monitor.Step) {
	var drifts []string
	byCommand := monitor.ByCommand(steps)
	for _, command := range slices.SortedFunc(maps.Keys(byCommand), naming.CompareNatural) {
		then, now := thresholds.Commands[command].Size, monitor.Describe(byCommand[command]).Size
		if monitor.HasDrifted(then, now) {
			drifts = append(drifts, fmt.Sprintf("%q from %.2f to %.2f", command, then.Median, now.Median))
		}
	}
	if len(drifts) > 0 {
		job.Warnf("Since the model was learned, the usual size of a step has drifted: %s.", strings.Join(drifts, ", "))
	}
}
