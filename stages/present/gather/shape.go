package gather

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/internal/table/render"
	"example.com/diffeolab/pipeline"
)

// Shape holds the settings that make a finished table. They apply in this order.
type Shape struct {
	Select
	Group     []formula.Formula `toml:"group" doc:"Columns to keep one row for each combination of, with what average, summarise or best make of its rows."`
	Average   []formula.Formula `toml:"average" doc:"Columns to average in each group. Each gets a NAME_ci, half the width of its 95% confidence interval, and n counts what was averaged."`
	Over      []formula.Formula `toml:"over" doc:"Columns whose values are the independent repeats for average and best. By default those are the seeds or, without several, the rows."`
	Pool      []formula.Formula `toml:"pool" doc:"Settings or labels whose values are averaged within each repeat. A mean that would mix any others is refused."`
	Summarise []formula.Formula `toml:"summarise" doc:"Summaries of each group, written NAME = FORMULA: \"slope = exponent(seconds, width)\"."`
	Best      formula.Formula   `toml:"best" doc:"A score by which to rank the groups on rows whose split is validation. The table gives the best with their scores on the test split."`
	Highest   bool              `toml:"highest" doc:"The best score is the highest, not the lowest."`
	Top       int               `toml:"top" doc:"How many of the best groups to list, for each value of within."`
	Pivot     []formula.Formula `toml:"pivot" doc:"Columns of group whose values become columns of their own."`
	Sort      []formula.Formula `toml:"sort" doc:"Columns to sort by; -NAME puts large numbers first. By default rows are in the experiment's order."`
	Limit     int               `toml:"limit" doc:"Keeps only so many rows, if not 0."`
	Columns   []formula.Formula `toml:"columns" doc:"The columns to show, each a name or HEADING = FORMULA. By default, all."`

	Title   string `toml:"title" doc:"Heading in the report."`
	Caption string `toml:"caption" doc:"Text under the table in the report."`
	render.Style
}

// DefaultShape leaves a table as it is.
var DefaultShape = Shape{Top: 1, Style: render.Style{Digits: 3}}

func (s Shape) summarises() bool { return len(s.Average)+len(s.Summarise) > 0 }

// Check refuses settings that contradict one another.
func (s Shape) Check() error {
	return cmp.Or(
		pipeline.InvalidIf(s.Digits < 1 || s.Digits > 15, "digits", "must be from 1 to 15, not %d", s.Digits), // a float64 holds no more
		pipeline.InvalidIf(s.Limit < 0, "limit", "must not be negative"),
		pipeline.InvalidIf(s.Top < 1, "top", "must be at least 1"),
		pipeline.InvalidIf(s.Best.IsSet() && len(s.Group) == 0,
			"best", "needs group, the columns that tell the candidates apart"),
		pipeline.InvalidIf(s.Best.IsSet() && (s.summarises() || len(s.Pivot) > 0),
			"best", "makes its own columns, and cannot go with average, summarise or pivot"),
		pipeline.InvalidIf(len(s.Pivot) > 0 && !s.summarises(), "pivot", "needs average or summarise, to fill its cells"),
		pipeline.InvalidIf(len(s.Over) > 0 && len(s.Average) == 0 && !s.Best.IsSet(),
			"over", "has no effect without average or best"),
		pipeline.InvalidIf(len(s.Pool) > 0 && len(s.Average) == 0 && !s.Best.IsSet(),
			"pool", "has no effect without average or best"),
		pipeline.InvalidIf(s.Highest && !s.Best.IsSet(), "highest", "has no effect without best"),
		pipeline.InvalidIf(s.Top > 1 && !s.Best.IsSet(), "top", "has no effect without best; use sort and limit"),
	)
}

// Apply returns the finished table.
func (s Shape) Apply(t *table.Table) (*table.Table, error) {
	t, err := s.Select.Apply(t)
	switch {
	case err != nil:
	case s.Best.IsSet():
		t, err = s.best(t)
	case len(s.Group) > 0 || s.summarises():
		t, err = s.summarise(t)
	}
	if err != nil {
		return nil, err
	}
	keys, err := Columns(t, "sort", s.Sort...)
	if err != nil {
		return nil, err
	}
	t = query.Sort(t, keys...)
	if s.Limit > 0 { // Missing points stay: any of them might have come first.
		dropped := func(row int) bool { return row >= s.Limit && query.Reason(t, row) == "" }
		t = query.Take(t, slices.DeleteFunc(query.Rows(t), dropped))
		t.Simulated = AnySimulated(t, query.Rows(t))
	}
	if t, err = s.choose(t); err != nil {
		return nil, err
	}
	return missingLast(t), nil
}

func (s Shape) summarise(t *table.Table) (*table.Table, error) {
	keys, err := Columns(t, "group", s.Group...)
	if err != nil {
		return nil, err
	}
	across, err := Columns(t, "pivot", s.Pivot...)
	if err != nil {
		return nil, err
	}
	pivoted := func(c table.Column) bool { return table.New(across...).Index(c.Name) >= 0 }
	keys = append(slices.DeleteFunc(keys, pivoted), across...)
	repeats, err := NewRepeats(t, s.Over, s.Pool)
	if err != nil {
		return nil, err
	}

	groups := query.Group(t, keys...)
	var values, counts []table.Column
	for _, f := range s.Average {
		c, err := Numbers(t, "average", f)
		if err != nil {
			return nil, err
		}
		mean, interval, n, err := repeats.average(c, groups, groups.Rows)
		if err != nil {
			return nil, Blame("average", err)
		}
		values, counts = append(values, mean, interval), append(counts, n)
	}
	if len(counts) > 0 && len(across) == 0 {
		values = append(values, counts[0])
	}
	for _, f := range s.Summarise {
		c, err := groups.Summarise(f)
		if err != nil {
			return nil, Blame("summarise", err)
		}
		values = append(values, c)
	}
	t = groups.Table(values...)
	if len(across) == 0 {
		return t, nil
	}
	t, err = query.Pivot(t, t.Columns[:len(keys)-len(across)], t.Columns[len(keys)-len(across):len(keys)], values)
	return t, Blame("pivot", err)
}

// average returns the mean of c in each set of rows, with its interval and the
// number of repeats. There is a set for each group, which is marked if its mean is incomplete.
func (r Repeats) average(c table.Column, groups query.Groups, sets [][]int) (mean, interval, n table.Column, err error) {
	mean.Name, interval.Name, n.Name = c.Name, c.Name+render.IntervalSuffix, "n"
	for i, rows := range sets {
		values, err := r.Of(c, rows)
		if err != nil {
			return mean, interval, n, err
		}
		groups.Mark(i, r.Lacks(c, rows))
		mean.Values = append(mean.Values, table.Float(stat.Mean(values, nil)))
		interval.Values = append(interval.Values, table.Float(formula.HalfInterval(values)))
		n.Values = append(n.Values, table.Int(len(values)))
	}
	return mean, interval, n, nil
}

// choose picks the columns. An interval follows its mean, and the mark of missing
// points cannot be left out.
func (s Shape) choose(t *table.Table) (*table.Table, error) {
	if len(s.Columns) == 0 {
		return t, nil
	}
	columns, err := Columns(t, "columns", s.Columns...)
	if err != nil {
		return nil, err
	}
	out := query.Like(t)
	for i, c := range columns {
		if table.New(columns...).Index(c.Name) != i {
			return nil, pipeline.Invalid("columns", "two are named %q", c.Name)
		}
		out.Set(c)
		if j := t.Index(s.Columns[i].Expression() + render.IntervalSuffix); j >= 0 {
			out.Set(table.Column{Name: c.Name + render.IntervalSuffix, Values: t.Columns[j].Values})
		}
	}
	if i := t.Index(query.Missing); i >= 0 {
		out.Set(t.Columns[i])
	}
	return out, nil
}
