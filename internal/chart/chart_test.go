package chart

import (
	"image/color"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

func TestTickLabelsStateTheirValuesAndDoNotOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	plain := strings.NewReplacer("−", "-", "⁻", "-", "×10", "e", "⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")
	for range 2000 {
		axis := Axis{Log: random.IntN(2) == 0}
		lo := math.Pow(10, 16*random.Float64()-8)
		span := interval{lo, lo * (1 + math.Pow(10, 9*random.Float64()-5))}
		if !axis.Log && random.IntN(2) == 0 {
			span.lo = -span.lo
		}
		labels, last := 0, math.Inf(-1)
		for _, tick := range axis.ticks(span, 200, func(string) vg.Length { return 20 }) {
			if tick.IsMinor() {
				continue
			}
			text := tick.Label
			if rest, ok := strings.CutPrefix(text, "10"); ok && strings.ContainsAny(rest, "⁰¹²³⁴⁵⁶⁷⁸⁹") && !strings.Contains(rest, "×") {
				text = "1×" + text
			}
			value, err := strconv.ParseFloat(plain.Replace(text), 64)
			at := 200 * spacing{axis.Log}.Normalize(span.lo, span.hi, value)
			if err != nil || math.Abs(value-tick.Value) > 1e-9*math.Abs(value) || at < -0.01 || at > 200.01 || at-last < 19.99 {
				t.Fatalf("%+v on %v, log %v: at %v after %v, %v", tick, span, axis.Log, at, last, err)
			}
			labels, last = labels+1, at
		}
		if labels < 2 {
			t.Fatalf("%v, log %v has %d labels", span, axis.Log, labels)
		}
	}
}

func TestAMethodKeepsItsColour(t *testing.T) {
	alone := Looks("rddl")[0]
	among := Looks("meaning", "RDDL, first cycle", "st-isomap", "isomap", "RDDL")
	if among[4].Colour != alone.Colour || among[1].Colour == alone.Colour || among[1].Dashes == nil || among[2].Colour == among[3].Colour {
		t.Errorf("rddl alone is %v; among others, %v", alone, among)
	}
	if IsMethod("meaning") || distance(among[0].Colour, alone.Colour) < distinct {
		t.Errorf("a series that is no method looks like one: %v", among[0])
	}
}

// seenWithout returns a colour as a dichromat sees it, by Viénot's projection in
// linear RGB, where red is the share of red in what replaces both red and green.
func seenWithout(red float64, c color.NRGBA) (yellow, blue float64) {
	linear := func(level uint8) float64 { return math.Pow(float64(level)/255, 2.2) }
	return 255 * math.Pow(red*linear(c.R)+(1-red)*linear(c.G), 1/2.2), float64(c.B)
}

func TestMethodsThatMeetDifferToColourBlindReaders(t *testing.T) {
	for _, names := range [][]string{
		{"pddl", "rddl", "pooled", "warping", "hybrid", "copy", "mean", "flow", "blurred-copy", "blurred-flow"},
		{"pca", "kpca", "isomap", "st-isomap", "warping", "truth", "auto", "tica", "ktica"},
		{"PDDL, residual", "RDDL, residual", "RDDL, eq. 8", "RDDL, eq. 9", "truth"},
	} {
		looks := Looks(names...)
		for i := range looks {
			for j := range i {
				for _, red := range []float64{0.11, 0.29} { // protanopia and deuteranopia
					y1, b1 := seenWithout(red, looks[i].Colour)
					y2, b2 := seenWithout(red, looks[j].Colour)
					if distance := math.Hypot(y1-y2, b1-b2); distance < 30 && (looks[i].Dashes == nil) == (looks[j].Dashes == nil) {
						t.Errorf("%s and %s are only %.0f levels apart", names[i], names[j], distance)
					}
				}
			}
		}
	}
}

func TestWrappedTextFits(t *testing.T) {
	random, style := rand.New(rand.NewPCG(2, 2)), newTextStyle(8)
	for range 300 {
		var text []rune
		for range random.IntN(120) {
			text = append(text, []rune("iW _φ左\n")[random.IntN(7)])
		}
		width, most := vg.Length(30+random.IntN(100)), 1+random.IntN(3)
		if wrapped := style.wrap(string(text), width, most); style.Width(wrapped) > width+1e-9 || strings.Count(wrapped, "\n") >= most {
			t.Fatalf("%q in %d lines of %v: %q", string(text), most, width, wrapped)
		}
	}
}

func TestErrorBarsSpanTheirEnds(t *testing.T) {
	area := vg.Rectangle{Max: vg.Point{X: 100, Y: 400}}
	axes := Axes{Y: Axis{Log: true, Min: new(1.0), Max: new(1e4)}} // 100 points to a decade
	p := axes.plot(newTextStyle(8), area.Size())
	for span, want := range map[interval]interval{
		{10, 100}: {100, 200}, {100, 10}: {100, 200}, {-5, 100}: {0, 200}, {-5, -1}: emptySpan(),
	} {
		var page recorder.Canvas
		errorBar(draw.Canvas{Canvas: &page, Rectangle: area}, p, Ink, 1, span, false)
		got := emptySpan()
		for _, action := range page.Actions {
			if stroke, ok := action.(*recorder.Stroke); ok {
				for _, part := range stroke.Path {
					got.include(math.Round(part.Pos.Y.Points()))
				}
			}
		}
		if got != want {
			t.Errorf("the bar of %v covers %v points, want %v", span, got, want)
		}
	}
}
