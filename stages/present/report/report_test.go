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

func TestThePageOpensWithItsFindingAndKeepsTitlesAndClaimsApart(t *testing.T) {
	published := func(stage string, kind pipeline.Type, rows *table.Table) *pipeline.Input {
		in := gathertest.Point(t, rows, "stage="+stage)
		in.Type, in.Published = kind, []pipeline.Published{{File: artifact.TableFile, Path: "results/a/" + stage}}
		if kind != artifact.Claims {
			in.Settings = []pipeline.Value{{Name: "title", Text: "Error"}}
		}
		return in
	}
	rows := table.New(table.Ints("n", []int{1}))
	claims := table.New(
		table.Texts("claim", []string{"first", "second", "ours"}),
		table.Texts("verdict", []string{"reproduced", "not reproduced", "reproduced"}),
		table.Bools("addition", []bool{false, false, true}), table.Bools("headline", []bool{false, true, false}),
	)
	scores := published("scores", artifact.Table, rows)
	scores.Notes = []pipeline.Note{{Text: "It beats copying."}}
	tables := []*pipeline.Input{published("curve", artifact.Figure, rows), scores}
	for want, inputs := range map[string][]*pipeline.Input{
		`"finding">It beats copying.</p>`: tables,
		`"finding">Of the 2 claims that the source makes, 1 is reproduced and 1 is not reproduced. ` +
			`The one claim that this experiment adds is reproduced.</p>`: append(tables, published("claims", artifact.Claims, claims)),
	} {
		job, err := stagetest.Run[Settings](t, Kind, nil, stagetest.Inputs{"results": inputs})
		if err != nil {
			t.Fatal(err)
		}
		header, rest, _ := strings.Cut(gathertest.Text(t, job, reportFile), "</header>")
		if !strings.Contains(header, want) || strings.Contains(header, "<div>first") || !strings.Contains(rest, "<h2>Error, in numbers") {
			t.Errorf("want %s, no claim but the headline, and distinct titles in\n%s%s", want, header, rest)
		}
	}
}
