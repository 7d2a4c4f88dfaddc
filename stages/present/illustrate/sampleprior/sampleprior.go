// Package sampleprior is the stage that draws a path from a prior of Diffeomorphic Warping.
package sampleprior

import (
	"context"

	"example.com/diffeolab/internal/embed/warping/prior"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	Prior   prior.Spec `toml:"prior" doc:"The prior, as in an embed stage."`
	Samples int        `toml:"samples" doc:"Length of the path."`
	Seed    uint64     `toml:"seed" doc:"Seed of the noise."`
}

// Kind is the sample-prior stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name:         "sample-prior",
	Doc:          "Draws a path from a prior's Gaussian system, starting at rest. Its table has step, output and value.",
	Makes:        artifact.Table,
	Intermediate: true,
	Defaults:     Settings{Prior: prior.Spec{Kind: prior.Smooth}, Samples: 100, Seed: 1},
	Check: func(s Settings) error {
		if s.Samples < 1 || s.Samples > 1e6 {
			return pipeline.Invalid("samples", "must be from 1 to a million")
		} else if err := s.Prior.Check(); err != nil {
			return pipeline.Invalid("prior", "%v", err)
		}
		return nil
	},
	Run: run,
})

type row struct {
	Step, Output int
	Value        float64
	Simulated    bool
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	path, err := s.Prior.Sample(s.Samples, s.Seed)
	if err != nil {
		return err
	}
	var rows []row
	for step := range s.Samples {
		for output, value := range path.RawRowView(step) {
			rows = append(rows, row{step, output + 1, value, true})
		}
	}
	return table.WriteRows(job.Path(artifact.TableFile), rows)
}
