package plot

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/present/gather"
)

// quantity is the column that tells several y apart.
const quantity = "quantity"

// data holds a plot's columns, which have a row for each thing drawn. An
// optional one has no values if it is unset.
type data struct {
	Settings
	x, y, colour, label, low, high table.Column
	series, facet, facetRow        []table.Column
	simulated                      bool
	fewest, most                   int    // repeats that a row averages
	repeat                         string // what one of them is, such as a seed
	warnings                       []string
}

func (s Settings) isLog(scale string) bool { return slices.Contains(s.Log, scale) }

func names(formulas []formula.Formula, name string) bool {
	return slices.ContainsFunc(formulas, func(f formula.Formula) bool { return f.Expression() == name })
}

func newData(all *table.Table, s Settings) (*data, error) {
	t, err := s.Apply(all)
	if err != nil {
		return nil, err
	}
	if t.Len() == 0 && all.Len() > 0 {
		return nil, pipeline.Invalid("filter", "no row passes %q", s.Filter)
	}
	d := &data{Settings: s}
	if n := query.CountMissing(t); n > 0 {
		d.warnings = append(d.warnings, fmt.Sprintf("Points are missing from %d of %d rows.", n, t.Len()))
	}
	t, repeats, err := d.evaluate(t)
	if err != nil {
		return nil, err
	}
	placed := lists.Where(d.rows(), func(row int) bool {
		return !d.x.Values[row].IsNull() && (d.Kind != heatmap || !d.y.Values[row].IsNull())
	})
	d.simulated = gather.AnySimulated(t, lists.Where(placed, func(row int) bool { return !d.value().Values[row].IsNull() }))
	if d.Kind == scatter || d.Kind == pareto {
		d.take(placed)
	} else if err := d.average(repeats, placed); err != nil {
		return nil, err
	}
	d.blankWhatLogsCannotShow()
	if d.value().Kind() == table.KindNull {
		return nil, fmt.Errorf("no row has both %s and %s to plot. %s", d.x.Name, d.value().Name, strings.Join(d.warnings, " "))
	}
	return d, nil
}

// preview refuses settings that name columns which the inputs will not have.
func preview(s Settings, inputs []pipeline.Heading) ([]string, error) {
	outline := gather.Outline(inputs)
	if outline == nil {
		return nil, nil
	}
	t, err := s.Apply(outline)
	if err == nil {
		_, _, err = (&data{Settings: s}).evaluate(t)
	}
	return nil, err
}

// evaluate fills in the columns, and returns the table whose rows they have.
func (d *data) evaluate(t *table.Table) (_ *table.Table, repeats gather.Repeats, err error) {
	y, series := d.Y[0], d.Series
	if len(d.Y) > 1 {
		y = formula.Parse("value")
		t, err = query.Lengthen(t, d.Y, quantity, y.Name)
		if err != nil {
			return nil, repeats, gather.Blame("y", err)
		}
		if !names(slices.Concat(series, d.Facet, d.FacetRow, []formula.Formula{d.X}), quantity) {
			series = append(slices.Clone(series), formula.Parse(quantity))
		}
	}
	several := func(key string, formulas ...formula.Formula) (columns []table.Column) {
		if err == nil {
			columns, err = gather.Columns(t, key, formulas...)
		}
		return columns
	}
	one := func(key string, f formula.Formula, numeric bool) (c table.Column) {
		if columns := several(key, f); len(columns) > 0 {
			c = columns[0]
			if numeric {
				err = gather.Blame(key, query.Numeric(c))
			}
		}
		return c
	}
	d.x, d.y = one("x", d.X, d.Kind == pareto || d.Fit || d.Diagonal || d.isLog("x")), one("y", y, d.Kind != heatmap)
	d.colour, d.label = one("colour", d.Colour, true), one("label", d.Label, false)
	d.low, d.high = one("low", d.Low, true), one("high", d.High, true)
	d.series = several("series", series...)
	d.facet, d.facetRow = several("facet", d.Facet...), several("facet_row", d.FacetRow...)
	if err == nil {
		repeats, err = gather.NewRepeats(t, d.Over, d.Pool)
	}
	return t, repeats, err
}

// quantityOf returns the quantity that a panel's rows show, if panels differ in it.
func (d *data) quantityOf(rows ...int) string {
	facets := table.New(slices.Concat(d.facet, d.facetRow)...)
	if i := facets.Index(quantity); i >= 0 && len(d.Y) > 1 && len(rows) > 0 {
		return facets.Columns[i].Values[rows[0]].String()
	}
	return ""
}

func (d *data) isPlain(rows ...int) bool { return slices.Contains(d.Plain, d.quantityOf(rows...)) }

// value is the column of numbers that the plot is about.
func (d *data) value() *table.Column {
	if d.Kind == heatmap {
		return &d.colour
	}
	return &d.y
}

func (d *data) rows() []int { return query.Rows(table.New(d.x)) }

func (d *data) columns() []*table.Column {
	var all []*table.Column
	for _, keys := range [][]table.Column{d.facetRow, d.facet, d.series} {
		for i := range keys {
			all = append(all, &keys[i])
		}
	}
	all = append(all, &d.x, &d.y, &d.low, &d.high, &d.colour, &d.label)
	return slices.DeleteFunc(all, func(c *table.Column) bool { return c.Values == nil })
}

func (d *data) take(rows []int) {
	for _, c := range d.columns() {
		*c = query.Take(table.New(*c), rows).Columns[0]
	}
}

func (d *data) keep(wanted func(row int) bool) {
	d.take(slices.DeleteFunc(d.rows(), func(row int) bool { return !wanted(row) }))
}

// average leaves one row for each spot, with the mean and spread of those of rows there.
func (d *data) average(repeats gather.Repeats, rows []int) error {
	keys := slices.Concat(d.facetRow, d.facet, d.series, []table.Column{d.x})
	if d.Kind == heatmap {
		keys = append(keys, d.y)
	}
	var firsts []int
	var means, lows, highs []float64
	incomplete := 0
	for _, rows := range query.Partition(rows, keys...) {
		values, err := repeats.Of(*d.value(), rows)
		if err != nil {
			return err
		}
		mean := stat.Mean(values, nil)
		low, high := d.spread(mean, values)
		if d.Low.IsSet() {
			below, errLow := repeats.Of(d.low, rows)
			above, errHigh := repeats.Of(d.high, rows)
			if err := cmp.Or(errLow, errHigh); err != nil {
				return err
			}
			low, high = stat.Mean(below, nil), stat.Mean(above, nil)
		}
		firsts = append(firsts, rows[0])
		means = append(means, mean)
		lows = append(lows, low)
		highs = append(highs, high)
		if n := len(values); n > 0 {
			d.fewest, d.most = min(cmp.Or(d.fewest, n), n), max(d.most, n)
		}
		if repeats.Lacks(*d.value(), rows) != "" {
			incomplete++
		}
	}
	if incomplete > 0 {
		d.warnings = append(d.warnings, fmt.Sprintf("Values are missing from %d of %d means.", incomplete, len(means)))
	}
	d.repeat = "row"
	if len(repeats.Over) > 0 {
		name := repeats.Over[0].Name
		d.repeat = name[strings.LastIndex(name, ".")+1:]
	}
	d.take(firsts)
	*d.value() = table.Floats(d.value().Name, means)
	if d.Low.IsSet() || d.most > 1 && d.Band != "none" && d.Kind != heatmap {
		d.low, d.high = table.Floats("low", lows), table.Floats("high", highs)
	}
	return nil
}

func (d *data) spread(mean float64, repeats []float64) (low, high float64) {
	if len(repeats) < 2 {
		return math.NaN(), math.NaN()
	}
	half := formula.HalfInterval(repeats)
	switch d.Band {
	case "range":
		return slices.Min(repeats), slices.Max(repeats)
	case "percentiles":
		return stats.Quantile(repeats, 0.1), stats.Quantile(repeats, 0.9)
	case "sd":
		half = stat.StdDev(repeats, nil)
	}
	return mean - half, mean + half
}

func (d *data) blankWhatLogsCannotShow() {
	blanked := 0
	for scale, c := range map[string]*table.Column{"x": &d.x, "y": &d.y, "colour": &d.colour} {
		numeric := d.Kind != heatmap || scale == "colour"
		for row, v := range c.Values {
			if d.isLog(scale) && v.Float() <= 0 && numeric && (scale != "y" || !d.isPlain(row)) {
				c.Values[row] = table.Value{}
				blanked++
			}
		}
	}
	if blanked > 0 {
		d.warnings = append(d.warnings, fmt.Sprintf("Left out, being zero or negative on a log scale: %d of %d points.", blanked, len(d.x.Values)))
		d.keep(func(row int) bool { return !d.x.Values[row].IsNull() })
	}
}

// table returns the numbers that are drawn.
func (d *data) table() *table.Table {
	t := &table.Table{Simulated: d.simulated}
	for _, c := range d.columns() {
		t.Set(*c)
	}
	return t
}
