package plot

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
)

var frontLook = chart.Look{Colour: chart.Ink}

const fitWidth = 0.5 // points: half that of the data's lines

func pick(values []float64, rows []int) []float64 {
	picked := make([]float64, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

// numbers returns some rows of an optional column, or nil if it is unset.
func numbers(c table.Column, rows []int) (picked []float64) {
	if c.Values != nil {
		for _, row := range rows {
			picked = append(picked, c.Values[row].Float())
		}
	}
	return picked
}

// draw adds some rows to a panel.
func (g *drawing) draw(a *chart.Axes, rows []int) {
	if g.Diagonal {
		a.Add(chart.Guide(func(x float64) float64 { return x }))
	}
	switch g.Kind {
	case heatmap:
		a.Add(g.cells(rows))
	case bar:
		g.addBars(a, rows)
	default:
		for i, own := range g.legend.split(rows) {
			g.addSeries(a, i, own)
		}
	}
	if g.Kind == pareto {
		g.addFront(a, rows)
	}
	for _, level := range g.Levels {
		a.Add(chart.Level{Value: level, Upright: g.Horizontal})
	}
}

func (g *drawing) addSeries(a *chart.Axes, i int, rows []int) {
	if len(rows) == 0 {
		return
	}
	if g.Kind == line {
		slices.SortStableFunc(rows, func(i, j int) int { return cmp.Compare(g.xs[i], g.xs[j]) })
		a.Add(chart.Line{
			X: pick(g.xs, rows), Y: pick(g.ys, rows), Low: numbers(g.low, rows), High: numbers(g.high, rows),
			Look: g.looks[i], Markers: g.markers,
		})
	} else {
		points := g.points(rows, g.looks[i])
		if g.Kind == scatter {
			points.Labels = g.labels(rows)
		}
		a.Add(points)
	}
	if g.Fit && !g.isPlain(rows...) {
		g.addFit(a, i, rows)
	}
}

func (g *drawing) points(rows []int, look chart.Look) chart.Points {
	points := chart.Points{X: pick(g.xs, rows), Y: pick(g.ys, rows), Look: look}
	points.Low, points.High = numbers(g.low, rows), numbers(g.high, rows)
	if g.Colour.IsSet() {
		points.Colours = g.scale.Colours(numbers(g.colour, rows))
	}
	return points
}

func (g *drawing) labels(rows []int) (labels []string) {
	if g.Label.IsSet() {
		for _, row := range rows {
			labels = append(labels, g.Name(formula.Label(g.label.Values[row])))
		}
	}
	return labels
}

func (g *drawing) defined(rows []int) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return math.IsNaN(g.xs[row] + g.ys[row]) })
}

func (g *drawing) addFit(a *chart.Axes, i int, rows []int) {
	scaled := func(axis string, values []float64) []float64 {
		for i := range values {
			if g.isLog(axis) {
				values[i] = math.Log(values[i])
			}
		}
		return values
	}
	rows = slices.DeleteFunc(g.defined(rows), func(row int) bool { return g.FitFrom != nil && g.xs[row] < *g.FitFrom })
	intercept, slope := formula.FitLine(scaled("x", pick(g.xs, rows)), scaled("y", pick(g.ys, rows)))
	if math.IsNaN(slope) {
		return
	}
	label := chart.Number(slope, 3)
	if g.isLog("x") && g.isLog("y") {
		label = strings.Replace(fmt.Sprintf("%.2f", math.Round(100*slope)/100+0), "-", "−", 1)
	}
	g.slopes[i] = append(g.slopes[i], label)
	ends := []float64{slices.Min(pick(g.xs, rows)), slices.Max(pick(g.xs, rows))}
	pale := chart.Look{Colour: chart.Translucent(g.looks[i].Colour, 0.7)} // so that the data stand out
	fitted := chart.Line{X: ends, Y: scaled("x", slices.Clone(ends)), Look: pale, Width: fitWidth}
	for j, x := range fitted.Y {
		fitted.Y[j] = intercept + slope*x
		if g.isLog("y") {
			fitted.Y[j] = math.Exp(fitted.Y[j])
		}
	}
	a.Add(fitted)
}

// addFront draws the staircase through the points that no other beats.
func (g *drawing) addFront(a *chart.Axes, rows []int) {
	rows = g.defined(rows)
	var front []int
	for i, unbeaten := range formula.Pareto(pick(g.xs, rows), pick(g.ys, rows)) {
		if unbeaten {
			front = append(front, rows[i])
		}
	}
	slices.SortStableFunc(front, func(i, j int) int { return cmp.Compare(g.xs[i], g.xs[j]) })
	stairs := chart.Line{Look: frontLook, Width: 0.7}
	for i, row := range front {
		stairs.X = append(stairs.X, g.xs[row], g.xs[row])
		stairs.Y = append(stairs.Y, g.ys[front[max(i-1, 0)]], g.ys[row])
	}
	// The points are drawn already: these carry only their labels.
	a.Add(stairs, chart.Points{X: pick(g.xs, front), Y: pick(g.ys, front), Labels: g.labels(front), Below: true})
	if g.Label.IsSet() {
		a.X.LowMargin, a.Y.LowMargin = 0.16, 0.04 // room for a short label
	}
}

// addBars centres each category's bars on it, whichever series it has.
func (g *drawing) addBars(a *chart.Axes, rows []int) {
	slices.SortStableFunc(rows, func(i, j int) int { return cmp.Compare(g.legend.of[i], g.legend.of[j]) })
	count, placed := make([]float64, len(g.xAxis.Categories)), make([]float64, len(g.xAxis.Categories))
	for _, row := range rows {
		count[int(g.xs[row])]++
	}
	const groupWidth = 0.76 // of a category, which leaves a clear gap to the next
	bars := chart.Bars{
		Values: pick(g.ys, rows), Low: numbers(g.low, rows), High: numbers(g.high, rows),
		Width: groupWidth / max(1, slices.Max(count)), Horizontal: g.Horizontal,
	}
	colourOf := g.barColours()
	for _, row := range rows {
		category := int(g.xs[row])
		bars.At = append(bars.At, g.xs[row]+bars.Width*(placed[category]-(count[category]-1)/2))
		bars.Colours = append(bars.Colours, colourOf(row))
		placed[category]++
	}
	if a.Y.Min == nil && !a.Y.Log && !slices.ContainsFunc(g.ys, func(y float64) bool { return y < 0 }) {
		a.Y.Min = new(0.0)
	}
	if g.Horizontal {
		a.X, a.Y = a.Y, a.X
	}
	a.Add(bars)
	if !g.isLog("y") {
		a.Add(chart.Level{Upright: g.Horizontal, Solid: true})
	}
}

// barColours goes by series or, where there are none and the bars are methods, by method.
func (g *drawing) barColours() func(row int) color.NRGBA {
	by, looks := g.legend, g.looks
	categories := g.levelsOf(false, g.x)
	hasColour := func(name string) bool { return chart.IsMethod(name) || g.Palette[name] != "" }
	if len(g.series) == 0 && slices.ContainsFunc(slices.Concat(categories.raw, categories.labels), hasColour) {
		by, looks = categories, categories.looks()
		g.recolour(looks, by)
	}
	return func(row int) color.NRGBA { return looks[by.of[row]].Colour }
}

func (g *drawing) cells(rows []int) chart.Cells {
	cells := chart.Cells{Scale: g.scale}
	for range g.yAxis.Categories {
		cells.Values = append(cells.Values, slices.Repeat([]float64{math.NaN()}, len(g.xAxis.Categories)))
	}
	for _, row := range rows {
		cells.Values[int(g.ys[row])][int(g.xs[row])] = g.colour.Values[row].Float()
	}
	return cells
}
