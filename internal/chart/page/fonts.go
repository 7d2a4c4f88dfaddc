package page

import (
	"fmt"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

const (
	regular font.Typeface = "LiberationSans"
	bold    font.Typeface = "LiberationSans-Bold"
	symbols font.Typeface = "DejaVuSans" // for what Liberation lacks
)

var fontFiles = map[font.Typeface][]byte{
	regular: liberationsansregular.TTF, bold: liberationsansbold.TTF, symbols: dejavusans.TTF,
}

var parsedFonts = sync.OnceValue(func() map[font.Typeface]*sfnt.Font {
	fonts := map[font.Typeface]*sfnt.Font{}
	for name, file := range fontFiles {
		parsed, err := sfnt.Parse(file)
		if err != nil {
			panic(err) // The fonts are built in.
		}
		fonts[name] = parsed
	}
	return fonts
})

// A run is a stretch of text in one font, on one baseline.
type run struct {
	text        string
	font        font.Font
	rise, width vg.Length
}

// runsOf splits a line of text wherever its font or baseline changes.
func runsOf(line string, f font.Font) (runs []run, width vg.Length) {
	for _, char := range norm.NFC.String(line) {
		next := cachedRun(char, f)
		width += next.width
		last := len(runs) - 1
		if last >= 0 && runs[last].font == next.font && runs[last].rise == next.rise {
			runs[last].text += next.text
			runs[last].width += next.width
		} else {
			runs = append(runs, next)
		}
	}
	return runs, width
}

type character struct {
	rune
	font.Font
}

// knownRuns maps a character to its run. Laying out a figure measures each many times.
var knownRuns sync.Map

func cachedRun(char rune, f font.Font) run {
	known, ok := knownRuns.Load(character{char, f})
	if !ok {
		known, _ = knownRuns.LoadOrStore(character{char, f}, runOf(char, f))
	}
	return known.(run)
}

// Raised and lowered characters are made from plain ones, so that the two
// signs of φ⁻¹ match although the font has only the second. Their size and
// their baselines are the usual ones, as shares of the font size.
const (
	superscripts = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱʲᵀ"
	subscripts   = "₀₁₂₃₄₅₆₇₈₉₊₋₍₎ₐₖₙₜₓᵢⱼ"

	scriptSize, superscriptRise, subscriptRise = 0.7, 0.36, -0.15
)

func runOf(char rune, f font.Font) run {
	f.Typeface = regular
	if f.Weight >= xfont.WeightSemiBold {
		f.Typeface = bold
	}
	small := font.From(f, scriptSize*f.Size)
	switch {
	case strings.ContainsRune(superscripts, char):
		return measured(norm.NFKD.String(string(char)), small, superscriptRise*f.Size)
	case strings.ContainsRune(subscripts, char):
		return measured(norm.NFKD.String(string(char)), small, subscriptRise*f.Size)
	case unicode.IsControl(char):
		return measured(" ", f, 0)
	case has(f.Typeface, char):
		return measured(string(char), f, 0)
	case has(symbols, char):
		return measured(string(char), font.Font{Typeface: symbols, Size: f.Size}, 0)
	}
	// Its code point keeps two names apart, which an empty box would not.
	return measured(fmt.Sprintf("[U+%04X]", char), small, 0)
}

func has(typeface font.Typeface, char rune) bool {
	const lastInPDF = 0xfffd // fpdf writes two bytes for a character.
	index, err := parsedFonts()[typeface].GlyphIndex(nil, char)
	return err == nil && index != 0 && char <= lastInPDF
}

func measured(text string, f font.Font, rise vg.Length) run {
	face := font.Face{Font: f, Face: parsedFonts()[f.Typeface]}
	return run{text, f, rise, face.Width(text)}
}
