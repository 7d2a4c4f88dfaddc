// Package timings is the stage that tabulates the measurements of timed jobs.
package timings

import (
	"context"
	"errors"
	"slices"

	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/gather"
)

// Settings are the stage's settings.
type Settings struct {
	Facts   []formula.Formula `toml:"facts" doc:"Summaries of each job's own table to list with its time: \"cycles = max(cycles)\". By default, its columns that have only one value."`
	Repeats bool              `toml:"repeats" doc:"Give a row per repeat, instead of one per job with the median."`
	gather.Shape
}

// Kind is the timings stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "timings",
	Doc: "Tabulates stages that have timed = N, with a row per job: seconds (the median), seconds_min, seconds_max, " +
		"peak_mb (resident memory of the whole process, in millions of bytes), repeats and machine. It shapes the table as table does.",
	Makes:    artifact.Table,
	Roles:    []pipeline.Role{{Name: "timed", Doc: "The timed stages.", Gather: true, Timings: true}},
	Defaults: Settings{Shape: gather.DefaultShape},
	Check:    func(s Settings) error { return s.Check() },
	Preview:  preview,
	Run: func(ctx context.Context, job *pipeline.Job, s Settings) error {
		t, err := gather.GatherWith(ctx, job.Inputs("timed"), s.rowsOf)
		if err != nil {
			return err
		}
		return s.Finish(job, t)
	},
})

func preview(s Settings, inputs []pipeline.Heading) ([]string, error) {
	measured := s.measurements(&pipeline.Timings{Seconds: []float64{0}, PeakBytes: []int64{0}}).Names()
	inputs = slices.Clone(inputs)
	for i, in := range inputs {
		if len(s.Facts) > 0 {
			in.Columns = lists.Map(s.Facts, func(f formula.Formula) string { return f.Name })
		}
		if in.Columns != nil {
			inputs[i].Columns = slices.Concat(in.Columns, measured)
		}
	}
	return s.Preview(gather.Outline(inputs))
}

func (s Settings) rowsOf(in *pipeline.Input) (*table.Table, error) {
	if in.Timings == nil {
		return nil, errors.New("an input was not timed: give its stage timed = 3, or another number of repeats")
	}
	facts := table.New()
	if in.Has(artifact.TableFile) {
		own, err := gather.Read(in)
		if err != nil {
			return nil, err
		}
		if facts, err = s.factsOf(own); err != nil {
			return nil, err
		}
	}
	measured := s.measurements(in.Timings)
	t := query.Take(facts, make([]int, measured.Len()))
	for _, c := range measured.Columns {
		t.Set(c)
	}
	return t, nil
}

// factsOf returns one row that describes a job.
func (s Settings) factsOf(own *table.Table) (*table.Table, error) {
	facts, scope := query.Like(own), formula.Over(own)
	for _, f := range s.Facts {
		v, err := scope.Value(f, query.Rows(own))
		if err != nil {
			return nil, gather.Blame("facts", err)
		}
		facts.Set(table.Repeat(f.Name, v, 1))
	}
	for _, c := range own.Columns {
		if len(s.Facts) == 0 && len(query.Partition(query.Rows(own), c)) == 1 {
			facts.Set(table.Repeat(c.Name, c.Values[0], 1))
		}
	}
	return facts, nil
}

func (s Settings) measurements(m *pipeline.Timings) *table.Table {
	type repeat struct {
		Repeat          int
		Seconds, PeakMB float64
		Machine         string
	}
	type job struct {
		Seconds, SecondsMin, SecondsMax, PeakMB float64
		Repeats                                 int
		Machine                                 string
	}
	repeats, peaks := make([]repeat, len(m.Seconds)), make([]float64, len(m.Seconds))
	for i, seconds := range m.Seconds {
		peaks[i] = float64(m.PeakBytes[i]) / 1e6
		repeats[i] = repeat{i + 1, seconds, peaks[i], m.Machine}
	}
	if s.Repeats {
		return table.FromRows(repeats)
	}
	return table.FromRows([]job{{
		stats.Quantile(m.Seconds, 0.5), slices.Min(m.Seconds), slices.Max(m.Seconds),
		stats.Quantile(peaks, 0.5), len(repeats), m.Machine,
	}})
}
