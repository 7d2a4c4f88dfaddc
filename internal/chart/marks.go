package chart

import (
	"cmp"
	"image/color"
	"iter"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Each mark hands those of its points that the axes can show to gonum's plotters.

func dataRange(x []float64, ys ...[]float64) (xMin, xMax, yMin, yMax float64) {
	across, up := emptySpan(), emptySpan()
	across.include(x...)
	for _, y := range ys {
		up.include(y...)
	}
	return across.lo, across.hi, up.lo, up.hi
}

// placeable reports whether a point has a place on the axes, in view or not.
func placeable(p *plot.Plot, x, y float64) bool { return finite(p.X.Norm(x) + p.Y.Norm(y)) }

// within returns the nearest value that is in view. So, on a log axis, what
// reaches zero runs to the axis's end.
func within(axis plot.Axis, value float64) float64 { return min(max(value, axis.Min), axis.Max) }

// Line joins points in order. A NaN leaves a gap.
type Line struct {
	X, Y []float64
	// Low and High, if set, bound a shaded band, which Axes draws under all marks.
	Low, High []float64
	Look
	Markers bool
	Width   vg.Length // 1.1 points by default
}

// DataRange implements plot.DataRanger.
func (l Line) DataRange() (xMin, xMax, yMin, yMax float64) { return dataRange(l.X, l.Y, l.Low, l.High) }

// Plot implements plot.Plotter.
func (l Line) Plot(c draw.Canvas, p *plot.Plot) {
	for start, end := range l.unbroken(p) {
		l.plotLine(c, p, start, end)
	}
	if l.Markers {
		Points{X: l.X, Y: l.Y, Look: l.Look, Radius: markerRadius}.Plot(c, p)
	}
}

// unbroken yields the start and end of each run of points that has no gap.
func (l Line) unbroken(p *plot.Plot) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start := 0
		for end := range len(l.X) + 1 {
			if end == len(l.X) || !placeable(p, l.X[end], l.Y[end]) {
				if !yield(start, end) {
					return
				}
				start = end + 1
			}
		}
	}
}

// BandOpacity lets three bands that overlap be told apart.
const BandOpacity = 0.18

func (l Line) plotBand(c draw.Canvas, p *plot.Plot, start, end int) {
	var low, high plotter.XYs
	for i := start; i < end; i++ {
		x := l.X[i]
		if l.Low == nil || math.IsNaN(l.Low[i]) || !placeable(p, x, l.High[i]) {
			continue
		}
		bottom := l.Low[i]
		if !placeable(p, x, bottom) {
			bottom = p.Y.Min
		}
		low = append(low, plotter.XY{X: x, Y: bottom})
		high = append(high, plotter.XY{X: x, Y: l.High[i]})
	}
	slices.Reverse(high)
	if len(low) == 1 {
		errorBar(c, p, l.Colour, low[0].X, interval{low[0].Y, high[0].Y}, false)
	} else if len(low) > 1 {
		fill(c, p, Translucent(l.Colour, BandOpacity), slices.Concat(low, high))
	}
}

func (l Line) plotLine(c draw.Canvas, p *plot.Plot, start, end int) {
	line := plotter.Line{LineStyle: l.line()}
	line.Width = cmp.Or(l.Width, line.Width)
	for i := start; i < end; i++ {
		line.XYs = append(line.XYs, plotter.XY{X: l.X[i], Y: l.Y[i]})
	}
	if len(line.XYs) == 1 {
		(&plotter.Scatter{XYs: line.XYs, GlyphStyle: l.glyph(markerRadius)}).Plot(c, p)
	} else if len(line.XYs) > 1 {
		line.Plot(c, p)
	}
}

func fill(c draw.Canvas, p *plot.Plot, colour color.NRGBA, corners plotter.XYs) {
	(&plotter.Polygon{XYs: []plotter.XYs{corners}, Color: colour}).Plot(c, p)
}

// errorBar spans values of y at one x or, if it is horizontal, the reverse.
func errorBar(c draw.Canvas, p *plot.Plot, colour color.NRGBA, at float64, span interval, horizontal bool) {
	const capWidth = 3
	axis := p.Y
	if horizontal {
		axis = p.X
	}
	if math.IsNaN(span.lo+span.hi) || !horizontal && at != within(p.X, at) {
		return
	}
	span = interval{min(span.lo, span.hi), max(span.lo, span.hi)}
	if !finite(axis.Norm(span.lo)) {
		span.lo = axis.Min
	}
	if span.hi < span.lo { // It lies wholly below a log axis.
		return
	}
	style, reach := draw.LineStyle{Color: colour, Width: 0.6}, plotter.Errors{{High: span.hi - span.lo}}
	if horizontal {
		from := plotter.XYs{{X: span.lo, Y: at}}
		(&plotter.XErrorBars{XYs: from, XErrors: plotter.XErrors(reach), LineStyle: style, CapWidth: capWidth}).Plot(c, p)
	} else {
		from := plotter.XYs{{X: at, Y: span.lo}}
		(&plotter.YErrorBars{XYs: from, YErrors: plotter.YErrors(reach), LineStyle: style, CapWidth: capWidth}).Plot(c, p)
	}
}

const markerRadius = 1.8

// Points is a scatter plot.
type Points struct {
	X, Y []float64
	// Low and High, if set, are the ends of error bars.
	Low, High []float64
	Look
	Colours []color.NRGBA // one per point, instead of the Look's
	Labels  []string      // written beside the points, where there is room
	// Below keeps labels to the lower left, which a Pareto front leaves empty.
	Below  bool
	Radius vg.Length // by default, smaller the more points there are
}

// DataRange implements plot.DataRanger.
func (s Points) DataRange() (xMin, xMax, yMin, yMax float64) {
	return dataRange(s.X, s.Y, s.Low, s.High)
}

// Plot implements plot.Plotter.
func (s Points) Plot(c draw.Canvas, p *plot.Plot) {
	// Evenly spread points cover about a tenth of the plot, but stay large enough to print.
	spread := 0.14 * c.Size().X / vg.Length(math.Sqrt(float64(len(s.X))))
	s.Radius = cmp.Or(s.Radius, min(max(spread, 0.55), markerRadius))
	toX, toY := p.Transforms(&c)
	t := textStyle{p.Y.Label.TextStyle}.aligned(text.XLeft, text.YBottom)
	var written []vg.Rectangle
	for i, x := range s.X {
		at := vg.Point{X: toX(x), Y: toY(s.Y[i])}
		if !c.Contains(at) {
			continue
		}
		if s.Colours != nil {
			s.Colour = s.Colours[i]
		}
		if s.Low != nil {
			errorBar(c, p, s.Colour, x, interval{s.Low[i], s.High[i]}, false)
		}
		c.DrawGlyph(s.glyph(s.Radius), at)
		if s.Labels != nil && s.Labels[i] != "" {
			written = s.label(c, t, at, s.Labels[i], written)
		}
	}
}

// label writes a label at the first corner of a point where it stays in
// the plot and clear of those already written.
func (s Points) label(c draw.Canvas, t textStyle, at vg.Point, label string, written []vg.Rectangle) []vg.Rectangle {
	size := vg.Point{X: t.Width(label), Y: t.Height(label)}
	right, left := s.Radius, -s.Radius-size.X
	up, down := s.Radius/2, -s.Radius/2-size.Y
	corners := []vg.Point{{X: right, Y: up}, {X: left, Y: down}, {X: right, Y: down}, {X: left, Y: up}}
	if s.Below {
		corners = corners[1:2]
	}
	for _, offset := range corners {
		box := vg.Rectangle{Max: size}.Add(at.Add(offset))
		overlaps := func(other vg.Rectangle) bool {
			return box.Min.X < other.Max.X && other.Min.X < box.Max.X &&
				box.Min.Y < other.Max.Y && other.Min.Y < box.Max.Y
		}
		if c.Contains(box.Min) && c.Contains(box.Max) && !slices.ContainsFunc(written, overlaps) {
			t.Draw(c, box.Min.X, box.Min.Y, label)
			return append(written, box)
		}
	}
	return written
}

// Bars rise from zero, or from the foot of a log axis.
type Bars struct {
	At, Values []float64
	// Low and High, if set, are the ends of error bars.
	Low, High []float64
	Width     float64 // in the units of At
	Colours   []color.NRGBA
	// Horizontal bars have At on the y axis.
	Horizontal bool
}

// DataRange implements plot.DataRanger. It leaves zero to the Axis.
func (b Bars) DataRange() (xMin, xMax, yMin, yMax float64) {
	xMin, xMax, yMin, yMax = dataRange(b.At, b.Values, b.Low, b.High)
	if b.Horizontal {
		return yMin, yMax, xMin, xMax
	}
	return xMin, xMax, yMin, yMax
}

// Plot implements plot.Plotter. It fills polygons, since plotter.BarChart has one
// colour and cannot stand on a log axis.
func (b Bars) Plot(c draw.Canvas, p *plot.Plot) {
	axis, corner := p.Y, func(at, value float64) plotter.XY { return plotter.XY{X: at, Y: value} }
	if b.Horizontal {
		axis, corner = p.X, func(at, value float64) plotter.XY { return plotter.XY{X: value, Y: at} }
	}
	for i, at := range b.At {
		left, right := at-b.Width/2, at+b.Width/2
		foot, tip := within(axis, 0), within(axis, b.Values[i])
		if !math.IsNaN(tip) {
			outline := plotter.XYs{corner(left, foot), corner(left, tip), corner(right, tip), corner(right, foot)}
			fill(c, p, b.Colours[i], outline)
		}
		if b.Low != nil {
			errorBar(c, p, Ink, at, interval{b.Low[i], b.High[i]}, b.Horizontal)
		}
	}
}

// Cells is a heat map over two axes of categories. Each cell states its value
// if all have room to.
type Cells struct {
	Values [][]float64 // by y, then x; NaN where there is none
	Scale  Scale
}

// shares is a plotter.GridXYZ of the cells' places on their ramp.
type shares Cells

func (s shares) Dims() (columns, rows int) { return len(s.Values[0]), len(s.Values) }
func (s shares) X(column int) float64      { return float64(column) }
func (s shares) Y(row int) float64         { return float64(row) }
func (s shares) Z(column, row int) float64 { return s.Scale.share(s.Values[row][column]) }

// Plot implements plot.Plotter.
func (m Cells) Plot(c draw.Canvas, p *plot.Plot) {
	const mostRectangles = 1000 // An image is far smaller than more.
	columns, rows := shares(m).Dims()
	if rows*columns > mostRectangles {
		c.DrawImage(c.Rectangle, Paint(columns, rows, func(x, y int) color.NRGBA { return m.Scale.At(m.Values[y][x]) }))
		return
	}
	(&plotter.HeatMap{GridXYZ: shares(m), Palette: m.Scale.Ramp, NaN: Nothing, Max: 1}).Plot(c, p)
	t := textStyle{p.Y.Label.TextStyle}.scaled(0.9)
	var labels plotter.Labels
	for y, row := range m.Values {
		for x, value := range row {
			labels.XYs = append(labels.XYs, plotter.XY{X: float64(x), Y: float64(y)})
			labels.Labels = append(labels.Labels, cellLabel(value))
			labels.TextStyle = append(labels.TextStyle, t.coloured(inkOn(m.Scale.At(value))).Style)
		}
	}
	if t.widest(labels.Labels)+1 < c.Size().X/vg.Length(columns) && t.em() < c.Size().Y/vg.Length(rows) {
		labels.Plot(c, p)
	}
}

// cellLabel keeps two digits even if the second is 0, so that neighbours match.
func cellLabel(value float64) string {
	label := Number(value, 2)
	oneDigit := len(strings.TrimLeft(label, "−0.")) == 1 && strings.Contains(label, ".")
	switch {
	case math.IsNaN(value):
		return "–"
	case value != math.Round(value) && !extreme(value) && oneDigit:
		return label + "0"
	}
	return label
}

// Guide is a thin grey curve across the whole plot, such as the diagonal. It
// does not affect the axes.
type Guide func(x float64) float64

// Plot implements plot.Plotter.
func (g Guide) Plot(c draw.Canvas, p *plot.Plot) {
	const steps = 64 // Enough to look smooth. plotter.Function would space them badly on a log axis.
	line := guideLine()
	s := p.X.Scale.(spacing)
	for i := range steps + 1 {
		x := s.back(s.forward(p.X.Min) + (s.forward(p.X.Max)-s.forward(p.X.Min))*float64(i)/steps)
		line.X = append(line.X, x)
		line.Y = append(line.Y, g(x))
	}
	line.Plot(c, p)
}

// Level is a thin line across the plot at a value of y, or of x if it is upright.
type Level struct {
	Value          float64
	Upright, Solid bool
}

// DataRange implements plot.DataRanger.
func (l Level) DataRange() (xMin, xMax, yMin, yMax float64) {
	if l.Upright {
		return l.Value, l.Value, math.NaN(), math.NaN()
	}
	return math.NaN(), math.NaN(), l.Value, l.Value
}

// Plot implements plot.Plotter.
func (l Level) Plot(c draw.Canvas, p *plot.Plot) {
	line := guideLine()
	line.X, line.Y = []float64{p.X.Min, p.X.Max}, []float64{l.Value, l.Value}
	if l.Upright {
		line.X, line.Y = line.Y, []float64{p.Y.Min, p.Y.Max}
	}
	if l.Solid {
		line.Dashes = nil
	}
	line.Plot(c, p)
}

// GuideLook is that of a Guide and a Level.
var GuideLook = Look{Colour: Faint, Dashes: []vg.Length{3, 2}}

func guideLine() Line { return Line{Look: GuideLook, Width: 0.6} }
