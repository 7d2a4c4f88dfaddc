package chart

import (
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// grid gives all panels one width, and lines up their edges.
type grid struct {
	Figure
	t       textStyle
	width   vg.Length   // of each panel
	heights []vg.Length // of each row's panels
	// The largest margins in each column (left, right) and row (top, bottom).
	columns, rows []insets
}

// gridBlock lays out a figure's panels. A height of 0 is chosen to suit them.
func gridBlock(f Figure, t textStyle, columns int, width, height vg.Length) (block, error) {
	g := &grid{Figure: f, t: t, width: width / vg.Length(columns),
		heights: make([]vg.Length, len(f.Rows)), columns: make([]insets, columns), rows: make([]insets, len(f.Rows))}
	g.fitHeights()
	// Margins depend on ticks and line breaks, which depend on the room left by
	// the margins. Margins only grow, so this settles at once.
	for range 4 {
		g.growMargins()
		g.width += (width - g.size().X) / vg.Length(columns)
		if !(g.width >= t.em()) {
			return block{}, errTooSmall
		}
		g.fitHeights()
		if height > 0 && !g.stretch(height) {
			return block{}, errTooSmall
		}
	}
	return block{g.size().Y, g.draw}, nil
}

func (g *grid) gap() vg.Length { return 0.4 * g.t.em() }

func (g *grid) fitHeights() {
	for i, row := range g.Rows {
		g.heights[i] = 0
		for _, p := range row {
			if p != nil {
				ratio, _ := p.aspect()
				g.heights[i] = max(g.heights[i], g.width*vg.Length(ratio))
			}
		}
	}
}

// stretch scales the rows to make the grid that high, if there is room.
func (g *grid) stretch(height vg.Length) bool {
	var panels vg.Length
	for _, h := range g.heights {
		panels += h
	}
	room := panels + height - g.size().Y
	for i := range g.heights {
		g.heights[i] *= room / panels
	}
	return room > g.t.em()*vg.Length(len(g.heights))/2
}

// sizeOf returns the size of a panel in row i.
func (g *grid) sizeOf(p Panel, i int) vg.Point {
	ratio, fixed := p.aspect()
	if !fixed {
		return vg.Point{X: g.width, Y: g.heights[i]}
	}
	width := min(g.width, g.heights[i]/vg.Length(ratio))
	return vg.Point{X: width, Y: width * vg.Length(ratio)}
}

func (g *grid) growMargins() {
	for i, row := range g.Rows {
		for j, p := range row {
			if p == nil {
				continue
			}
			m := p.margins(g.t, g.sizeOf(p, i))
			g.columns[j].left = max(g.columns[j].left, m.left)
			g.columns[j].right = max(g.columns[j].right, m.right)
			g.rows[i].top = max(g.rows[i].top, m.top)
			g.rows[i].bottom = max(g.rows[i].bottom, m.bottom)
		}
	}
}

func (g *grid) size() vg.Point {
	size := vg.Point{X: g.rowLabelRoom() - g.gap(), Y: g.columnLabelRoom() - g.gap()}
	for _, m := range g.columns {
		size.X += m.left + g.width + m.right + g.gap()
	}
	for i, m := range g.rows {
		size.Y += m.top + g.heights[i] + m.bottom + g.gap()
	}
	return size
}

func (g *grid) columnLabel(j int) string {
	if j >= len(g.ColumnLabels) {
		return ""
	}
	return g.t.wrap(g.ColumnLabels[j], g.width, 3)
}

func (g *grid) columnLabelRoom() (room vg.Length) {
	for j := range g.columns {
		room = max(room, g.t.room(g.columnLabel(j), 0.3))
	}
	return room
}

// rowLabel returns the label of row i as it is drawn: along the row's side, or
// level where some row is too low for that.
func (g *grid) rowLabel(i int) (string, textStyle) {
	if i >= len(g.RowLabels) {
		return "", g.t
	}
	em := g.t.em()
	if g.heights[i] < em { // A row of headings speaks for itself.
		return "", g.t
	}
	for _, height := range g.heights {
		if height >= em && height < 5*em {
			return g.t.wrap(g.RowLabels[i], 8*em, g.t.linesIn(g.heights[i])), g.t.aligned(text.XRight, text.YCenter)
		}
	}
	return g.t.wrap(g.RowLabels[i], g.heights[i], 3), g.t.upright().aligned(text.XCenter, text.YBottom)
}

func (g *grid) rowLabelRoom() (room vg.Length) {
	for i := range g.Rows {
		if label, t := g.rowLabel(i); label != "" {
			room = max(room, t.Rectangle(label).Size().X+g.gap())
		}
	}
	return room
}

func (g *grid) draw(c draw.Canvas) {
	start, top := c.Min.X+g.rowLabelRoom(), c.Max.Y-g.columnLabelRoom()
	centres := make([]vg.Length, len(g.columns))
	x := start
	for j, m := range g.columns {
		centres[j] = x + m.left + g.width/2
		x += m.left + g.width + m.right + g.gap()
		g.t.aligned(text.XCenter, text.YBottom).Draw(c, centres[j], top+0.3*g.t.em(), g.columnLabel(j))
	}
	for i, row := range g.Rows {
		middle := top - g.rows[i].top - g.heights[i]/2
		label, t := g.rowLabel(i)
		t.Draw(c, start-g.gap(), middle, label)
		for j, p := range row {
			if p != nil {
				centre, half := vg.Point{X: centres[j], Y: middle}, g.sizeOf(p, i).Scale(0.5)
				c.Min, c.Max = centre.Sub(half), centre.Add(half)
				p.draw(c, g.t)
			}
		}
		top = middle - g.heights[i]/2 - g.rows[i].bottom - g.gap()
	}
}
