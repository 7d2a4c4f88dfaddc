package gather

import (
	"slices"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/pipeline"
)

// Select holds the settings that prepare rows for a table, a plot or a claim.
type Select struct {
	Derive []formula.Formula `toml:"derive" doc:"New columns, each written NAME = FORMULA, made in order: \"ratio = rmse / mean(rmse, method == 'copy')\"."`
	Filter formula.Formula   `toml:"filter" doc:"Keeps the rows in which this is true, after derive: \"split == 'test' and horizon <= 4\"."`
	Within []formula.Formula `toml:"within" doc:"Columns that split the rows for mean, rank, pareto and the like in derive and filter, and for best. By default those cover all rows."`
}

// Apply derives columns, then filters rows.
func (s Select) Apply(t *table.Table) (*table.Table, error) {
	within, err := Columns(t, "within", s.Within...)
	if err != nil {
		return nil, err
	}
	groups := query.Partition(query.Rows(t), within...)
	for _, f := range s.Derive {
		if t, err = query.Derive(t, f, groups); err != nil {
			return nil, Blame("derive", err)
		}
	}
	if s.Filter.IsSet() {
		if t, err = query.Filter(t, s.Filter, groups); err != nil {
			return nil, Blame("filter", err)
		}
		t.Simulated = AnySimulated(t, query.Rows(t))
	}
	return t, nil
}

// Columns evaluates the formulas of the setting key, leaving out unset ones.
func Columns(t *table.Table, key string, formulas ...formula.Formula) ([]table.Column, error) {
	set := slices.DeleteFunc(slices.Clone(formulas), func(f formula.Formula) bool { return !f.IsSet() })
	columns, err := query.Evaluate(t, set...)
	return columns, Blame(key, err)
}

// Numbers is Columns for one formula that must give numbers.
func Numbers(t *table.Table, key string, f formula.Formula) (table.Column, error) {
	columns, err := query.Evaluate(t, f)
	if err != nil {
		return table.Column{}, Blame(key, err)
	}
	return columns[0], Blame(key, query.Numeric(columns[0]))
}

// Blame attributes an error, if there is one, to a setting.
func Blame(key string, err error) error {
	if err == nil {
		return nil
	}
	return pipeline.Invalid(key, "%v", err)
}
