// Package figure holds the settings that all figures share, and publishes them.
// It is not a kind of stage.
package figure

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/render"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/gather"
)

// Settings are embedded in the settings of a stage that makes a figure. Their
// zero values are the defaults.
type Settings struct {
	Title           string            `toml:"title" doc:"Heading in the report."`
	Caption         string            `toml:"caption" doc:"Text under the figure in the report."`
	Heading         string            `toml:"heading" doc:"Text above the panels, in the figure itself."`
	Width           float64           `toml:"width" doc:"Width in millimetres. By default 88, one column of a two-column paper, for one panel, and 180 for several."`
	Height          float64           `toml:"height" doc:"Height in millimetres. By default it suits the panels."`
	FontSize        float64           `toml:"font_size" doc:"Size of text in points; 8 by default."`
	Names           map[string]string `toml:"names" doc:"What to print for a value or a name: { rddl = \"RDDL, g = 15\" }."`
	Letters         bool              `toml:"letters" doc:"Labels the panels (a), (b) and so on, row by row."`
	FooterInCaption bool              `toml:"footer_in_caption" doc:"Leaves the small print out of the figure, and writes it after caption to a .tex file beside the figure, for \\caption."`
	Simulated       bool              `toml:"simulated" doc:"Labels the figure \"Simulated data\". Data from a simulator is labelled without it."`
}

// Check refuses impossible sizes.
func (s Settings) Check() error {
	for _, limit := range []struct {
		key, unit          string
		value, least, most float64
	}{{"width", "mm", s.Width, 20, 2000}, {"height", "mm", s.Height, 15, 2000}, {"font_size", "points", s.FontSize, 3, 72}} {
		if limit.value != 0 && !(limit.value >= limit.least && limit.value <= limit.most) {
			return pipeline.Invalid(limit.key, "must be from %g to %g %s, not %g", limit.least, limit.most, limit.unit, limit.value)
		}
	}
	return nil
}

// Name returns what to print for a value or a name, such as RDDL for rddl.
func (s Settings) Name(name string) string {
	if printed, ok := s.Names[name]; ok {
		return printed
	}
	return chart.Title(name)
}

// Rename is Name for the user's own text, such as a command, which only the user changes.
func (s Settings) Rename(text string) string { return cmp.Or(s.Names[text], text) }

// Save applies the settings to f, and publishes it in all three formats. Its
// data, unless nil, is stored as its table and published as CSV.
func (s Settings) Save(job *pipeline.Job, f chart.Figure, data *table.Table) error {
	f.Title, f.FontSize = cmp.Or(s.Heading, f.Title), cmp.Or(s.FontSize, f.FontSize)
	f.Width, f.Height = cmp.Or(s.Width, f.Width), cmp.Or(s.Height, f.Height)
	f.Simulated = f.Simulated || s.Simulated || data != nil && data.Simulated
	simulated := f.Simulated
	if s.Letters {
		f = f.Lettered()
	}
	if s.FooterInCaption {
		if err := s.writeCaption(job, f.Footer()); err != nil {
			return err
		}
		f.Simulated, f.Note = false, ""
	}
	if err := f.Save(job.Path("figure")); err != nil {
		return err
	}
	for _, extension := range []string{".png", ".svg", ".pdf"} {
		job.Publish("figure"+extension, pipeline.Figures)
	}
	if data == nil {
		return nil
	}
	job.Publish(gather.CSVFile, pipeline.Results)
	if err := os.WriteFile(job.Path(gather.CSVFile), render.CSV(data), 0o644); err != nil {
		return err
	}
	return (&table.Table{Columns: data.Columns, Simulated: simulated}).Write(job.Path(artifact.TableFile))
}

func (s Settings) writeCaption(job *pipeline.Job, footer string) error {
	const file = "caption.tex"
	job.Publish(file, pipeline.Figures)
	caption := render.LaTeXText(strings.TrimSpace(s.Caption + " " + footer))
	return errors.Join(
		os.WriteFile(job.Path(file), []byte(caption+"%\n"), 0o644),
		os.WriteFile(job.Path(gather.FooterFile), []byte(footer), 0o644),
	)
}
