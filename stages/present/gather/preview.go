package gather

import (
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/pipeline"
)

// Outline returns a table without rows that has every column which gathering the
// inputs can give, or nil if only a run can tell. Settings can be tried on it.
func Outline(inputs []pipeline.Heading) *table.Table {
	tables := []*table.Table{Empty(simulatedColumn, query.Missing)}
	for _, in := range inputs {
		if in.Columns == nil {
			return nil
		}
		axes := lists.Map(in.Axes, func(name string) pipeline.Value { return pipeline.Value{Name: name} })
		tables = append(tables, withAxes(Empty(in.Columns...), axes))
	}
	return query.Stack(tables...)
}

// Empty returns a table without rows.
func Empty(names ...string) *table.Table {
	return table.New(lists.Map(names, func(name string) table.Column { return table.Column{Name: name} })...)
}

// Preview tries the settings on an outline, and returns the columns that they
// make of it, or nil if only a run can tell.
func (s Shape) Preview(outline *table.Table) ([]string, error) {
	if outline == nil {
		return nil, nil
	}
	pivots := len(s.Pivot) > 0
	if pivots { // The rows will name the columns.
		s.Sort, s.Columns = nil, nil
	}
	shaped, err := s.Apply(outline)
	if err != nil || pivots {
		return nil, err
	}
	return shaped.Names(), nil
}
