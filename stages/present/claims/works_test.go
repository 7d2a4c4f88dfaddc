package claims

import (
	"encoding/csv"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/rogpeppe/go-internal/txtar"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline/settings"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/present/gather"
	"example.com/diffeolab/stages/present/gather/gathertest"
)

// madeUp reads a table whose cells are separated by semicolons. Of a cell written
// "a|b", side 0 takes a and side 1 takes b.
func madeUp(text string, side int) *table.Table {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	t := table.New()
	for _, name := range strings.Split(lines[0], "; ") {
		t.Set(table.Column{Name: name})
	}
	for _, line := range lines[1:] {
		for i, cell := range strings.Split(line, "; ") {
			sides := strings.Split(cell, "|")
			cell = sides[side%len(sides)]
			v := table.Text(cell)
			if x, err := strconv.ParseFloat(cell, 64); err == nil {
				v = table.Float(x)
			} else if b, err := strconv.ParseBool(cell); err == nil {
				v = table.Bool(b)
			}
			t.Columns[i].Values = append(t.Columns[i].Values, v)
		}
	}
	return t
}

func TestEveryClaimOfTheWorksCanPassAndFail(t *testing.T) {
	for _, name := range []string{"dds-paper", "residuals", "warping-slides"} {
		var experiment struct {
			Stages map[string]struct{ Claims []settings.Table }
		}
		if _, err := toml.DecodeFile(filepath.Join("../../../experiments", name+".toml"), &experiment); err != nil {
			t.Fatal(err)
		}
		archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		tables := map[string]string{}
		for _, file := range archive.Files {
			tables[file.Name] = string(file.Data)
		}
		for _, stage := range experiment.Stages {
			for _, claim := range stage.Claims {
				text := claim["claim"].(string)
				t.Run(text, func(t *testing.T) { passAndFail(t, claim, tables[text]) })
				delete(tables, text)
			}
		}
		for text := range tables {
			t.Errorf("%s has no claim %q", name, text)
		}
	}
}

func passAndFail(t *testing.T, claim settings.Table, data string) {
	if data == "" || claim["basis"] == nil {
		t.Fatal("every claim needs a table in testdata, and a basis")
	}
	for side, want := range []verdict{reproduced, notReproduced} {
		point := stagetest.Inputs{"data": {gathertest.Point(t, madeUp(data, side), "log.seed=1")}}
		job, err := stagetest.RunTable(t, Kind, settings.Table{"claims": []any{claim}}, point)
		if err != nil {
			t.Fatal(err)
		}
		records, err := csv.NewReader(strings.NewReader(gathertest.Text(t, job, gather.CSVFile))).ReadAll()
		if err != nil || records[1][4] != want.String() || job.Notes[0].Warning {
			t.Errorf("got %q, %v, %v; want %s", records[1:], job.Notes, err, want)
		}
	}
}
