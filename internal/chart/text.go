package chart

import (
	"image/color"
	"math"
	"slices"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.com/diffeolab/internal/chart/page"
)

// textStyle is a style of text. Its methods return changed copies.
type textStyle struct{ text.Style }

func newTextStyle(size vg.Length) textStyle {
	t := textStyle{text.Style{Color: Ink, Font: font.Font{Size: size}, Handler: page.Text{}}}
	return t.aligned(text.XCenter, text.YCenter)
}

// em is the font size, the unit of all spacing.
func (t textStyle) em() vg.Length { return t.Font.Size }

func (t textStyle) scaled(by vg.Length) textStyle {
	t.Font.Size *= by
	return t
}

// small is for ticks and notes: 7 points beside 8.
func (t textStyle) small() textStyle { return t.scaled(0.875) }

func (t textStyle) bold() textStyle {
	t.Font.Weight = xfont.WeightBold
	return t
}

// coloured returns t in another colour.
func (t textStyle) coloured(c color.Color) textStyle {
	t.Color = c
	return t
}

// aligned returns t with another point of the text as its anchor.
func (t textStyle) aligned(x text.XAlignment, y text.YAlignment) textStyle {
	t.XAlign, t.YAlign = x, y
	return t
}

func (t textStyle) upright() textStyle {
	t.Rotation = math.Pi / 2
	return t
}

// Draw writes s with its anchor at (x, y).
func (t textStyle) Draw(c draw.Canvas, x, y vg.Length, s string) {
	if s != "" {
		c.FillText(t.Style, vg.Point{X: x, Y: y}, s)
	}
}

// room is the height of s and a gap beside it, or 0 for no text.
func (t textStyle) room(s string, gap vg.Length) vg.Length {
	if s == "" {
		return 0
	}
	return t.Height(s) + gap*t.em()
}

// linesIn returns how many lines fit in that height: at least one.
func (t textStyle) linesIn(height vg.Length) int { return max(1, int(height/t.FontExtents().Height)) }

func (t textStyle) widest(texts []string) (width vg.Length) {
	for _, s := range texts {
		width = max(width, t.Width(s))
	}
	return width
}

// wrap breaks s into lines no wider than width, at spaces where it can. If that
// takes more than most lines, the middle is left out, since long names tend to
// differ at their ends.
func (t textStyle) wrap(s string, width vg.Length, most int) string {
	var lines []string
	for paragraph := range strings.SplitSeq(s, "\n") {
		for rest := []rune(paragraph); len(rest) > 0; {
			n := t.fitting(rest, width)
			lines = append(lines, strings.TrimRight(string(rest[:n]), " "))
			rest = []rune(strings.TrimLeft(string(rest[n:]), " "))
		}
	}
	if len(lines) <= most {
		return strings.Join(lines, "\n")
	}
	rest := []rune(strings.Join(lines[most-1:], " "))
	const mostPerEm = 4 // Two ends of that many letters to the em are wider than any line.
	for keep := min(len(rest)/2, int(mostPerEm*width/t.em())); ; keep-- {
		last := string(rest[:keep]) + "…" + string(rest[len(rest)-keep:])
		if keep == 0 || t.Width(last) <= width {
			return strings.Join(append(lines[:most-1], last), "\n")
		}
	}
}

// fitting returns how many characters go on the next line: at least one.
func (t textStyle) fitting(chars []rune, width vg.Length) int {
	var used vg.Length
	afterBreak := 0
	for i, char := range chars {
		used += t.Width(string(char))
		if used > width && char != ' ' && i > 0 {
			if afterBreak > 0 {
				return afterBreak
			}
			return i
		}
		if char == ' ' || char == '_' {
			afterBreak = i + 1
		}
	}
	return len(chars)
}

func sameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
