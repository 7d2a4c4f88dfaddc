package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/internal/table/render"
)

// Partition splits rows by their values of keys, in order of first appearance.
func Partition(rows []int, keys ...table.Column) [][]int {
	var groups [][]int
	index := map[string]int{}
	for _, row := range rows {
		id := identity(keys, row)
		g, ok := index[id]
		if !ok {
			g = len(groups)
			index[id] = g
			groups = append(groups, nil)
		}
		groups[g] = append(groups[g], row)
	}
	return groups
}

// identity is equal for two rows only if their keys are.
func identity(keys []table.Column, row int) string {
	var id []byte
	for _, key := range keys {
		if v := key.Values[row]; !v.IsNull() {
			id = strconv.AppendQuote(id, v.String())
		}
		id = append(id, ',')
	}
	return string(id)
}

// Groups is a table split by keys.
type Groups struct {
	Rows    [][]int
	source  *table.Table
	keys    []table.Column
	missing [][]string // the reasons that bear on each group
}

// Group splits t by keys. A missing point knows only its axes, so it marks every
// group that agrees with those, and is a group of its own only if there is none.
func Group(t *table.Table, keys ...table.Column) Groups {
	var whole, partial []int
	for row := range t.Len() {
		isEmpty := func(key table.Column) bool { return key.Values[row].IsNull() }
		if Reason(t, row) != "" && slices.ContainsFunc(keys, isEmpty) {
			partial = append(partial, row)
		} else {
			whole = append(whole, row)
		}
	}
	g := Groups{Rows: Partition(whole, keys...), source: t, keys: keys}
	for _, rows := range g.Rows {
		g.missing = append(g.missing, reasons(t, rows))
	}
	known := g.Rows
	for _, points := range Partition(partial, keys...) {
		placed := false
		for i, rows := range known {
			disagrees := func(key table.Column) bool {
				v := key.Values[points[0]]
				return !v.IsNull() && formula.Compare(v, key.Values[rows[0]]) != 0
			}
			if !slices.ContainsFunc(keys, disagrees) {
				g.missing[i], placed = append(g.missing[i], reasons(t, points)...), true
			}
		}
		if !placed {
			g.Rows, g.missing = append(g.Rows, points), append(g.missing, reasons(t, points))
		}
	}
	return g
}

// Mark adds a reason why group i is incomplete, unless it is "".
func (g Groups) Mark(i int, reason string) {
	if reason != "" {
		g.missing[i] = append(g.missing[i], reason)
	}
}

// Table returns a row per group: its keys, the given columns, and what it misses.
func (g Groups) Table(columns ...table.Column) *table.Table {
	firsts := make([]int, len(g.Rows))
	missing := table.Repeat(Missing, table.Value{}, len(g.Rows))
	for i, rows := range g.Rows {
		firsts[i] = rows[0]
		if reasons := slices.Compact(slices.Sorted(slices.Values(g.missing[i]))); len(reasons) == 1 {
			missing.Values[i] = table.Text(reasons[0])
		} else if len(reasons) > 1 {
			missing.Values[i] = table.Text(fmt.Sprintf("%s (and %d other reasons)", reasons[0], len(reasons)-1))
		}
	}
	out := Take(Like(g.source, g.keys...), firsts)
	for _, c := range columns {
		out.Set(c)
	}
	if missing.Kind() != table.KindNull {
		out.Set(missing)
	}
	return out
}

// Summarise evaluates f once for each group.
func (g Groups) Summarise(f formula.Formula) (c table.Column, err error) {
	scope := formula.Over(g.source)
	if _, err := scope.Value(f, nil); err != nil { // Names are checked even without groups.
		return c, err
	}
	c = table.Repeat(f.Name, table.Value{}, len(g.Rows))
	for i, rows := range g.Rows {
		if c.Values[i], err = scope.Value(f, rows); err != nil {
			return c, err
		}
	}
	return c, nil
}

// Numeric refuses a column that holds text.
func Numeric(c table.Column) error {
	if i := slices.IndexFunc(c.Values, func(v table.Value) bool { return v.Kind() == table.KindText }); i >= 0 {
		return fmt.Errorf("%q holds text, such as %q, where numbers are needed", c.Name, c.Values[i])
	}
	return nil
}

// Pivot gives each value of across its own copy of the value columns. The other
// columns name the rows.
func Pivot(t *table.Table, names, across, values []table.Column) (*table.Table, error) {
	g := Group(t, names...)
	groupOf := make([]int, t.Len())
	var filled []int
	for i, rows := range g.Rows {
		for _, row := range rows {
			groupOf[row] = i
			if slices.ContainsFunc(values, func(c table.Column) bool { return !c.Values[row].IsNull() }) {
				filled = append(filled, row)
			}
		}
	}
	slices.Sort(filled)
	// Across methods, rmse and rmse_ci become just pddl and pddl_ci.
	oneQuantity := len(values) == 1 || len(values) == 2 && values[1].Name == values[0].Name+render.IntervalSuffix
	var columns []table.Column
	for _, rows := range Partition(filled, across...) {
		heading := Describe(across, rows[0])
		for _, value := range values {
			c := table.Repeat(heading+" "+value.Name, table.Value{}, len(g.Rows))
			if oneQuantity {
				c.Name = heading + strings.TrimPrefix(value.Name, values[0].Name)
			}
			if table.New(slices.Concat(names, columns)...).Index(c.Name) >= 0 {
				return nil, fmt.Errorf("two columns would be named %q", c.Name)
			}
			for _, row := range rows {
				if !c.Values[groupOf[row]].IsNull() {
					return nil, fmt.Errorf("several rows fall in the cell of %q and %q: group or filter them first",
						Describe(names, row), heading)
				}
				c.Values[groupOf[row]] = value.Values[row]
			}
			columns = append(columns, c)
		}
	}
	return g.Table(columns...), nil
}

// Describe names a row by its keys, as in "rddl, delta = 0.25".
func Describe(keys []table.Column, row int) string {
	var parts []string
	for _, key := range keys {
		if v := key.Values[row]; v.Kind() == table.KindText {
			parts = append(parts, v.String())
		} else if !v.IsNull() {
			parts = append(parts, key.Name+" = "+formula.Label(v))
		}
	}
	return strings.Join(parts, ", ")
}
