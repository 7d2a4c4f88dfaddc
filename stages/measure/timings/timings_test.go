package timings

import (
	"testing"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/present/gather/gathertest"
)

func TestMediansBesideTheJobsFacts(t *testing.T) {
	in := gathertest.Point(t, table.New(table.Texts("command", []string{"left", "right"}), table.Ints("cycles", []int{3, 3})), "log.size=80x60")
	inputs := stagetest.Inputs{"timed": {in}}
	if _, err := stagetest.Run[Settings](t, Kind, nil, inputs); err == nil {
		t.Error("an input that was not timed was accepted")
	}
	in.Timings = &pipeline.Timings{Seconds: []float64{9, 1, 2}, PeakBytes: []int64{5e6, 7e6, 6e6}, Machine: "m"}
	job, err := stagetest.Run[Settings](t, Kind, nil, inputs)
	if err != nil {
		t.Fatal(err)
	}
	const want = "log.size,cycles,seconds,seconds_min,seconds_max,peak_mb,repeats,machine\n80x60,3,2,1,9,6,3,m\n"
	if got := gathertest.Text(t, job, "table.csv"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
