package report

import (
	"regexp"
	"strings"
	"testing"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/gather/gathertest"
)

func TestTextStaysTextAndNothingIsLoaded(t *testing.T) {
	const name = `<img src="x">`
	log := &pipeline.Input{Stage: "log", Kind: "convert", Notes: []pipeline.Note{{Text: "Few pairs of " + name, Warning: true}}}
	shown := gathertest.Point(t, table.New(table.Texts(name, []string{name, "second row"})), "stage=scores", "model.command="+name)
	shown.From, shown.Command = []*pipeline.Input{log}, "diffeolab run x --until scores"
	shown.Settings = []pipeline.Value{{Name: "caption", Text: name}, {Name: "filter", Text: name}}
	shown.Published = []pipeline.Published{{File: artifact.TableFile, Path: "results/a #1/scores.parquet"}}
	hidden := gathertest.Point(t, table.New(table.Texts("unpublished", []string{"x"})), "stage=raw")
	job, err := stagetest.Run(t, Kind, func(s *Settings) { s.Title, s.Rows = name, 1 },
		stagetest.Inputs{"results": {shown, hidden, gathertest.Point(t, nil, "stage=failed")}})
	if err != nil {
		t.Fatal(err)
	}
	page := gathertest.Text(t, job, reportFile)
	for _, want := range []string{
		"<td>&lt;img src=&#34;x&#34;&gt;</td>", "Few pairs of &lt;img", "1 more rows", "Missing: timed out",
		`href="../../results/a%20%231/scores.parquet"`, `href="#stage-log"`, `id="stage-log"`, "--until scores", `href="data:text/csv`,
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	if found := regexp.MustCompile(`<img|<script|<link|https?:|ZgotmplZ|unpublished|second row`).FindString(page); found != "" {
		t.Errorf("the page holds %s", found)
	}
}
