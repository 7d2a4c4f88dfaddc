// Package thresholds is the stage that stores in a model how its training steps went, for alarms to be judged by.
package thresholds

import (
	"context"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/monitor"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/kinds"
)

// Kind is the thresholds stage.
var Kind = pipeline.Define(pipeline.Spec[struct{}]{
	Name:  "thresholds",
	Doc:   "Gives a model of any kind the thresholds for alarms, from the steps of its training frames. It changes nothing else.",
	Makes: artifact.Model,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "The model, with its final certainty.", Types: []pipeline.Type{artifact.Model}},
		{Name: "log", Doc: "The log that it was learned from.", Types: []pipeline.Type{artifact.Log}},
	},
	Needs: func(_ struct{}, shapes pipeline.Shapes) pipeline.Needs {
		log := shapes["log"]
		return pipeline.Needs{Memory: monitor.Memory(log.Width*log.Height, log.Frames), Advice: "lower the log's size"}
	},
	Run: run,
})

func run(ctx context.Context, job *pipeline.Job, _ struct{}) error {
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	path := job.Input("model").Path(artifact.ModelFile)
	p, err := kinds.Open(path, predict.Composed)
	if err != nil {
		return err
	}
	header, err := model.ReadHeader(path)
	if err != nil {
		return err
	}
	if header.Size.IsZero() { // another program's model has no footer
		header.Size, header.WrapX = p.Header().Size, log.WrapX
	}
	if header.Thresholds, err = monitor.Measure(ctx, log, p); err != nil {
		return err
	}
	job.PublishAs(artifact.ModelFile, pipeline.Results, artifact.ModelFile)
	return model.Format.CopyWithHeader(path, job.Path(artifact.ModelFile), header)
}
