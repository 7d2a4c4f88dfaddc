package render

import (
	"math"
	"strings"
	"testing"

	"example.com/diffeolab/internal/table"
)

func scores() *table.Table {
	return table.New(
		table.Texts("log", []string{"a", "a", "$b$"}), table.Ints("horizon", []int{1, 2, 1}),
		table.Floats("pddl rmse", []float64{0.3, 0.2, 0.20001}), table.Floats("pddl gain", []float64{1, 2, 3}),
		table.Floats("rddl rmse", []float64{0.1, 0.4, 0.5}), table.Floats("rddl gain", []float64{4, 1, 0}),
	)
}

func TestTheBestValuesAreBold(t *testing.T) {
	rmse, gain := []string{"rmse"}, []string{"gain"}
	for want, style := range map[string]Style{
		"..x. x... x...": {BoldLowest: rmse}, // The last two of pddl are printed alike.
		"...x .... .x..": {BoldHighest: gain},
		"..xx xx.. xx..": {BoldLowest: rmse, BoldHighest: gain, BoldAcross: true},
		"..x. x... x.x.": {BoldLowest: rmse, BoldWithin: []string{"log"}},
		"...x .x.. .x..": {BoldHighest: []string{"*"}, BoldAcross: true},
	} {
		style.Digits = 3
		d, err := style.Show(scores())
		if err != nil {
			t.Fatal(err)
		}
		rows := make([]string, d.Len())
		for _, c := range d[2:] {
			for row, cell := range c.Cells {
				rows[row] += map[bool]string{true: "x", false: "."}[cell.Bold]
			}
		}
		if got := strings.Join(rows, " "); got != want {
			t.Errorf("%+v: got %s, want %s", style, got, want)
		}
	}
}

func TestHeadersNamesAndOnlyTheUsersOwnLaTeX(t *testing.T) {
	d, err := Style{
		Digits: 3, Headers: []string{"pddl", "rddl"}, BoldHighest: []string{"rddl gain"},
		Names: map[string]string{"rddl": "RDDL", "2": "50% e"}, LaTeX: map[string]string{"horizon": `$\ell$`},
	}.Show(scores())
	if err != nil {
		t.Fatal(err)
	}
	got := string(d.LaTeX()) + string(d.Markdown())
	for _, want := range []string{
		`\multicolumn{2}{c}{} & \multicolumn{2}{c}{pddl} & \multicolumn{2}{c}{RDDL} \\`, `\cmidrule(lr){3-4}\cmidrule(lr){5-6}`,
		`log & $\ell$ & rmse & gain & rmse & gain \\`, `{\bfseries\boldmath $4$}`, `\$b\$ &`, `50\% e`, "| RDDL gain |", "**4**",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
	for _, style := range []Style{{BoldLowest: []string{"rsme"}}, {Headers: []string{"pd"}}, {BoldWithin: []string{"x"}}} {
		if _, err := style.Show(scores()); err == nil {
			t.Errorf("%+v was accepted", style)
		}
	}
}

func TestMacros(t *testing.T) {
	one := func(name string, x float64) table.Column { return table.Floats(name, []float64{x}) }
	row := table.New(one("Error", 0.07412), one("Error_ci", 0.0021), one("Gap", 2e-9), table.Texts("Best", []string{"a_b%"}))
	const want = `\newcommand{\Error}{\ensuremath{0.0741 \pm 0.0021}}
\newcommand{\Gap}{\ensuremath{2\times10^{-9}}}
\newcommand{\Best}{a\_b\%}
`
	if got, err := Show(row, 3).Macros(row); string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	for _, bad := range []*table.Table{scores(), table.New(one("Error8", 1)), table.New(one("Error", math.NaN()))} {
		if _, err := Show(bad, 3).Macros(bad); err == nil {
			t.Errorf("%v was accepted", bad.Names())
		}
	}
}
