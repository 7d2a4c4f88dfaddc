// Package mapsat is the stage that fixes the state of a state model, which leaves one map per command.
package mapsat

import (
	"context"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/statemodel"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	State map[string]float64 `toml:"state" doc:"The state, as in { wrist = 90 }. An entry that is left out has its median over each command's training pairs."`
}

// Kind is the maps-at stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "maps-at",
	Doc: "Gives the maps that a model of method state has at one state, as an ordinary model to draw or export. " +
		"Its table has a row per command: motion (mean displacement in pixels) and certainty.",
	Makes:        artifact.Model,
	Intermediate: true,
	Roles:        []pipeline.Role{{Name: "model", Doc: "A model of method state.", Types: []pipeline.Type{artifact.Model}}},
	Run:          run,
})

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	m, err := statemodel.Read(job.Input("model").Path(artifact.ModelFile))
	if err != nil {
		return err
	}
	maps, err := m.Maps(s.State)
	if err != nil {
		return err
	}
	type fact struct {
		Method, Command   string
		Motion, Certainty float64
		Simulated         bool
	}
	var facts []fact
	for _, motion := range maps.Motions {
		phi := &motion.Forward
		facts = append(facts, fact{maps.Method, motion.Command, phi.MeanMotion(), model.Mean(phi.Certainty), maps.Simulated})
	}
	if err := maps.Write(job.Path(artifact.ModelFile)); err != nil {
		return err
	}
	job.Publish(artifact.ModelFile, pipeline.Results)
	return table.WriteRows(job.Path(artifact.TableFile), facts)
}
