package chart

import (
	"cmp"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Axes is a panel that plots data.
type Axes struct {
	Title string
	X, Y  Axis
	// Aspect is the height over the width; 0.68 by default.
	Aspect float64
	// Equal gives a unit the same length on both (linear) axes.
	Equal bool

	marks []plot.Plotter
}

// Add adds marks, later ones on top: this package's, or any gonum plotter.
func (a *Axes) Add(marks ...plot.Plotter) {
	a.start()
	for _, m := range marks {
		if ranger, ok := m.(plot.DataRanger); ok {
			xMin, xMax, yMin, yMax := ranger.DataRange()
			a.X.data.include(xMin, xMax)
			a.Y.data.include(yMin, yMax)
		}
		a.marks = append(a.marks, m)
	}
}

func (a *Axes) start() {
	if a.marks == nil {
		a.marks, a.X.data, a.Y.data = []plot.Plotter{}, emptySpan(), emptySpan()
	}
}

// Share gives axes, whose marks have been added, the range of all their data.
func Share(axes ...*Axis) {
	all, whole := emptySpan(), true
	for _, a := range axes {
		all.include(a.data.lo, a.data.hi)
		whole = whole && a.Whole
	}
	for _, a := range axes {
		a.data, a.Whole = all, whole
	}
}

// defaultAspect is about 2:3, the usual shape of a plot in a paper.
const defaultAspect = 0.68

func (a *Axes) aspect() (float64, bool) { return cmp.Or(a.Aspect, defaultAspect), false }

var thinLine = draw.LineStyle{Color: Faint, Width: 0.4}

// newPlot returns a gonum plot in the figures' style, without ticks.
func newPlot(t textStyle) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Tick.Label = t.small().aligned(text.XCenter, text.YTop).Style
	p.Y.Tick.Label = t.small().aligned(text.XRight, text.YCenter).Style
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.LineStyle, axis.Tick.LineStyle = thinLine, thinLine
		axis.Padding, axis.Tick.Length = -thinLine.Width/2, 2.5 // The axis lies on the edge of the data.
		axis.Label.TextStyle = t.small().Style
		axis.Tick.Marker = plot.ConstantTicks{}
	}
	return p
}

// plot returns the gonum plot, without marks, whose data fill an area of that size.
func (a *Axes) plot(t textStyle, size vg.Point) *plot.Plot {
	a.start()
	x, y := a.X.span(), a.Y.span()
	if a.Equal {
		perPoint := max((x.hi-x.lo)/size.X.Points(), (y.hi-y.lo)/size.Y.Points())
		x, y = x.widened(perPoint*size.X.Points()), y.widened(perPoint*size.Y.Points())
	}
	p, em := newPlot(t), t.em()
	p.X.Min, p.X.Max, p.X.Scale = x.lo, x.hi, spacing{a.X.Log}
	p.Y.Min, p.Y.Max, p.Y.Scale = y.lo, y.hi, spacing{a.Y.Log}
	if len(a.X.Categories) > 0 {
		a.X.labelCategories(&p.X, size.X)
	} else {
		p.X.Tick.Marker = a.X.ticks(x, size.X, func(label string) vg.Length { return t.small().Width(label) + 0.7*em })
	}
	if len(a.Y.Categories) == 0 {
		p.Y.Tick.Marker = a.Y.ticks(y, size.Y, func(string) vg.Length { return 1.5 * em })
		return p
	}
	p.Y.Scale = plot.InvertedScale{Normalizer: p.Y.Scale}
	if !a.Y.Unlabelled {
		p.Y.Tick.Marker = categoryTicks(a.Y.Categories, t.small(), size.Y, 14*em)
	}
	return p
}

func (s interval) widened(length float64) interval {
	return interval{(s.lo + s.hi - length) / 2, (s.lo + s.hi + length) / 2}
}

// labelCategories labels an x axis, turning the labels upright if they cannot
// be broken at spaces to fit.
func (a Axis) labelCategories(axis *plot.Axis, length vg.Length) {
	t := textStyle{axis.Tick.Label}
	var ticks plot.ConstantTicks
	for _, at := range a.Ticks {
		ticks = append(ticks, plot.Tick{Value: at, Label: a.Categories[int(at)]})
	}
	if len(ticks) > 0 {
		axis.Tick.Marker = ticks
		return
	}
	room := length/vg.Length(len(a.Categories)) - 0.3*t.em()
	for i, name := range a.Categories {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: t.wrap(name, room, 3)})
		if !sameWords(name, ticks[i].Label) {
			ticks = categoryTicks(a.Categories, t, length, 12*t.em())
			axis.Tick.Label = t.upright().aligned(text.XRight, text.YCenter).Style
			break
		}
	}
	axis.Tick.Marker = ticks
}

// categoryTicks labels categories side by side, skipping some if it must.
func categoryTicks(names []string, t textStyle, length, widest vg.Length) (ticks plot.ConstantTicks) {
	ems := float64(length/t.em()) / float64(len(names)) // of each category
	lines := min(max(int(ems/1.3), 1), 2)
	for i := 0; i < len(names); i += int(math.Ceil(1 / ems)) {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: t.wrap(names[i], widest, lines)})
	}
	return ticks
}

// around returns the canvas on which p puts its data in the area c. gonum
// answers only the opposite question, so this corrects a guess. A round is exact
// unless a tick's label overhangs the end of its axis.
func around(p *plot.Plot, c draw.Canvas) draw.Canvas {
	const roomy, rounds = 1000, 4
	outer := draw.Crop(c, -roomy, 0, -roomy, 0)
	for range rounds {
		data := p.DataCanvas(outer)
		outer.Min = outer.Min.Add(c.Min.Sub(data.Min))
		outer.Max = outer.Max.Add(c.Max.Sub(data.Max))
	}
	return outer
}

// labels returns the texts around the ticks. They are not left to gonum, which
// takes a label on a log axis to be near its end, and shrinks the plot for it.
func (a *Axes) labels(t textStyle, size vg.Point) (title, x, y string) {
	return t.wrap(a.Title, size.X, 3), t.wrap(a.X.Label, size.X+t.em(), 2), t.wrap(a.Y.Label, size.Y+t.em(), 3)
}

func (a *Axes) margins(t textStyle, size vg.Point) insets {
	outer := around(a.plot(t, size), draw.Canvas{Rectangle: vg.Rectangle{Max: size}})
	title, xLabel, yLabel := a.labels(t, size)
	return insets{
		left:   t.room(yLabel, 0.4) - outer.Min.X,
		bottom: t.room(xLabel, 0.35) + 0.3*t.em() - outer.Min.Y,
		right:  max(outer.Max.X-size.X, 0.7*t.em()),
		top:    max(outer.Max.Y-size.Y, 0.4*t.em(), t.room(title, 0.5)),
	}
}

func (a *Axes) draw(c draw.Canvas, t textStyle) {
	p := a.plot(t, c.Size())
	var grid plotter.Grid
	if len(a.X.Categories) == 0 {
		grid.Vertical = draw.LineStyle{Color: gridColour, Width: thinLine.Width}
	}
	if len(a.Y.Categories) == 0 {
		grid.Horizontal = draw.LineStyle{Color: gridColour, Width: thinLine.Width}
	}
	grid.Plot(c, p)
	for _, m := range a.marks {
		if line, ok := m.(Line); ok {
			for start, end := range line.unbroken(p) {
				line.plotBand(c, p, start, end)
			}
		}
	}
	// Added to p, marks would change its range and its padding.
	for _, m := range a.marks {
		m.Plot(c, p)
	}
	p.Draw(around(p, c))
	frame(c, Faint)

	title, xLabel, yLabel := a.labels(t, c.Size())
	margins, above := a.margins(t, c.Size()), t.aligned(text.XCenter, text.YBottom)
	above.Draw(c, c.Center().X, c.Max.Y+0.25*t.em(), title)
	above.Draw(c, c.Center().X, c.Min.Y-margins.bottom+0.3*t.em(), xLabel)
	t.upright().aligned(text.XCenter, text.YTop).Draw(c, c.Min.X-margins.left, c.Center().Y, yLabel)
}
