// Package certainty is the stage that draws several models' certainties side by side.
package certainty

import (
	"cmp"
	"context"
	"slices"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/figure"
	"example.com/diffeolab/stages/present/pictures"
)

// Settings are the stage's settings.
type Settings struct {
	pictures.Commands
	pictures.Colours
	figure.Settings
}

// Kind is the certainty stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name:     "certainty",
	Doc:      "Draws the certainty of φ and φ⁻¹, with a column for each model and two rows for each command. One model gets a column for each command.",
	Makes:    artifact.Figure,
	Roles:    []pipeline.Role{{Name: "model", Doc: "The models.", Types: []pipeline.Type{artifact.Model}, Gather: true}},
	Defaults: Settings{Colours: pictures.DefaultColours},
	Check:    func(s Settings) error { return s.Check() },
	Needs:    pictures.Needs[Settings],
	Run:      run,
})

type row struct {
	Model, Command           string
	Direction                model.Direction
	MeanCertainty, SureShare float64
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	sources, missing := pictures.Sources(job.Inputs("model"), s.Settings)
	sources, trimmed := pictures.Trim(sources)
	models, commands, err := pictures.ReadModels(sources)
	if err != nil {
		return err
	}
	picks, err := s.Choose(sources, commands)
	if err != nil {
		return err
	}
	var shown []string
	for _, pick := range picks {
		shown = append(shown, pick.Command)
	}
	if len(shown) == 0 {
		return s.Save(job, pictures.NoMaps(), nil)
	}
	shown, fewer := pictures.Trim(pictures.Distinct(shown))

	var rows []row
	detail := pictures.DetailFor(2 * len(picks))
	panels := func(i int, command string) []chart.Panel {
		motion := models[i].Motion(command)
		if motion == nil {
			return []chart.Panel{nil, nil}
		}
		var both []chart.Panel
		for _, direction := range model.Directions {
			m := motion.Map(direction)
			both = append(both, chart.Picture{Image: detail.Certainty(m, s.Certainty())})
			name := cmp.Or(sources[i].Label, models[i].Method)
			rows = append(rows, row{name, command, direction, model.Mean(m.Certainty), m.SureShare()})
		}
		return both
	}
	sheet := pictures.Sheet{Parts: []string{pictures.Symbol(model.Forward), pictures.Symbol(model.Inverse)}}
	if len(models) == 1 {
		for _, command := range shown {
			sheet.Labels = append(sheet.Labels, s.Rename(command))
			sheet.Panels = append(sheet.Panels, panels(0, command))
		}
	} else {
		sheet = s.byModel(sheet.Parts, sources, shown, panels)
	}

	f := pictures.Layout{Layout: "columns"}.Figure(sheet, false)
	f.Keys, f.Note = []chart.Key{s.Certainty()}, pictures.Note(missing, trimmed, fewer)
	f.Simulated = slices.ContainsFunc(models, func(m *model.Model) bool { return m.Simulated })
	return s.Save(job, f, table.FromRows(rows))
}

func (s Settings) byModel(symbols []string, sources []pictures.Source, commands []string, panels func(int, string) []chart.Panel) pictures.Sheet {
	sheet := pictures.Sheet{Panels: make([][]chart.Panel, len(sources))}
	for _, command := range commands {
		for _, symbol := range symbols {
			sheet.Parts = append(sheet.Parts, pictures.Join(s.Rename(command), symbol))
		}
	}
	for i, source := range sources {
		sheet.Labels = append(sheet.Labels, source.Label)
		for _, command := range commands {
			sheet.Panels[i] = append(sheet.Panels[i], panels(i, command)...)
		}
	}
	return sheet
}
