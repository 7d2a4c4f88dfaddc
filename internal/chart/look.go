package chart

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Look is how one series is drawn. Series differ in marker as well as colour,
// so that they can be told apart in grey.
type Look struct {
	Colour color.NRGBA
	Dashes []vg.Length
	Marker Marker
}

// Marker is the shape of a point.
type Marker int

// The markers.
const (
	Circle Marker = iota
	Square
	Triangle
	Diamond
	Wedge
	Star
	markerCount
)

var dashPatterns = [][]vg.Length{nil, {4, 2}, {1.2, 1.4}, {5, 1.5, 1.2, 1.5}}

type method struct {
	name, title string
	look        Look
}

// methods gives each method its one colour, from the palettes of Okabe and Ito
// and of Paul Tol, both made for colour-blind readers. Baselines of prediction
// are dashed.
var methods = []method{
	{"pddl", "PDDL", Look{RGB(0xd55e00), nil, Square}},
	{"rddl", "RDDL", Look{RGB(0x0072b2), nil, Circle}},
	{"pooled", "pooled", Look{RGB(0x009e73), nil, Triangle}},
	{"state", "state", Look{RGB(0xcc79a7), nil, Wedge}},
	{"warping", "warping", Look{RGB(0xe69f00), nil, Diamond}},
	{"hybrid", "hybrid", Look{RGB(0x882255), nil, Star}},
	{"copy", "copy", Look{RGB(0x707070), dashPatterns[1], Wedge}},
	{"mean", "mean", Look{RGB(0xababab), dashPatterns[2], Square}},
	{"pca", "PCA", Look{RGB(0x88ccee), nil, Square}},
	{"kpca", "KPCA", Look{RGB(0x117733), nil, Triangle}},
	{"isomap", "Isomap", Look{RGB(0x332288), nil, Circle}},
	{"st-isomap", "ST-Isomap", Look{RGB(0xaa4499), nil, Wedge}},
	{"auto", "auto", Look{RGB(0xd55e00), nil, Star}},
	{"ktica", "kernel TICA", Look{RGB(0x0072b2), dashPatterns[1], Diamond}},
	{"tica", "TICA", Look{RGB(0x44aa99), dashPatterns[2], Triangle}},
	{"flow", "flow", Look{RGB(0x3a3a3a), dashPatterns[3], Diamond}},
	{"blurred-flow", "blurred flow", Look{RGB(0x8c6d46), dashPatterns[1], Triangle}},
	{"blurred-copy", "blurred copy", Look{RGB(0x56b4e9), dashPatterns[2], Circle}},
	{"truth", "truth", Look{RGB(0x000000), dashPatterns[3], Star}},
}

// otherColours are for series that are not methods (mostly Tol's).
var otherColours = []uint32{0x004488, 0xddaa33, 0xbb5566, 0x66ccee, 0x228833, 0x555555, 0xcc99dd}

// methodOf returns the method whose name is the first word of a series' name,
// in any letter case, or -1.
func methodOf(name string) int {
	name = strings.Replace(strings.ToLower(name), "st_isomap", "st-isomap", 1)
	name = strings.TrimPrefix(name, "diffeomorphic ")
	return slices.IndexFunc(methods, func(m method) bool {
		rest, ok := strings.CutPrefix(name, m.name)
		return ok && strings.IndexFunc(rest, unicode.IsLetter) != 0
	})
}

// IsMethod reports whether a series of that name takes a method's colour.
func IsMethod(name string) bool { return methodOf(name) >= 0 }

// Title returns a name as it is printed: RDDL for rddl, 80×60 for 80x60, and any
// other as it is.
func Title(name string) string {
	for _, m := range methods {
		if m.name == name {
			return m.title
		}
	}
	width, height, _ := strings.Cut(name, "x")
	if width != "" && height != "" && strings.Trim(width+height, "0123456789") == "" {
		return width + "×" + height
	}
	return name
}

// Looks returns a look for each series of a figure. A series whose name starts
// with a method's name has that method's colour. Further series of the same
// method, such as "RDDL, first cycle", get dashes and a colour that no other has.
func Looks(names ...string) []Look {
	looks := make([]Look, len(names))
	seen := map[int]int{}
	var used []color.NRGBA
	// A method's plain name takes its plain look, wherever it is listed.
	plain := func(name string, m int) bool { return m >= 0 && strings.EqualFold(name, methods[m].name) }
	for _, name := range names {
		m := methodOf(name)
		if plain(name, m) {
			seen[m] = 1
		}
		if m >= 0 {
			used = append(used, methods[m].look.Colour)
		}
	}
	spare, taken := spareColours(used), 0
	for i, name := range names {
		m, n := methodOf(name), 0
		if !plain(name, m) {
			n = seen[m]
			seen[m]++
		}
		switch {
		case m < 0:
			looks[i] = Look{Dashes: dashPatterns[n/len(spare)%len(dashPatterns)], Marker: Marker(n) % markerCount}
		case n == 0:
			looks[i] = methods[m].look
			continue
		default:
			marker := (methods[m].look.Marker + Marker(2*n+n/3)) % markerCount // Visits all six, unlike ones in turn.
			looks[i] = Look{Dashes: dashPatterns[n%len(dashPatterns)], Marker: marker}
		}
		looks[i].Colour = RGB(spare[taken%len(spare)])
		taken++
	}
	return looks
}

// Thin lines whose colours are fewer levels apart than this are easily confused.
const distinct = 75

// spareColours returns the other colours, each the least like those in use and those
// before it. It leaves out any that is too like one, but keeps at least two.
func spareColours(used []color.NRGBA) (spare []uint32) {
	if len(used) == 0 {
		return otherColours
	}
	gap := func(hex uint32) float64 {
		least := math.Inf(1)
		for _, c := range used {
			least = min(least, distance(RGB(hex), c))
		}
		return least
	}
	for {
		next := slices.MaxFunc(otherColours, func(a, b uint32) int { return cmp.Compare(gap(a), gap(b)) })
		if len(spare) >= 2 && gap(next) < distinct {
			return spare
		}
		spare, used = append(spare, next), append(used, RGB(next))
	}
}

func distance(a, b color.NRGBA) float64 {
	red, green, blue := float64(a.R)-float64(b.R), float64(a.G)-float64(b.G), float64(a.B)-float64(b.B)
	return math.Hypot(math.Hypot(red, green), blue)
}

// OrderedLooks returns n looks from dark to light, for the values of a number.
func OrderedLooks(n int) []Look {
	looks := make([]Look, n)
	for i := range looks {
		// The ramp's last tenth is too pale for a line.
		looks[i] = Look{Colour: Viridis.At(0.88 * float64(i) / float64(max(n-1, 1))), Marker: Marker(i) % markerCount}
	}
	return looks
}

const lineWidth = 1.1

func (l Look) line() draw.LineStyle {
	return draw.LineStyle{Color: l.Colour, Width: lineWidth, Dashes: l.Dashes}
}

func (l Look) glyph(radius vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: l.Colour, Radius: radius, Shape: l.Marker}
}

// drawRimmed draws the marker so that it shows on any background.
func (l Look) drawRimmed(c draw.Canvas, at vg.Point, radius vg.Length) {
	rim := Look{Colour: Ink, Marker: l.Marker}
	if l.Colour == Ink {
		rim.Colour = Paper
	}
	c.DrawGlyph(rim.glyph(radius*1.15+0.35), at)
	c.DrawGlyph(l.glyph(radius), at)
}

// polygons are the markers with corners, of which gonum fills only two. Each has
// about the area of a circle of radius 1. Every second corner is drawn inward.
var polygons = [markerCount]struct {
	corners             int
	turn, outer, inward float64
}{
	Square: {4, 0.125, 1.25, 1}, Triangle: {3, 0, 1.4, 1}, Diamond: {4, 0, 1.3, 1},
	Wedge: {3, 0.5, 1.4, 1}, Star: {10, 0, 1.55, 0.48},
}

// DrawGlyph implements draw.GlyphDrawer.
func (m Marker) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	if m == Circle {
		draw.CircleGlyph{}.DrawGlyph(c, style, at)
		return
	}
	shape := polygons[m]
	corners := make([]vg.Point, shape.corners)
	for i := range corners {
		sin, cos := math.Sincos(2 * math.Pi * (shape.turn + float64(i)/float64(shape.corners)))
		reach := style.Radius * vg.Length(shape.outer*math.Pow(shape.inward, float64(i%2)))
		corners[i] = at.Add(vg.Point{X: vg.Length(sin), Y: vg.Length(cos)}.Scale(reach))
	}
	c.FillPolygon(style.Color, corners)
}
