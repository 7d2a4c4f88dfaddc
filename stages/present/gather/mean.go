package gather

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats/scalar"

	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/internal/table/query"
)

// Repeats tells which rows of a table a mean may cover. Rows that differ in a
// setting or a label measure different things, and are never averaged unasked.
type Repeats struct {
	// Over tells the independent repeats apart. Without any column, rows do.
	Over []table.Column

	source  *table.Table
	chosen  bool           // the user named Over
	pooled  []table.Column // the user allows a repeat to cover their values
	parts   []table.Column // the parts of one model, which a repeat covers too
	axes    []table.Column // the settings, except seeds, and the split
	labels  []table.Column // the other columns that say what a row measures
	origins []table.Column // rows that differ in these need not fill the same columns
}

// axisName matches STAGE.KEY, and not a heading such as "eq. 7" or "p0.9".
var axisName = regexp.MustCompile(`^[^ .]+\.[a-z][^ ]*$`)

// NewRepeats evaluates the settings over and pool. If over is unset, the repeats
// are the seeds, where there are several.
func NewRepeats(t *table.Table, over, pool []formula.Formula) (r Repeats, err error) {
	r = Repeats{source: t, chosen: len(over) > 0}
	if r.Over, err = Columns(t, "over", over...); err != nil {
		return r, err
	}
	if r.pooled, err = Columns(t, "pool", pool...); err != nil {
		return r, err
	}
	var seeds []table.Column
	for _, c := range t.Columns {
		isUnion := strings.TrimPrefix(c.Name, "inner_") == "stage"
		switch {
		case c.Name == query.Missing:
		case isSeed(c.Name):
			seeds = append(seeds, c)
		case c.Name == "command" || c.Name == "direction":
			r.parts = append(r.parts, c)
		case isUnion || c.Name == "split" || axisName.MatchString(c.Name):
			r.axes = append(r.axes, c)
		case c.Name == "horizon" || c.Kind() == table.KindText:
			r.labels = append(r.labels, c)
		}
		if isUnion || c.Name == "predictor" {
			r.origins = append(r.origins, c)
		}
	}
	if !r.chosen && len(query.Partition(query.Rows(t), seeds...)) > 1 {
		r.Over = seeds
	}
	return r, nil
}

// Of returns the value of c in each repeat among rows, leaving out empty cells.
func (r Repeats) Of(c table.Column, rows []int) ([]float64, error) {
	rows = lists.Where(rows, func(row int) bool { return !c.Values[row].IsNull() })
	one := oneThing{value: c, copied: map[string]bool{}}
	var kept []int
	for _, rows := range query.Partition(rows, slices.Concat(r.Over, r.pooled)...) {
		for _, part := range query.Partition(one.narrow(rows, r.axes), r.parts...) {
			kept = append(kept, one.narrow(part, r.labels)...)
		}
	}
	if !r.chosen { // Seeds that share no setting, as those of two stages, are no repeats either.
		axes := lists.Where(r.axes, func(axis table.Column) bool { return !one.copied[axis.Name] })
		for _, rows := range query.Partition(kept, r.pooled...) {
			one.narrow(rows, axes)
		}
	}
	if one.err != nil {
		return nil, one.err
	}
	slices.Sort(kept)
	repeats := query.Partition(kept, r.Over...)
	// Without Over, the rows are the repeats, unless each is another part of a single one.
	if len(r.Over) == 0 && len(query.Partition(kept, r.pooled...)) == 1 && len(query.Partition(kept, r.parts...)) < len(kept) {
		repeats = slices.Collect(slices.Chunk(kept, 1))
	}
	return lists.Map(repeats, func(rows []int) float64 { return meanOf(c, rows) }), nil
}

// Lacks says why the mean of c over rows is incomplete, or returns "". Points
// that failed have their own reasons.
func (r Repeats) Lacks(c table.Column, rows []int) string {
	absent, all := 0, 0
	for _, rows := range query.Partition(rows, r.origins...) {
		rows = lists.Where(rows, func(row int) bool { return query.Reason(r.source, row) == "" })
		empty := len(lists.Where(rows, func(row int) bool { return c.Values[row].IsNull() }))
		if empty < len(rows) {
			absent, all = absent+empty, all+len(rows)
		}
	}
	if absent == 0 {
		return ""
	}
	return fmt.Sprintf("%s is empty in %d of %d rows", c.Name, absent, all)
}

// oneThing checks that rows measure one thing, and remembers the first fault.
type oneThing struct {
	value  table.Column
	copied map[string]bool // columns that were found to tell only copies apart
	err    error
}

// narrow returns rows without copies, such as those of a baseline that is scored
// beside every model. Any other difference in one of the columns is a fault.
func (o *oneThing) narrow(rows []int, columns []table.Column) []int {
	const rounding = 1e-12
	for _, c := range columns {
		if len(rows) == 1 || o.err != nil {
			break
		}
		levels := query.Partition(rows, c)
		for _, other := range levels[1:] {
			if !scalar.EqualWithinRel(meanOf(o.value, levels[0]), meanOf(o.value, other), rounding) {
				o.err = fmt.Errorf("the mean of %s would mix rows whose %s is %q with rows where it is %q; "+
					"filter or keep them apart, or name %[2]s in over if they are repeats, or in pool to average them all the same",
					o.value.Name, c.Name, c.Values[levels[0][0]], c.Values[other[0]])
				break
			}
			o.copied[c.Name] = true
		}
		rows = levels[0]
	}
	return rows
}

func meanOf(c table.Column, rows []int) float64 {
	sum := 0.0
	for _, row := range rows {
		sum += c.Values[row].Float()
	}
	return sum / float64(len(rows))
}
