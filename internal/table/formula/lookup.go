package formula

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/table"
)

// Lookup returns the column that a name stands for. A sweep's axis, such as
// model.delta, also answers to delta. Axes of that name from several stages
// answer together, if no row has different values for them.
func Lookup(t *table.Table, name string) (table.Column, error) {
	if i := t.Index(name); i >= 0 {
		return t.Columns[i], nil
	}
	merged := table.Column{Name: name}
	var sources []string
	for _, c := range t.Columns {
		if !strings.HasSuffix(c.Name, "."+name) {
			continue
		}
		sources = append(sources, c.Name)
		if len(sources) == 1 {
			merged.Values = slices.Clone(c.Values)
		}
		for i, v := range c.Values {
			merged.Values[i] = cmp.Or(merged.Values[i], v)
			if !v.IsNull() && Compare(v, merged.Values[i]) != 0 {
				return merged, fmt.Errorf("%q could be any of %s: write one in full", name, naming.List(sources))
			}
		}
	}
	if len(sources) > 0 {
		return merged, nil
	}
	known := t.Names()
	for _, c := range t.Columns {
		if _, short, ok := strings.Cut(c.Name, "."); ok && !slices.Contains(known, short) {
			known = append(known, short)
		}
	}
	return merged, fmt.Errorf("no column is named %q; %s", name, naming.Hint(name, known))
}

// Compare orders cells: numbers, then text in natural order, then empty cells.
func Compare(a, b table.Value) int {
	rank := [...]int{table.KindText: 1, table.KindNull: 2}
	switch {
	case rank[a.Kind()] != rank[b.Kind()]:
		return cmp.Compare(rank[a.Kind()], rank[b.Kind()])
	case a.Kind() == table.KindText:
		return cmp.Or(naming.CompareNatural(a.String(), b.String()), cmp.Compare(a.String(), b.String()))
	case a.Kind() == table.KindInt && b.Kind() == table.KindInt:
		return cmp.Compare(a.Int(), b.Int())
	}
	return cmp.Compare(a.Float(), b.Float())
}
