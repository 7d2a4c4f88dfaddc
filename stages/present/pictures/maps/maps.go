// Package maps is the stage that draws what a model has learned.
package maps

import (
	"cmp"
	"context"
	"image"
	"slices"
	"strings"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/chart/mapimage"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/figure"
	"example.com/diffeolab/stages/present/pictures"
)

// Settings are the stage's settings.
type Settings struct {
	pictures.Choice
	Show      []string `toml:"show" choices:"modulus,orientation,template,certainty" doc:"What to draw of each map. The template is a chequered card, with a ring at its centre, as the map predicts it."`
	Direction string   `toml:"direction" choices:"forward,inverse" doc:"Whether to draw φ or φ⁻¹."`
	Scale     string   `toml:"scale" choices:"shared,each" doc:"Whether all maps share one scale of modulus, or each has its own, as in the paper."`
	pictures.Layout
	pictures.Colours
	figure.Settings
}

// Kind is the maps stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name:  "maps",
	Doc:   "Draws the map of each command of one or more models: its modulus, its orientation, a warped template and its certainty, with colour keys.",
	Makes: artifact.Figure,
	Roles: []pipeline.Role{{Name: "model", Doc: "The models.", Types: []pipeline.Type{artifact.Model}, Gather: true}},
	Defaults: Settings{
		Show: []string{"modulus", "orientation", "template", "certainty"}, Direction: string(model.Forward), Scale: "shared",
		Layout: pictures.DefaultLayout, Colours: pictures.DefaultColours,
	},
	Check: func(s Settings) error {
		if len(s.Show) == 0 {
			return pipeline.Invalid("show", "must list something to draw")
		}
		return cmp.Or(s.Choice.Check(), s.Settings.Check())
	},
	Needs: pictures.Needs[Settings],
	Run:   run,
})

// row is what the figure's data says of one map.
type row struct {
	Label, Command string
	// Reach is the displacement, in pixels, that few sure pixels exceed.
	Reach                         float64
	MeanDx, MeanDy, MeanCertainty float64
	drawn                         *model.Map
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	sources, missing := pictures.Sources(job.Inputs("model"), s.Settings)
	sources, fewer := s.Relevant(sources)
	models, commands, err := pictures.ReadModels(sources)
	if err != nil {
		return err
	}
	if len(slices.Concat(commands...)) == 0 {
		return s.Save(job, pictures.NoMaps(), nil)
	}
	picks, err := s.Choose(sources, commands)
	if err != nil {
		return err
	}
	picks, trimmed := pictures.Trim(picks)
	rows, simulated := make([]row, len(picks)), false
	for i, pick := range picks {
		m := models[pick.Source]
		rows[i] = describe(pick.Label(sources, s.Settings), pick.Command, m.Motion(pick.Command).Map(model.Direction(s.Direction)))
		simulated = simulated || m.Simulated
	}
	f := s.figure(rows)
	f.Note, f.Simulated = pictures.Note(missing, fewer, trimmed), simulated
	return s.Save(job, f, table.FromRows(rows))
}

// describe weights the mean displacement by certainty.
func describe(label, command string, m *model.Map) row {
	var sumX, sumY, weight float64
	for i, certainty := range m.Certainty {
		dx, dy := m.Displacement(i)
		sumX, sumY, weight = sumX+float64(certainty)*dx, sumY+float64(certainty)*dy, weight+float64(certainty)
	}
	return row{label, command, mapimage.UsualReach(m), sumX / weight, sumY / weight, weight / float64(m.Pixels()), m}
}

func (s Settings) figure(rows []row) chart.Figure {
	// A scale ends a little beyond the usual reach, so that a pure shift is not all one extreme.
	end := func(r row) float64 { return max(1.1*r.Reach, 1) }
	symbol := pictures.Symbol(model.Direction(s.Direction))
	modulus := chart.Scale{Label: "modulus |" + symbol + "(s) − s| (px)", Ramp: chart.Blues}
	wheel := s.Orientation()
	wheel.Label = strings.Replace(wheel.Label, "φ", symbol, 1)
	sheet := pictures.Sheet{Panels: make([][]chart.Panel, len(rows))}
	for _, r := range rows {
		modulus.Max, sheet.Labels = max(modulus.Max, end(r)), append(sheet.Labels, r.Label)
	}

	detail := pictures.DetailFor(len(rows) * len(s.Show))
	parallel.Each(len(rows), func(i int) {
		m, own := rows[i].drawn, modulus
		for _, part := range s.Show {
			var img image.Image
			caption := ""
			switch part {
			case "modulus":
				if s.Scale == "each" {
					own.Max = end(rows[i])
					caption = "0 to " + chart.Number(own.Max, 2) + " px"
				}
				img = detail.Modulus(m, own)
			case "orientation":
				img = detail.Orientation(m, wheel)
			case "template":
				img = detail.Template(m)
			default:
				img = detail.Certainty(m, s.Certainty())
			}
			sheet.Panels[i] = append(sheet.Panels[i], chart.Picture{Image: img, Caption: caption})
		}
	})

	if s.Scale == "each" {
		modulus.Label, modulus.Max = "modulus (share of each range)", 1
	}
	var keys []chart.Key
	for _, part := range s.Show {
		sheet.Parts = append(sheet.Parts, s.Name(part))
		if key, ok := map[string]chart.Key{"modulus": modulus, "orientation": wheel, "certainty": s.Certainty()}[part]; ok {
			keys = append(keys, key)
		}
	}
	f := s.Figure(sheet, len(s.Rows) > 0)
	f.Keys = keys
	return f
}
