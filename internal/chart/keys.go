package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Key explains colours: a Scale or a Wheel.
type Key interface {
	drawKey(c draw.Canvas, t textStyle)
}

// keysBlock sets keys side by side, in as many rows as they need.
func keysBlock(t textStyle, keys []Key, width vg.Length) block {
	em := t.em()
	pitch := 4.1 * em                 // a bar, its ticks and its label
	narrowest, widest := 13*em, 24*em // room for a label, and for seven ticks
	rows := slices.Collect(slices.Chunk(keys, max(1, int(width/narrowest))))
	return block{vg.Length(len(rows)) * pitch, func(c draw.Canvas) {
		for i, row := range rows {
			each := min(width/vg.Length(len(row)), widest)
			for j, key := range row {
				area := c
				area.Min.X = c.Center().X + each*(vg.Length(j)-vg.Length(len(row))/2)
				area.Min.Y = c.Max.Y - vg.Length(i+1)*pitch
				area.Max = area.Min.Add(vg.Point{X: each, Y: pitch})
				key.drawKey(draw.Crop(area, 1.2*em, -1.2*em, 0, -0.7*em), t)
			}
		}
	}}
}

func (s Scale) drawKey(c draw.Canvas, t textStyle) {
	em := t.em()
	bar := c
	bar.Min.Y = bar.Max.Y - 0.8*em
	// Each strip runs to the end, under the later ones, so that no seams show.
	const strips = 64
	for i := range strips {
		c.SetColor(s.Ramp.At((float64(i) + 0.5) / strips))
		c.Fill(vg.Rectangle{Min: vg.Point{X: c.X(float64(i) / strips), Y: bar.Min.Y}, Max: bar.Max}.Path())
	}
	frame(bar, Faint)
	p := newPlot(t)
	p.X.Min, p.X.Max = -1, 1
	p.X.Tick.Length /= 2
	p.X.Tick.Marker = plot.ConstantTicks{{Label: Number(s.Min, 3)}} // A single value stands in the middle.
	span := spacing{s.Log}.drawable(interval{s.Min, s.Max})
	if span.hi-span.lo > tiny {
		p.X.Min, p.X.Max, p.X.Scale = span.lo, span.hi, spacing{s.Log}
		room := func(label string) vg.Length { return t.small().Width(label) + em }
		p.X.Tick.Marker = Axis{Log: s.Log}.ticks(span, c.Size().X, room)
	}
	p.Draw(around(p, bar))
	t.aligned(text.XCenter, text.YBottom).Draw(c, c.Center().X, c.Min.Y+0.1*em, t.wrap(s.Label, c.Size().X+2*em, 1))
}

// Wheel turns directions in an image into colours, starting with up. Among a
// figure's Keys it is a colour wheel.
type Wheel struct {
	Label string
	Ramp  Ramp
}

// At returns the colour of the direction (dx, dy), with y running down.
func (w Wheel) At(dx, dy float64) color.NRGBA {
	return w.Ramp.At((math.Atan2(dx, dy) + math.Pi) / (2 * math.Pi))
}

func (w Wheel) drawKey(c draw.Canvas, t textStyle) {
	radius := c.Size().Y / 2
	label := t.wrap(w.Label, c.Size().X-2*radius+t.em(), 3)
	centre := vg.Point{X: c.Center().X - (t.Width(label)+0.5*t.em())/2, Y: c.Center().Y}
	const sectors = 48
	for i := range sectors {
		angle := 2 * math.Pi * float64(i) / sectors
		var sector vg.Path
		sector.Move(centre)
		sector.Arc(centre, radius, angle-math.Pi/sectors, 3*math.Pi/sectors)
		sector.Close()
		c.SetColor(w.At(math.Cos(angle), -math.Sin(angle)))
		c.Fill(sector)
	}
	c.DrawGlyph(Look{Colour: Nothing}.glyph(radius/4), centre)
	t.aligned(text.XLeft, text.YCenter).Draw(c, centre.X+radius+0.5*t.em(), centre.Y, label)
}
