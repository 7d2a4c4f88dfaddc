package render

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// LaTeX returns a bare booktabs tabular that needs no other package.
func (d Display) LaTeX() []byte {
	lines := make([][]string, 1+d.Len())
	var alignments string
	for _, c := range d {
		lines[0] = append(lines[0], c.Heading.latex(false))
		longest := 0
		for i, cell := range c.Cells {
			longest = max(longest, utf8.RuneCountInString(cell.Text))
			lines[1+i] = append(lines[1+i], cell.latex(c.Numeric))
		}
		switch {
		case c.Numeric:
			alignments += "r"
		case longest > 45: // half a line of a page, so it is wrapped
			alignments += `p{0.3\linewidth}`
		default:
			alignments += "l"
		}
	}
	var file bytes.Buffer
	fmt.Fprintf(&file, "\\begin{tabular}{%s}\n\\toprule\n", alignments)
	file.WriteString(latexSpans(d.Spans()))
	for i, cells := range lines {
		fmt.Fprintf(&file, "%s \\\\\n", strings.Join(cells, " & "))
		if i == 0 {
			file.WriteString("\\midrule\n")
		}
	}
	file.WriteString("\\bottomrule\n\\end{tabular}\n")
	return file.Bytes()
}

func latexSpans(spans []Span) string {
	if spans == nil {
		return ""
	}
	var cells []string
	rules, before := "", 0
	for _, span := range spans {
		cells = append(cells, fmt.Sprintf(`\multicolumn{%d}{c}{%s}`, span.Columns, span.latex(false)))
		if span.Text != "" {
			rules += fmt.Sprintf(`\cmidrule(lr){%d-%d}`, before+1, before+span.Columns)
		}
		before += span.Columns
	}
	return strings.Join(cells, " & ") + " \\\\\n" + rules + "\n"
}

func (c Cell) latex(numeric bool) string {
	text := c.LaTeX
	switch {
	case text != "":
	case numeric && number.MatchString(c.Text):
		text = "$" + latexNumber(c.Text) + "$"
	default:
		text = LaTeXText(c.Text)
	}
	if c.Bold {
		return `{\bfseries\boldmath ` + text + "}"
	}
	return text
}

func latexNumber(s string) string {
	return latexNumbers.Replace(exponent.ReplaceAllString(s, `\times10^{$1$2}`))
}

// number matches what Show makes of numbers, and not a name that was put in the place of one.
var number = regexp.MustCompile(`^([-+./\de ±]|Inf)+$`)
var exponent = regexp.MustCompile(`e\+?(-?)0*(\d+)`)
var latexNumbers = strings.NewReplacer("±", `\pm`, "+Inf", `\infty`, "Inf", `\infty`)

// latexChars spells what is special to LaTeX. A bracket or star is braced, since
// at the start of a row it would be an argument of the \\ before it; a hyphen, so
// that --lag is not set as a dash.
var latexChars = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'[': `{[}`, ']': `{]}`, '*': `{*}`, '(': `{(}`, '"': `\texttt{"}`, '`': `\textasciigrave{}`,
	'–': `\textendash{}`, '—': `\textemdash{}`, '…': `\dots{}`, '‘': "`", '’': "'", '“': "``", '”': "''", '°': `\textdegree{}`,
	'ß': `\ss{}`, 'ø': `\o{}`, 'Ø': `\O{}`, 'æ': `\ae{}`, 'Æ': `\AE{}`, 'ł': `\l{}`, 'Ł': `\L{}`,
}

// latexMath spells the symbols that pdfLaTeX cannot read as they are.
var latexMath = map[rune]string{
	'α': `\alpha`, 'β': `\beta`, 'γ': `\gamma`, 'δ': `\delta`, 'ε': `\varepsilon`, 'ζ': `\zeta`, 'η': `\eta`, 'θ': `\theta`,
	'ι': `\iota`, 'κ': `\kappa`, 'λ': `\lambda`, 'μ': `\mu`, 'µ': `\mu`, 'ν': `\nu`, 'ξ': `\xi`, 'π': `\pi`, 'ρ': `\rho`,
	'σ': `\sigma`, 'τ': `\tau`, 'υ': `\upsilon`, 'φ': `\varphi`, 'ϕ': `\phi`, 'χ': `\chi`, 'ψ': `\psi`, 'ω': `\omega`,
	'Γ': `\Gamma`, 'Δ': `\Delta`, 'Θ': `\Theta`, 'Λ': `\Lambda`, 'Ξ': `\Xi`, 'Π': `\Pi`, 'Σ': `\Sigma`, 'Φ': `\Phi`,
	'Ψ': `\Psi`, 'Ω': `\Omega`, '−': `-`, '±': `\pm`, '×': `\times`, '·': `\cdot`, '≤': `\leq`, '≥': `\geq`, '≠': `\neq`,
	'≈': `\approx`, '∞': `\infty`, '→': `\rightarrow`, '←': `\leftarrow`, '↑': `\uparrow`, '↓': `\downarrow`, '∈': `\in`,
	'∘': `\circ`, '√': `\surd`, '∑': `\sum`, '⊂': `\subset`, '∂': `\partial`, '′': `{}'`, '‖': `\|`,
	'⟨': `\langle`, '⟩': `\rangle`, 'ℓ': `\ell`, '∇': `\nabla`, '∫': `\int`, '∝': `\propto`,
}

var latexAccents = map[rune]string{
	'\u0300': "`", '\u0301': "'", '\u0302': "^", '\u0303': "~", '\u0304': "=", '\u0307': ".", '\u0308': `"`,
	'\u030a': "r", '\u030b': "H", '\u030c': "v", '\u0306': "u", '\u0327': "c",
}

// LaTeXText spells s in ASCII. A character that plain LaTeX has no name for
// becomes its code point, where it would otherwise stop the compiler.
func LaTeXText(s string) string {
	var out strings.Builder
	for i, r := range norm.NFC.String(oneLine(s)) {
		plain, parts := norm.NFKD.String(string(r)), []rune(norm.NFD.String(string(r)))
		switch {
		case r == '(' && i > 0:
			out.WriteRune(r)
		case r == '-' && strings.HasSuffix(out.String(), "-"):
			out.WriteString("{}-")
		case latexChars[r] != "":
			out.WriteString(latexChars[r])
		case r <= unicode.MaxASCII:
			out.WriteRune(r)
		case latexMath[r] != "":
			out.WriteString("$" + latexMath[r] + "$")
		case strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀ", r):
			out.WriteString(`\textsuperscript{` + LaTeXText(plain) + "}")
		case strings.ContainsRune("₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", r):
			out.WriteString(`\textsubscript{` + LaTeXText(plain) + "}")
		case len(parts) == 2 && parts[0] <= unicode.MaxASCII && latexAccents[parts[1]] != "":
			fmt.Fprintf(&out, `\%s{%c}`, latexAccents[parts[1]], parts[0])
		case unicode.IsSpace(r):
			out.WriteByte(' ')
		default:
			fmt.Fprintf(&out, "{[}U+%04X{]}", r)
		}
	}
	return out.String()
}
