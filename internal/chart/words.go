package chart

import (
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Words is a panel that holds only text.
type Words string

func (Words) aspect() (float64, bool)            { return 0.15, false }
func (Words) margins(textStyle, vg.Point) insets { return insets{} }

func (w Words) draw(c draw.Canvas, t textStyle) {
	t.Draw(c, c.Center().X, c.Center().Y, t.wrap(string(w), c.Size().X, t.linesIn(c.Size().Y)))
}

// Heading is a panel that names the ones below it, and is as high as its text.
type Heading string

func (Heading) aspect() (float64, bool) { return 0, false }

func (h Heading) margins(t textStyle, size vg.Point) insets {
	return insets{top: t.room(t.wrap(string(h), size.X, 3), 0)}
}

func (h Heading) draw(c draw.Canvas, t textStyle) {
	t.aligned(text.XCenter, text.YBottom).Draw(c, c.Center().X, c.Min.Y-0.2*t.em(), t.wrap(string(h), c.Size().X, 3))
}

// Arrow is a panel that shows text leading from one neighbour to the other: across
// if it is in a row of higher panels, and else down.
type Arrow string

func (Arrow) aspect() (float64, bool) { return 0, false }

func (a Arrow) margins(t textStyle, size vg.Point) insets {
	if size.Y < t.em() {
		return Heading(a+" ↓").margins(t, size)
	}
	return insets{}
}

func (a Arrow) draw(c draw.Canvas, t textStyle) {
	if c.Size().Y < t.em() {
		Heading(a+" ↓").draw(c, t)
		return
	}
	y, head := c.Center().Y-0.6*t.em(), 0.5*t.em()
	tip := vg.Point{X: c.X(0.88), Y: y}
	c.StrokeLine2(draw.LineStyle{Color: Ink, Width: 0.8}, c.X(0.12), y, tip.X-head, y)
	back := tip.X - 1.4*head
	c.FillPolygon(Ink, []vg.Point{tip, {X: back, Y: y + head/2}, {X: back, Y: y - head/2}})
	lines := t.linesIn(c.Max.Y - y)
	t.aligned(text.XCenter, text.YBottom).Draw(c, c.Center().X, y+0.3*t.em(), t.wrap(string(a), c.Size().X, lines))
}
