// Package render writes tables as CSV, Markdown and LaTeX. In each, text stays
// text: no cell can become a formula, markup or a command.
package render

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"strings"

	"example.com/diffeolab/internal/table"
)

// CSV returns t in full precision, with empty cells for nulls.
func CSV(t *table.Table) []byte {
	records := make([][]string, 1+t.Len())
	for _, c := range t.Columns {
		records[0] = append(records[0], escapeFormulas(c.Name))
		for i, v := range c.Values {
			cell := v.String()
			if v.Kind() == table.KindText {
				cell = escapeFormulas(cell)
			}
			records[1+i] = append(records[1+i], cell)
		}
	}
	var file bytes.Buffer
	_ = csv.NewWriter(&file).WriteAll(records) // A Buffer takes any write.
	return file.Bytes()
}

var (
	plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	// A spreadsheet set to semicolons starts a new cell after each of them.
	innerFormula = regexp.MustCompile(`([;\t\r\n][ "]*)([=@]|[-+][^\d.]|[-+][\d.]+[^\d.;])`)
)

// escapeFormulas puts an apostrophe before text that a spreadsheet would run as a
// formula. A number such as -0.2 is not one, and is left alone.
func escapeFormulas(s string) string {
	start := strings.TrimLeft(s, " \t\r\n")
	if start != "" && strings.ContainsRune("=+-@", rune(start[0])) && !plainNumber.MatchString(s) {
		s = "'" + s
	}
	return innerFormula.ReplaceAllString(s, "$1'$2")
}
