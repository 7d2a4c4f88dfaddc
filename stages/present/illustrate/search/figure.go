package search

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/dds/grid"
	"example.com/diffeolab/internal/dds/rddl"
	"example.com/diffeolab/internal/frame"
)

// A trace is the search for the pixel (x, y), and a pair to draw it on.
type trace struct {
	Settings
	x, y          int
	wrapX         bool
	before, after frame.Image
	cycles        []rddl.Search
	truth         *grid.Candidate
}

var (
	areaLook      = chart.Look{Colour: chart.RGB(0x56b4e9)}
	pixelLook     = chart.Look{Colour: chart.RGB(0xf0e442), Marker: chart.Square}
	candidateLook = chart.Look{Colour: chart.Paper}
	bestLook      = chart.Look{Colour: chart.RGB(0xd55e00)}
	truthLook     = chart.Look{Colour: chart.Ink, Marker: chart.Star}
)

func (t trace) figure() chart.Figure {
	var costs []float64
	for _, cycle := range t.cycles {
		for _, c := range cycle.Candidates {
			costs = append(costs, c.Cost)
		}
	}
	scale := chart.NewScale("cost E (mean absolute difference)", costs)
	scale.Log = scale.Min > 0

	whole := view{right: t.before.Width, bottom: t.before.Height}
	areas := []chart.Panel{t.picture(t.before, whole, "frame before", func(o chart.Overlay, at placer) {
		for _, cycle := range t.cycles {
			t.outline(o, at, cycle)
		}
	})}
	grids := []chart.Panel{t.picture(t.after, whole, "frame after "+t.Rename(t.Command), func(o chart.Overlay, at placer) {
		o.Dot(at(float64(t.x), float64(t.y)), 1.6, pixelLook)
	})}
	for j, cycle := range t.cycles {
		title := fmt.Sprintf("cycle %d\nspacing %s px", j+1, chart.Number(max(cycle.SpacingX, cycle.SpacingY), 2))
		overlay := func(o chart.Overlay, at placer) { t.drawCycle(o, at, j) }
		areas = append(areas, t.picture(t.before, t.around(cycle), title, overlay))
		grids = append(grids, t.costs(cycle, scale))
	}

	f := chart.Figure{Rows: [][]chart.Panel{areas, grids}, Keys: []chart.Key{scale}, Legend: []chart.Entry{
		{Label: fmt.Sprintf("pixel s = (%d, %d)", t.x, t.y), Look: pixelLook, Point: true, Rimmed: true},
		{Label: "search area", Look: areaLook, Line: true},
		{Label: "candidate", Look: candidateLook, Point: true, Rimmed: true},
		{Label: "best candidate", Look: bestLook, Point: true, Rimmed: true},
	}}
	if t.truth != nil {
		best := t.cycles[len(t.cycles)-1].Best
		f.Legend = append(f.Legend, chart.Entry{Label: "true φ(s)", Look: truthLook, Point: true})
		miss := math.Hypot(best.X-t.truth.X, best.Y-t.truth.Y)
		f.Note = fmt.Sprintf("The last estimate is %s px from the truth.", chart.Number(miss, 2))
	}
	return f
}

// aspect is the shape of every panel.
func (t trace) aspect() float64 {
	return min(max(float64(t.before.Height)/float64(t.before.Width), 0.5), 1.5)
}

// A view is a rectangle of whole pixels, which may reach beyond the frame.
type view struct{ left, top, right, bottom int }

// placer puts a position in the frame on the picture.
type placer func(x, y float64) vg.Point

// around returns a view of the frame's shape that holds a cycle's search area.
func (t trace) around(cycle rddl.Search) view {
	width := int(math.Ceil(1.25*float64(t.Grid)*cycle.SpacingX)) + 2
	height := int(math.Round(float64(width*t.before.Height) / float64(t.before.Width)))
	height = max(height, int(math.Ceil(float64(t.Grid)*cycle.SpacingY))+1)
	left, top := int(math.Round(cycle.CentreX-float64(width-1)/2)), int(math.Round(cycle.CentreY-float64(height-1)/2))
	return view{left, top, left + width, top + height}
}

func (t trace) picture(im frame.Image, v view, title string, overlay func(chart.Overlay, placer)) chart.Picture {
	rgb := im.WithChannels(3)
	width, height := v.right-v.left, v.bottom-v.top
	return chart.Picture{
		Title: title, Aspect: t.aspect(),
		Image: chart.Paint(width, height, func(x, y int) color.NRGBA {
			x, y = x+v.left, y+v.top
			if t.wrapX {
				x = (x%im.Width + im.Width) % im.Width
			}
			if x < 0 || x >= im.Width || y < 0 || y >= im.Height {
				return chart.Nothing
			}
			pixel := rgb.Pix[3*(y*im.Width+x):]
			return color.NRGBA{pixel[0], pixel[1], pixel[2], 255}
		}),
		Overlay: func(o chart.Overlay) {
			overlay(o, func(x, y float64) vg.Point {
				return o.At((x-float64(v.left)+0.5)/float64(width), (y-float64(v.top)+0.5)/float64(height))
			})
		},
	}
}

func (t trace) outline(o chart.Overlay, at placer, cycle rddl.Search) {
	across, down := float64(t.Grid)*cycle.SpacingX/2, float64(t.Grid)*cycle.SpacingY/2
	edge := func(x, y float64) vg.Point { return at(cycle.CentreX+x*across, cycle.CentreY+y*down) }
	o.Trace(areaLook.Colour, edge(0, -1), edge(1, -1), edge(1, 1), edge(-1, 1), edge(-1, -1), edge(0, -1))
}

func (t trace) drawCycle(o chart.Overlay, at placer, j int) {
	cycle := t.cycles[j]
	t.outline(o, at, cycle)
	for _, c := range cycle.Candidates {
		o.Dot(at(c.X, c.Y), min(1, 6/vg.Length(t.Grid)), candidateLook)
	}
	o.Dot(at(cycle.Best.X, cycle.Best.Y), 2, bestLook)
	if t.truth != nil {
		o.Dot(at(t.truth.X, t.truth.Y), 1.4, truthLook)
	}
}

// costs lays the candidates out by their displacement from the pixel.
func (t trace) costs(cycle rddl.Search, scale chart.Scale) *chart.Axes {
	var xs, ys []float64
	for _, c := range cycle.Candidates {
		xs = append(xs, c.X)
		ys = append(ys, c.Y)
	}
	xs, ys = slices.Compact(slices.Sorted(slices.Values(xs))), slices.Compact(slices.Sorted(slices.Values(ys)))
	axis := func(label string, positions []float64, origin int) chart.Axis {
		a := chart.Axis{Label: label, Ticks: []float64{0, float64(len(positions) - 1)}}
		for _, p := range positions {
			a.Categories = append(a.Categories, chart.Number(math.Round(100*(p-float64(origin)))/100, 4))
		}
		return a
	}
	cells := chart.Cells{Scale: scale}
	for range ys {
		cells.Values = append(cells.Values, slices.Repeat([]float64{math.NaN()}, len(xs)))
	}
	for _, c := range cycle.Candidates {
		cells.Values[slices.Index(ys, c.Y)][slices.Index(xs, c.X)] = c.Cost
	}
	a := &chart.Axes{X: axis("Δx (px)", xs, t.x), Y: axis("Δy (px)", ys, t.y), Aspect: t.aspect()}
	if t.cycles[0].SpacingX != cycle.SpacingX {
		a.Y.Label = ""
	}
	column, row := slices.Index(xs, cycle.Best.X), slices.Index(ys, cycle.Best.Y)
	a.Add(cells, chart.Points{X: []float64{float64(column)}, Y: []float64{float64(row)}, Look: bestLook})
	return a
}
