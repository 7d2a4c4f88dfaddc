// Package chart lays out figures: grids of plots and pictures with labels, a
// legend and colour keys, and saves each figure as PNG, SVG and PDF.
//
//	looks := chart.Looks("rddl")
//	axes := &chart.Axes{X: chart.Axis{Label: "horizon (steps)"}, Y: chart.Axis{Label: "RMSE"}}
//	axes.Add(chart.Line{X: horizons, Y: errors, Look: looks[0], Markers: true})
//	figure := chart.Figure{Rows: chart.Grid(1, axes), Legend: []chart.Entry{{Label: "RDDL", Look: looks[0], Line: true}}}
//	err := figure.Save("errors")
//
// gonum/plot draws the axes, ticks, grid lines, legends and marks. This package
// adds what gonum cannot do:
//   - It lines up plots with pictures, wraps text, and finds the figure's height.
//     plot.Align takes only plots, on a canvas of known size.
//   - It chooses the ticks' values. gonum's tickers know neither the room for
//     labels nor whole numbers, and label a log axis only at powers of ten.
//   - Its marks leave out what an axis cannot show, on which gonum's plotters fail.
package chart

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.com/diffeolab/internal/chart/page"
)

// Widths of figures in a two-column paper, in millimetres.
const (
	OneColumn  = 88
	TwoColumns = 180
)

// Figure is a grid of panels. Keys and the legend go under the panels, so they
// never cover data.
type Figure struct {
	// Width and Height are in millimetres. By default a single panel is
	// OneColumn wide and several are TwoColumns, and the height suits the panels.
	Width, Height float64
	FontSize      float64 // in points; 8 by default
	Title         string
	Simulated     bool   // labels the figure "Simulated data"
	Note          string // a line of small print

	Rows         [][]Panel // nil leaves a cell blank
	RowLabels    []string
	ColumnLabels []string

	Legend      []Entry
	LegendTitle string
	Keys        []Key
}

// A Panel is *Axes, Picture, Words, Heading or Arrow.
type Panel interface {
	// aspect returns the height over the width, and whether it must be kept.
	aspect() (ratio float64, fixed bool)
	// margins returns the room that labels need around an area of that size.
	margins(t textStyle, size vg.Point) insets
	// draw fills the area c, and its margins.
	draw(c draw.Canvas, t textStyle)
}

type insets struct{ left, right, top, bottom vg.Length }

// Grid arranges panels in rows of the given length.
func Grid[P Panel](columns int, panels ...P) [][]Panel {
	all := make([]Panel, len(panels))
	for i, p := range panels {
		all[i] = p
	}
	return slices.Collect(slices.Chunk(all, max(columns, 1)))
}

// Save writes stem.png, stem.svg and stem.pdf.
func (f Figure) Save(stem string) error {
	p, err := f.Draw()
	if err != nil {
		return err
	}
	return p.Save(stem)
}

// Draw lays the figure out on a page.
func (f Figure) Draw() (*page.Page, error) {
	columns := 0
	for _, row := range f.Rows {
		columns = max(columns, len(row))
	}
	if columns == 0 {
		return nil, errors.New("the figure has nothing to show")
	}
	t := newTextStyle(vg.Length(cmp.Or(f.FontSize, 8)))
	width := vg.Length(f.Width) * vg.Millimeter
	if width == 0 {
		width = vg.Length(min(columns*OneColumn+(columns-1)*4, TwoColumns)) * vg.Millimeter
	}
	edge := 0.3 * t.em()
	inner := width - 2*edge

	above := []block{textBlock(t.bold().scaled(1.1), f.Title, inner, text.XCenter)}
	footer := textBlock(t.small().coloured(Faint), f.Footer(), inner, text.XRight)
	below := []block{legendBlock(t, f.LegendTitle, f.Legend, inner), keysBlock(t, f.Keys, inner), footer}
	outside := 2*edge + heightOf(above) + heightOf(below)
	var gridHeight vg.Length
	if f.Height > 0 {
		gridHeight = vg.Length(f.Height)*vg.Millimeter - outside
		if gridHeight <= 0 {
			return nil, errTooSmall
		}
	}
	grid, err := gridBlock(f, t, columns, inner, gridHeight)
	if err != nil {
		return nil, err
	}

	p := page.New(width, outside+grid.height)
	c := draw.Crop(draw.New(p), edge, -edge, edge, -edge)
	for _, b := range slices.Concat(above, []block{grid}, below) {
		if b.height > 0 {
			c.Min.Y = c.Max.Y - b.height
			b.draw(c)
			c.Max.Y = c.Min.Y
		}
	}
	return p, nil
}

var errTooSmall = errors.New("the labels leave no room for the panels: raise width or height, lower font_size, or show fewer panels")

// A block is a band across the figure.
type block struct {
	height vg.Length
	draw   func(c draw.Canvas)
}

func heightOf(blocks []block) (height vg.Length) {
	for _, b := range blocks {
		height += b.height
	}
	return height
}

func textBlock(t textStyle, s string, width vg.Length, align text.XAlignment) block {
	s = t.wrap(s, width, 6)
	return block{t.room(s, 0.5), func(c draw.Canvas) {
		t.aligned(align, text.YCenter).Draw(c, c.X(-float64(align)), c.Center().Y, s)
	}}
}

// Footer returns the small print under the figure.
func (f Figure) Footer() string {
	if f.Simulated {
		return strings.TrimSpace("Simulated data. " + f.Note)
	}
	return f.Note
}

// Lettered returns the figure with (a), (b) and so on before the titles of its plots and pictures.
func (f Figure) Lettered() Figure {
	count := 0
	letter := func(title string) string {
		const letters = 26 // after z come aa, bb and so on
		name := strings.Repeat(string(rune('a'+count%letters)), 1+count/letters)
		count++
		return strings.TrimSpace("(" + name + ") " + title)
	}
	f.Rows = slices.Clone(f.Rows)
	for i := range f.Rows {
		f.Rows[i] = slices.Clone(f.Rows[i])
		for j, panel := range f.Rows[i] {
			switch p := panel.(type) {
			case *Axes:
				axes := *p
				axes.Title = letter(p.Title)
				f.Rows[i][j] = &axes
			case Picture:
				p.Title = letter(p.Title)
				f.Rows[i][j] = p
			}
		}
	}
	return f
}
