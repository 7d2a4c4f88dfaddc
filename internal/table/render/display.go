package render

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
)

// Display is a table as people read it: rounded, and with each confidence
// interval beside its mean.
type Display []DisplayColumn

// DisplayColumn is a column of a Display.
type DisplayColumn struct {
	Group, Heading Cell // the group is a header that it shares with its neighbours
	Numeric        bool
	Cells          []Cell
}

// Cell is a value or a heading, as it is printed.
type Cell struct {
	Text  string
	LaTeX string `json:",omitempty"` // the user's own, which replaces Text there
	Bold  bool   `json:",omitempty"`
}

// IntervalSuffix ends the name of a column of half-widths: rmse_ci goes with rmse.
const IntervalSuffix = "_ci"

// Empty stands for a null among numbers.
const Empty = "–"

// Show rounds the numbers of t to about that many significant digits, and leaves
// out columns that are empty.
func Show(t *table.Table, digits int) Display {
	var d Display
	for _, c := range t.Columns {
		if mean, ok := strings.CutSuffix(c.Name, IntervalSuffix); ok && t.Index(mean) >= 0 {
			continue
		}
		kind := c.Kind()
		if kind == table.KindNull && t.Len() > 0 {
			continue
		}
		shown := DisplayColumn{Heading: Cell{Text: c.Name}, Numeric: kind == table.KindFloat || kind == table.KindInt}
		format := formatter(c, digits)
		interval := t.Index(c.Name + IntervalSuffix)
		for row, v := range c.Values {
			cell := format(v)
			if interval >= 0 && !v.IsNull() && !t.Columns[interval].Values[row].IsNull() {
				cell += " ± " + format(t.Columns[interval].Values[row])
			}
			if v.IsNull() && shown.Numeric {
				cell = Empty
			}
			shown.Cells = append(shown.Cells, Cell{Text: cell})
		}
		d = append(d, shown)
	}
	return d
}

// Len returns the number of rows.
func (d Display) Len() int {
	if len(d) == 0 {
		return 0
	}
	return len(d[0].Cells)
}

// Fractions reports whether a column is best written as 1/3, 1/5 and so on: all
// its values are such, and some have no exact decimal.
func Fractions(c table.Column) bool {
	some := false
	for _, v := range c.Values {
		n, recurs := formula.UnitFraction(v.Float())
		if n == 0 && !v.IsNull() {
			return false
		}
		some = some || recurs
	}
	return some
}

// Numbers share their decimal places only within these limits, beyond which they
// would show more zeros or digits than can be read at a glance.
const leastAligned, mostAligned, widestRatio = 1e-4, 1e9, 1e4

// formatter gives the numbers of a column the same decimal places, so that they
// line up, unless they differ too much in size for that.
func formatter(c table.Column, digits int) func(table.Value) string {
	var sizes []float64
	for _, v := range c.Values {
		if size := math.Abs(v.Float()); v.IsNumber() && size > 0 && !math.IsInf(size, 0) {
			sizes = append(sizes, size)
		}
	}
	fractions, whole := Fractions(c), c.Kind() == table.KindInt
	places, aligned := 0, true
	if len(sizes) > 0 {
		smallest, largest := slices.Min(sizes), slices.Max(sizes)
		aligned = smallest >= leastAligned && largest < mostAligned && largest/smallest < widestRatio
		// Numbers down to a tenth of the largest get all their digits, and the smallest gets two.
		placesFor := func(x float64, digits int) int { return digits - 1 - int(math.Floor(math.Log10(x))) }
		places = max(0, placesFor(max(smallest, largest/10), digits), placesFor(smallest, 2))
		// Settings such as 0.25 need no trailing zeros.
		for places > 0 && !slices.ContainsFunc(sizes, func(x float64) bool { return !exactIn(x, places-1) }) {
			places--
		}
	}
	return func(v table.Value) string {
		x := v.Float()
		switch {
		case !v.IsNumber() || whole && v.Kind() == table.KindInt:
			return v.String()
		case fractions:
			return fmt.Sprintf("1/%.0f", 1/x)
		case !aligned && math.Abs(x) >= math.Pow10(digits) && math.Abs(x) < mostAligned:
			return strconv.FormatFloat(x, 'f', 0, 64)
		case !aligned:
			return strconv.FormatFloat(x, 'g', digits, 64)
		}
		return strconv.FormatFloat(x, 'f', places, 64)
	}
}

func exactIn(x float64, places int) bool {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'f', places, 64), 64)
	return rounded == x
}
