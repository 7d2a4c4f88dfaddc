// Package report is the stage that puts an experiment's results on one page.
package report

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"html/template"
	"os"
	"slices"
	"strings"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/gather"
)

// Settings are the stage's settings.
type Settings struct {
	Title        string `toml:"title" doc:"The page's heading; by default, the experiment's title."`
	Finding      string `toml:"finding" doc:"Plain text that opens the page, in which {Name} stands for that macro of a table. Without it or claims, the page opens with what its evaluation says."`
	Figure       string `toml:"figure" doc:"The stage whose figure opens the page; by default, the first."`
	Introduction string `toml:"introduction" doc:"Plain text under the opening figure. A blank line starts a paragraph."`
	Rows         int    `toml:"rows" doc:"The most rows to show of a table. Its files have all of them."`
}

// Kind is the report stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "report",
	Doc: "Writes report.html, one page that works offline: the finding, warnings, figures, tables and claims, " +
		"each with its data, its settings and the command that remakes it.",
	Makes: artifact.Report,
	Roles: []pipeline.Role{{
		Name: "results", Doc: "What to show, in order; by default every figure, table and list of claims that is published.",
		Types:  []pipeline.Type{artifact.Figure, artifact.Table, artifact.Claims},
		Gather: true, Provenance: true, Everything: true,
	}},
	Defaults: Settings{Rows: 60},
	Check: func(s Settings) error {
		return pipeline.InvalidIf(s.Rows < 1, "rows", "must be at least 1")
	},
	Run: run,
})

const reportFile = "report.html"

var (
	//go:embed report.html
	layout string
	//go:embed report.css
	style string
)

// page is what the layout shows.
type page struct {
	Title        string
	Introduction []string
	Style        template.CSS
	Warnings     []note
	Finding      []string
	Headlines    []claim
	Figure       *section
	Notes        []string
	Claims       []section
	Results      []section
	Stages       []*stage
	Index        []indexEntry
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	inputs := job.Inputs("results")
	p := page{
		Title: cmp.Or(s.Title, job.Title, job.Experiment), Introduction: paragraphs(s.Introduction),
		Stages: stagesBehind(inputs),
	}
	for _, st := range p.Stages {
		p.Warnings = append(p.Warnings, st.Warnings...)
	}
	for _, in := range rawTablesLast(inputs) {
		if in.Missing == "" && !slices.ContainsFunc(in.Published, isShown) {
			continue
		}
		shown, err := newSection(in, s.Rows, len(p.Claims)+len(p.Results)+1)
		if err != nil {
			return err
		}
		if in.Type == artifact.Claims {
			p.Claims = append(p.Claims, shown)
		} else {
			p.Results = append(p.Results, shown)
		}
	}

	tellApart(p.Results)
	tellApart(p.Claims)
	if err := p.lead(job, s); err != nil {
		return err
	}
	file, err := execute("report", p)
	if err != nil {
		return err
	}
	job.PublishAs(reportFile, pipeline.Results, reportFile)
	return os.WriteFile(job.Path(reportFile), file, 0o644)
}

// execute fills in one of the layout's pages.
func execute(name string, p page) ([]byte, error) {
	html, err := template.New("").Parse(layout)
	if err != nil {
		return nil, err
	}
	p.Style = template.CSS(style)
	var file bytes.Buffer
	err = html.ExecuteTemplate(&file, name, p)
	return file.Bytes(), err
}

// rawTablesLast lets the tables and figures that were made to be read come
// before a stage's own table of everything that it measured.
func rawTablesLast(inputs []*pipeline.Input) []*pipeline.Input {
	var finished, raw []*pipeline.Input
	for _, in := range inputs {
		if in.Type == artifact.Table && !in.Has(gather.CSVFile) {
			raw = append(raw, in)
		} else {
			finished = append(finished, in)
		}
	}
	return append(finished, raw...)
}

func paragraphs(text string) []string {
	parts := strings.Split(strings.ReplaceAll(text, "\r", ""), "\n\n")
	return slices.DeleteFunc(parts, func(s string) bool { return strings.TrimSpace(s) == "" })
}
