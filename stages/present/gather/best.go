package gather

import (
	"cmp"
	"math"
	"slices"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/pipeline"
)

// best ranks groups by their validation scores alone, and reports their test
// scores, which the choice therefore does not bias.
func (s Shape) best(t *table.Table) (*table.Table, error) {
	keys, err := Columns(t, "group", slices.Concat(s.Within, s.Group)...)
	if err != nil {
		return nil, err
	}
	repeats, err := NewRepeats(t, s.Over, s.Pool)
	if err != nil {
		return nil, err
	}
	score, err := Numbers(t, "best", s.Best)
	if err != nil {
		return nil, err
	}
	split, err := formula.Lookup(t, "split")
	if err != nil {
		return nil, Blame("best", err)
	}
	groups := query.Group(t, keys...)
	var scores []table.Column
	for _, name := range []string{"validation", "test"} {
		if t.Len() > 0 && !slices.Contains(split.Values, table.Text(name)) {
			return nil, pipeline.Invalid("best", "no row's split is %s: "+
				"give the log both a validation and a holdout share, and filter neither out", name)
		}
		inOtherSplit := func(row int) bool { return split.Values[row] != table.Text(name) }
		rows := make([][]int, len(groups.Rows))
		for i, all := range groups.Rows {
			rows[i] = slices.DeleteFunc(slices.Clone(all), inOtherSplit)
		}
		ofSplit := table.Column{Name: name + "_" + score.Name, Values: score.Values}
		mean, interval, _, err := repeats.average(ofSplit, groups, rows)
		if err != nil {
			return nil, Blame("best", err)
		}
		scores = append(scores, mean, interval)
	}

	rank := table.Repeat("rank", table.Value{}, len(groups.Rows))
	t = groups.Table(append([]table.Column{rank}, scores...)...)
	validation := scores[0].Floats()
	var listed []int
	for _, rows := range query.Partition(query.Rows(t), t.Columns[:len(s.Within)]...) {
		slices.SortStableFunc(rows, func(i, j int) int { return cmp.Compare(s.cost(validation[i]), s.cost(validation[j])) })
		for place, row := range rows {
			scored := !math.IsNaN(validation[row])
			if scored {
				rank.Values[row] = table.Int(place + 1)
			}
			if scored && place < s.Top || query.Reason(t, row) != "" {
				listed = append(listed, row)
			}
		}
	}
	return query.Take(t, listed), nil
}

// cost is lowest for the best score, and highest for none.
func (s Shape) cost(score float64) float64 {
	switch {
	case math.IsNaN(score):
		return math.Inf(1)
	case s.Highest:
		return -score
	}
	return score
}
