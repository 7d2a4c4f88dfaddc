// Package pairs is the stage that draws examples of a log's training pairs.
package pairs

import (
	"cmp"
	"context"
	"slices"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/figure"
	"example.com/diffeolab/stages/present/pictures"
)

// Settings are the stage's settings.
type Settings struct {
	pictures.Choice
	At []float64 `toml:"at" doc:"Which of a command's training pairs to show, from 0 (the first) to 1 (the last). Several are used by the rows in turn."`
	pictures.Layout
	figure.Settings
}

// Kind is the pairs stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name:     "pairs",
	Doc:      "Draws a training pair for each command of one or more logs: the frame before, the command, the frame after, and the two superimposed.",
	Makes:    artifact.Figure,
	Roles:    []pipeline.Role{{Name: "log", Doc: "The logs.", Types: []pipeline.Type{artifact.Log}, Gather: true}},
	Defaults: Settings{At: []float64{0.5}, Layout: pictures.DefaultLayout},
	Check: func(s Settings) error {
		if len(s.At) == 0 || !(slices.Min(s.At) >= 0 && slices.Max(s.At) <= 1) {
			return pipeline.Invalid("at", "must be from 0 to 1")
		}
		return cmp.Or(s.Choice.Check(), s.Settings.Check())
	},
	Run: run,
})

type row struct {
	Label, Command string
	Frame          int
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	sources, missing := pictures.Sources(job.Inputs("log"), s.Settings)
	sources, fewer := s.Relevant(sources)
	logs, commands := make([]*robotlog.Log, len(sources)), make([][]string, len(sources))
	starts := make([]map[string][]int, len(sources))
	for i, source := range sources {
		log, err := robotlog.Open(source.Path(artifact.LogFile))
		if err != nil {
			return err
		}
		defer log.Close()
		logs[i], starts[i] = log, map[string][]int{}
		for c, own := range log.Pairs(robotlog.Train) {
			if len(own) > 0 {
				commands[i], starts[i][log.Commands[c]] = append(commands[i], log.Commands[c]), own
			}
		}
	}
	picks, err := s.Choose(sources, commands)
	if err != nil {
		return err
	}
	picks, trimmed := pictures.Trim(picks)

	sheet := pictures.Sheet{Parts: []string{s.Name("before"), s.Name("command"), s.Name("after"), s.Name("superimposed")}}
	detail, simulated := pictures.DetailFor(3*len(picks)), false
	var rows []row
	for n, pick := range picks {
		log, own := logs[pick.Source], starts[pick.Source][pick.Command]
		k := own[int(s.At[n%len(s.At)]*float64(len(own)-1))]
		before, err := log.Image(k)
		if err != nil {
			return err
		}
		after, err := log.Image(k + 1)
		if err != nil {
			return err
		}
		label := cmp.Or(pick.Given, sources[pick.Source].Label)
		sheet.Labels = append(sheet.Labels, label)
		sheet.Panels = append(sheet.Panels, []chart.Panel{
			chart.Picture{Image: detail.Frame(before)}, chart.Arrow(s.Rename(pick.Command)),
			chart.Picture{Image: detail.Frame(after)}, chart.Picture{Image: detail.Superimposed(before, after)},
		})
		rows = append(rows, row{label, pick.Command, k})
		simulated = simulated || log.Simulated
	}
	f := s.Figure(sheet, len(s.Rows) > 0)
	f.Note, f.Simulated = pictures.Note(missing, fewer, trimmed), simulated
	return s.Save(job, f, table.FromRows(rows))
}
