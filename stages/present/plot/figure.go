package plot

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/pipeline"
)

// Beyond these a figure cannot be read, and the wrong column was probably named.
const (
	mostSeries = 60
	mostPanels = 100
	mostCells  = 4_000_000
)

// More than these would crowd a panel one column wide.
const mostMarkers, mostSweptTicks = 20, 9

// drawing is what all of a plot's panels share.
type drawing struct {
	*data
	xAxis, yAxis chart.Axis
	xs, ys       []float64 // each row's place on the axes
	legend       levels
	looks        []chart.Look
	scale        chart.Scale
	markers      bool       // whether lines have few enough points to mark each
	recoloured   []string   // the names in the palette that were found
	slopes       [][]string // of each series, panel by panel
}

func (d *data) figure() (chart.Figure, error) {
	g := &drawing{data: d, legend: d.levelsOf(len(d.series) > 1, d.series...)}
	x := chart.Axis{Label: d.XLabel, Log: d.isLog("x"), Min: d.XMin, Max: d.XMax}
	y := chart.Axis{Label: d.YLabel, Log: d.isLog("y"), Min: d.YMin, Max: d.YMax}
	g.xAxis, g.xs = d.axis(d.x, d.Kind == bar || d.Kind == heatmap, x)
	g.yAxis, g.ys = d.axis(d.y, d.Kind == heatmap, y)
	if len(d.Y) > 1 {
		g.yAxis.Label = d.YLabel
	}
	columns, rows := d.levelsOf(true, d.facet...), d.levelsOf(true, d.facetRow...)
	switch panels := len(columns.labels) * len(rows.labels); {
	case len(g.legend.labels) > mostSeries:
		return chart.Figure{}, pipeline.Invalid("series", "makes %d series, and the most is %d", len(g.legend.labels), mostSeries)
	case panels > mostPanels:
		return chart.Figure{}, pipeline.Invalid("facet", "makes %d panels, and the most is %d", panels, mostPanels)
	case panels*len(g.xAxis.Categories)*len(g.yAxis.Categories) > mostCells:
		return chart.Figure{}, pipeline.Invalid("x", "and y have too many values for a heat map: round them, or draw a scatter")
	}
	g.looks, g.slopes = g.legend.looks(), make([][]string, len(g.legend.labels))
	g.markers = d.Kind != line || len(query.Partition(d.rows(), d.x)) <= mostMarkers
	f := chart.Figure{Note: d.note()}
	if len(d.series) == 1 && d.series[0].Kind() != table.KindText {
		f.LegendTitle = d.Name(d.series[0].Name)
		g.looks = chart.OrderedLooks(len(g.looks))
	}
	g.recolour(g.looks, g.legend)
	if d.Colour.IsSet() {
		g.scale = chart.NewScale(cmp.Or(d.ColourLabel, d.Name(d.colour.Name)), d.colour.Floats())
		g.scale.Log = d.isLog("colour")
		f.Keys = []chart.Key{g.scale}
		g.looks = chart.OrderedLooks(len(g.looks)) // for their markers, which all differ
	}
	f.Rows, f.RowLabels = g.panels(columns, rows)
	f.Legend = append(g.entries(), g.keys()...)
	g.warnOfUnusedColours()
	return f, nil
}

// axis completes an axis for a column, and returns each row's place on it.
func (d *data) axis(c table.Column, categorical bool, a chart.Axis) (chart.Axis, []float64) {
	a.Label = cmp.Or(a.Label, d.Name(c.Name))
	if categorical || c.Kind() == table.KindText {
		l := d.levelsOf(false, c)
		return chart.Axis{Label: a.Label, Categories: l.labels}, table.Ints("", l.of).Floats()
	}
	values := c.Floats()
	a.Whole = allWhole(values)
	// The few values of a swept setting are better ticks than round numbers.
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	if d.Kind == line && c.Name == d.x.Name && len(distinct) <= mostSweptTicks {
		a.Ticks = distinct
	}
	return a, values
}

func allWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v-math.Round(v)) > 0 })
}

// onlyQuantity reports whether a facet is by nothing but the quantity, whose name
// then labels the y axis instead.
func (d *data) onlyQuantity(facet []formula.Formula) bool {
	return len(d.Y) > 1 && len(facet) == 1 && names(facet, quantity) && d.YLabel == ""
}

func (g *drawing) panels(columns, rows levels) (grid [][]chart.Panel, rowLabels []string) {
	across := len(columns.labels)
	if len(g.facetRow) == 0 {
		wrapped := (across + 3) / 4
		across = min(across, cmp.Or(g.Across, (across+wrapped-1)/wrapped))
	}
	var panels []*chart.Axes
	var xAxes []*chart.Axis
	yAxes := map[string][]*chart.Axis{} // by label and scale
	for i, inRow := range rows.split(g.rows()) {
		for j, own := range columns.split(inRow) {
			a := &chart.Axes{X: g.xAxis, Y: g.yAxis, Equal: g.Equal, Aspect: g.aspect(across)}
			shown := g.quantityOf(own...)
			a.Y.Log, a.Y.Whole = a.Y.Log && !g.isPlain(own...), allWhole(pick(g.ys, own))
			a.Y.Label = cmp.Or(a.Y.Label, g.Name(shown), g.allQuantities())
			if i == 0 && !g.onlyQuantity(g.Facet) {
				a.Title = columns.labels[j]
			}
			kind := fmt.Sprint(a.Y.Label, a.Y.Log)
			g.draw(a, own)
			x, y := &a.X, &a.Y
			if g.Horizontal {
				x, y = y, x
			}
			panels = append(panels, a)
			xAxes = append(xAxes, x)
			yAxes[kind] = append(yAxes[kind], y)
		}
	}
	if !slices.Contains(g.Free, "x") {
		chart.Share(xAxes...)
	}
	for _, axes := range yAxes {
		if !slices.Contains(g.Free, "y") {
			chart.Share(axes...)
		}
	}
	dropRepeatedLabels(panels, across)
	if !g.onlyQuantity(g.FacetRow) {
		rowLabels = rows.labels
	}
	return chart.Grid(across, panels...), rowLabels
}

func (g *drawing) aspect(across int) float64 {
	switch {
	case g.Equal:
		return 1
	case g.Horizontal:
		bars := len(g.xAxis.Categories) * len(g.legend.labels)
		const perBar = 0.045 // of a wide panel's width: about a line of text
		return min(max(perBar*float64(bars*max(1, across-1)), 0.4), 3)
	case across > 2:
		return 0.85 // Narrow panels need the height for their labels.
	}
	return 0
}

func (d *data) allQuantities() string {
	var all []string
	for _, y := range d.Y {
		all = append(all, d.Name(y.Name))
	}
	return strings.Join(all, "; ")
}

// dropRepeatedLabels leaves an axis's label out where the panel to its left, or
// the one below, has the same.
func dropRepeatedLabels(panels []*chart.Axes, across int) {
	for i, a := range slices.Backward(panels) {
		if i%across > 0 && panels[i-1].Y.Label == a.Y.Label {
			a.Y.Label = ""
			a.Y.Unlabelled = len(a.Y.Categories) > 0
		}
	}
	for i, a := range panels {
		if i+across < len(panels) && panels[i+across].X.Label == a.X.Label {
			a.X.Label = ""
		}
	}
}

// note says what was averaged, so that no figure hides it.
func (d *data) note() string {
	if d.most < 2 {
		return strings.Join(d.warnings, " ")
	}
	count := fmt.Sprint(d.most)
	if d.fewest < d.most {
		count = fmt.Sprintf("%d to %d", d.fewest, d.most)
	}
	note := fmt.Sprintf("Means of %s %ss", count, strings.TrimSuffix(d.repeat, "s"))
	return strings.Join(append([]string{note + "."}, d.warnings...), " ")
}
