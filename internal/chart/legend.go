package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Entry is one item of a legend: a line, a marker or both, an error bar, or else a patch of
// colour.
type Entry struct {
	Label       string
	Look        Look
	Line, Point bool
	Width       vg.Length // of the line, if not the usual one
	ErrorBar    bool
	Rimmed      bool // the marker, as an Overlay draws it
}

// Thumbnail implements plot.Thumbnailer.
func (e Entry) Thumbnail(c *draw.Canvas) {
	square := draw.Crop(*c, c.Size().X-c.Size().Y, 0, 0, 0) // next to the label
	switch {
	case e.Line:
		style := e.Look.line()
		style.Width = cmp.Or(e.Width, style.Width)
		(&plotter.Line{LineStyle: style}).Thumbnail(c)
		if e.Point {
			c.DrawGlyph(e.Look.glyph(markerRadius), c.Center())
		}
	case e.ErrorBar:
		style := draw.LineStyle{Color: e.Look.Colour, Width: 0.6}
		c.StrokeLine2(style, square.X(0.5), square.Min.Y, square.X(0.5), square.Max.Y)
		for _, y := range []vg.Length{square.Min.Y, square.Max.Y} {
			c.StrokeLine2(style, square.X(0.3), y, square.X(0.7), y)
		}
	case e.Rimmed:
		e.Look.drawRimmed(square, square.Center(), markerRadius)
	case e.Point:
		c.DrawGlyph(e.Look.glyph(1.2*markerRadius), square.Center())
	default:
		(&plotter.Polygon{Color: e.Look.Colour}).Thumbnail(&square)
	}
}

// legendBlock sets the entries in one row if they fit, and otherwise in as many
// columns as do. Each column is a gonum legend.
func legendBlock(t textStyle, title string, entries []Entry, width vg.Length) block {
	if len(entries) == 0 {
		return block{}
	}
	em, gap := t.em(), 1.1*t.em()
	t = t.aligned(text.XLeft, text.YBottom)
	empty := plot.Legend{TextStyle: t.Style, Top: true, Left: true, Padding: 0.3 * em, ThumbnailWidth: 2.1 * em}
	empty.YPosition = draw.PosBottom
	title = t.wrap(title, width/3, 1)
	var indent vg.Length
	if title != "" {
		indent = t.Width(title) + 0.7*em
	}

	var columns []plot.Legend
	used := vg.Length(math.Inf(1))
	for rows := 1; used > width && rows <= len(entries); rows++ {
		columns, used = nil, indent-gap
		for chunk := range slices.Chunk(entries, rows) {
			column := empty
			column.XOffs = used + gap
			for _, e := range chunk {
				column.Add(t.wrap(e.Label, width-indent-empty.ThumbnailWidth-t.Width(" "), 1), e)
			}
			used = column.XOffs + column.Rectangle(draw.Canvas{}).Size().X
			columns = append(columns, column)
		}
	}
	above, below := 0.6*em, 0.2*em
	return block{above + columns[0].Rectangle(draw.Canvas{}).Size().Y + below, func(c draw.Canvas) {
		c = draw.Crop(c, (width-used)/2, 0, 0, -above)
		t.coloured(Faint).Draw(c, c.Min.X, c.Max.Y-t.Rectangle(title).Max.Y, title)
		for _, column := range columns {
			column.Draw(c)
		}
	}}
}
