package plot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/internal/table/render"
)

// levels are the distinct values of some columns, in the order of drawing.
type levels struct {
	labels []string // as printed
	raw    []string // as the table has them
	of     []int    // the level of each row
}

// levelsOf names numbers with their columns, as in "δ = 0.25", if explain is set.
func (d *data) levelsOf(explain bool, keys ...table.Column) levels {
	groups := query.Partition(d.rows(), keys...)
	slices.SortStableFunc(groups, d.ordering(keys))
	fractions := make([]bool, len(keys))
	for i, key := range keys {
		fractions[i] = render.Fractions(key)
	}
	l := levels{of: make([]int, len(d.x.Values))}
	for level, rows := range groups {
		var raw, printed []string
		for i, key := range keys {
			v := key.Values[rows[0]]
			if v.IsNull() {
				continue
			}
			text := formula.Label(v)
			raw = append(raw, text)
			switch renamed := d.Name(text); {
			case renamed != text || v.Kind() == table.KindText:
				printed = append(printed, renamed)
				continue
			case fractions[i]:
				text = fmt.Sprintf("1/%.0f", 1/v.Float())
			case v.Kind() == table.KindFloat:
				text = chart.Number(v.Float(), 6)
			}
			if explain {
				text = equation(d.Name(key.Name), text)
			}
			printed = append(printed, text)
		}
		l.raw = append(l.raw, strings.Join(raw, ", "))
		l.labels = append(l.labels, strings.Join(printed, ", "))
		for _, row := range rows {
			l.of[row] = level
		}
	}
	return l
}

// equation moves a unit from the name to the value: "spacing (px)" and "2" give
// "spacing = 2 px".
func equation(name, value string) string {
	if open := strings.LastIndex(name, " ("); open > 0 && strings.HasSuffix(name, ")") {
		return name[:open] + " = " + value + " " + name[open+2:len(name)-1]
	}
	return name + " = " + value
}

// ordering compares groups key by key: first by the order setting, then numbers
// by size and text by first appearance, with baselines last.
func (d *data) ordering(keys []table.Column) func(a, b []int) int {
	places := make([]map[table.Value]int, len(keys))
	for i, key := range keys {
		places[i] = map[table.Value]int{}
		for row, v := range slices.Backward(key.Values) {
			if v.Kind() != table.KindText {
				row = 0
			} else if text := v.String(); text == "copy" || text == "mean" {
				row += len(key.Values)
			}
			places[i][v] = row
		}
		for v := range places[i] {
			if at := slices.Index(d.Order, formula.Label(v)); at >= 0 {
				places[i][v] = at - len(d.Order)
			}
		}
	}
	return func(a, b []int) int {
		for i, key := range keys {
			v, w := key.Values[a[0]], key.Values[b[0]]
			if order := cmp.Or(cmp.Compare(places[i][v], places[i][w]), formula.Compare(v, w)); order != 0 {
				return order
			}
		}
		return 0
	}
}

// split returns, for each level, those of rows that have it.
func (l levels) split(rows []int) [][]int {
	parts := make([][]int, len(l.labels))
	for _, row := range rows {
		parts[l.of[row]] = append(parts[l.of[row]], row)
	}
	return parts
}

// looks keeps a method's colour whatever it is renamed to.
func (l levels) looks() []chart.Look {
	names := slices.Clone(l.labels)
	for i, raw := range l.raw {
		if chart.IsMethod(raw) {
			names[i] = raw
		}
	}
	return chart.Looks(names...)
}
