package render

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"example.com/diffeolab/internal/table"
)

func TestCSVDisarmsFormulasOnly(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-1+2": "'-1+2", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t'=1", "a;=1": "a;'=1",
		"-0.2": "-0.2", "+3": "+3", "-1e-3": "-1e-3", "pan-left": "pan-left", "a = b": "a = b", `"x",y`: `"x",y`,
	} {
		records, err := csv.NewReader(bytes.NewReader(CSV(table.New(table.Texts(text, []string{text}), table.Floats("n", []float64{-0.5}))))).ReadAll()
		if err != nil || records[0][0] != want || !slices.Equal(records[1], []string{want, "-0.5"}) {
			t.Errorf("%q: got %q, %v; want %q", text, records, err, want)
		}
	}
}

func TestRounding(t *testing.T) {
	for _, c := range []struct {
		values []float64
		want   []string
	}{
		{[]float64{0.07412, 0.1171, math.NaN()}, []string{"0.0741", "0.1171", "–"}},
		{[]float64{0.25, 1}, []string{"0.25", "1.00"}},
		{[]float64{1.0 / 3, 0.2}, []string{"1/3", "1/5"}},
		{[]float64{1.23456e-7, 123456.7}, []string{"1.23e-07", "123457"}},
		{[]float64{math.Copysign(0, -1), -1234.5678}, []string{"0", "-1235"}},
	} {
		got := Show(table.New(table.Floats("x", c.values)), 3)[0].Cells
		if !slices.EqualFunc(got, c.want, func(c Cell, text string) bool { return c.Text == text }) {
			t.Errorf("%v: got %v, want %q", c.values, got, c.want)
		}
	}
}

func awkward() Display {
	return Show(table.New(
		table.Texts("a_b", []string{`[\input{x}] 5% & $#^~`, "*<b>|_i_\n--é 左", "φ⁻¹"}),
		table.Floats("e", []float64{-1.5, 2e-9, math.Inf(1)}),
		table.Floats("e_ci", []float64{0.25, math.NaN(), math.NaN()}),
	), 3)
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	lines := bytes.Split(awkward().Markdown(), []byte("\n"))
	for i, cell := range []string{`| \[\\input{x}\] 5% \& \$#^\~ | -1.5 ± 0.25 |`, `| \*\<b\>\|\_i\_ --é 左`} {
		if !bytes.HasPrefix(lines[2+i], []byte(cell)) {
			t.Errorf("got %s, want %s", lines[2+i], cell)
		}
	}
}

func TestLaTeXKeepsTextAsText(t *testing.T) {
	const want = `\begin{tabular}{lr}
\toprule
a\_b & e \\
\midrule
{[}\textbackslash{}input\{x\}{]} 5\% \& \$\#\textasciicircum{}\textasciitilde{} & $-1.5 \pm 0.25$ \\
{*}\textless{}b\textgreater{}\textbar{}\_i\_ -{}-\'{e} {[}U+5DE6{]} & $2\times10^{-9}$ \\
$\varphi$\textsuperscript{$-$}\textsuperscript{1} & $\infty$ \\
\bottomrule
\end{tabular}
`
	if got := string(awkward().LaTeX()); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestEveryCharacterCompiles(t *testing.T) {
	if exec.Command("kpsewhich", "booktabs.sty").Run() != nil {
		t.Skip("needs pdflatex and booktabs")
	}
	var cells []string
	for chars := range slices.Chunk(slices.Concat(runes(0, 0x3ff), runes(0x1d40, 0x1dbf), runes(0x2000, 0x2270), []rune("⟨⟩")), 16) {
		cells = append(cells, string(chars))
	}
	dir := t.TempDir()
	document := slices.Concat([]byte(`\documentclass{article}\usepackage{booktabs}\begin{document}`),
		awkward().LaTeX(), Show(table.New(table.Texts("all", cells)), 3).LaTeX(), []byte(`\end{document}`))
	if err := os.WriteFile(filepath.Join(dir, "table.tex"), document, 0o644); err != nil {
		t.Fatal(err)
	}
	latex := exec.Command("pdflatex", "-halt-on-error", "-draftmode", "table.tex")
	latex.Dir = dir
	if log, err := latex.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, log)
	}
}

func runes(from, to rune) (all []rune) {
	for r := from; r <= to; r++ {
		all = append(all, r)
	}
	return all
}
