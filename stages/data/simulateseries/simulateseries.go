// Package simulateseries is the stage that makes a series whose hidden coordinates are known.
package simulateseries

import (
	"context"
	"fmt"
	"math"

	"example.com/diffeolab/internal/sim/simseries"
	"example.com/diffeolab/internal/store/series"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	simseries.Options
	Unseen int  `toml:"unseen" doc:"Further samples, which follow the others and are held out."`
	Joints bool `toml:"joints" doc:"For the arm: make the truth the pixel positions of the elbow and the hand, instead of the two angles."`
}

// Kind is the simulate-series stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "simulate-series",
	Doc: "Simulates a point that moves in a box, and the sensors or the camera that observe it. " +
		"Its table counts samples, readings, episodes and held_out samples.",
	Makes:        artifact.Series,
	Intermediate: true,
	Defaults:     Settings{Options: simseries.Options{World: "even", Samples: 2000, Seed: 1, Motion: "wander"}, Unseen: 1000},
	Check:        check,
	Needs:        needs,
	Run:          run,
})

func (s Settings) whole() simseries.Options {
	s.Samples += s.Unseen
	return s.Options
}

func check(s Settings) error {
	switch {
	case s.Samples < 1:
		return pipeline.Invalid("samples", "must be at least 1")
	case s.Unseen < 0:
		return pipeline.Invalid("unseen", "cannot be negative")
	case s.Joints && s.World != "arm":
		return pipeline.Invalid("joints", "applies only to the arm")
	}
	if err := s.whole().Check(); err != nil {
		return err
	}
	if shape := needs(s, nil).Makes; shape.Rows*shape.Columns > series.MaxValues {
		return pipeline.Invalid("samples", "must be at most %d in this world", series.MaxValues/shape.Columns)
	}
	return nil
}

func needs(s Settings, _ pipeline.Shapes) pipeline.Needs {
	one := s.Options
	one.Samples = 1
	shape := pipeline.Shape{Rows: s.whole().Samples, Columns: 1}
	if probe, err := simseries.Simulate(one); err == nil {
		_, shape.Columns = probe.Readings.Dims()
	}
	return pipeline.Needs{Memory: 32<<20 + int64(shape.Rows)*int64(16*shape.Columns+200), Advice: "lower samples", Makes: shape}
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	simulated, err := simseries.Simulate(s.whole())
	if err != nil {
		return err
	}
	made := &series.Series{Readings: simulated.Readings, Truth: simulated.Truth}
	made.Simulated, made.TruthNames = true, []string{"x", "y"}
	if s.Joints {
		made.Truth, made.TruthNames = simulated.Joints, []string{"elbow_x", "elbow_y", "hand_x", "hand_y"}
	}
	n, readings := made.Readings.Dims()
	made.Size = simulated.Size
	if !made.Size.IsZero() {
		made.Channels = 1
	} else {
		for j := range readings {
			made.Columns = append(made.Columns, fmt.Sprintf("y%d", j+1))
		}
	}
	for i := range n {
		made.Samples = append(made.Samples, series.Sample{Number: i, Time: math.NaN(), HeldOut: i >= s.Samples})
	}
	job.SetShape(pipeline.Shape{Rows: n, Columns: readings})
	if err := made.Write(job.Path(artifact.SeriesFile)); err != nil {
		return err
	}
	return table.WriteRows(job.Path(artifact.TableFile), []series.Facts{made.Facts()})
}
