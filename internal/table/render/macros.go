package render

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"example.com/diffeolab/internal/invalid"
	"example.com/diffeolab/internal/table"
)

var macroName = regexp.MustCompile(`^[A-Za-z]+$`)

// Macros returns a LaTeX command for each column of t, which d shows and which has one row.
func (d Display) Macros(t *table.Table) ([]byte, error) {
	if t.Len() != 1 {
		return nil, invalid.Setting("macros", "needs a table of one row, not %d: use summarise without group", t.Len())
	}
	for _, c := range t.Columns {
		if c.Values[0].IsNull() && !strings.HasSuffix(c.Name, IntervalSuffix) {
			return nil, invalid.Setting("macros", "%s has no value", c.Name)
		}
	}
	var file bytes.Buffer
	for _, c := range d {
		if !macroName.MatchString(c.Heading.Text) {
			return nil, invalid.Setting("macros", "%q cannot name a macro, which takes only the letters A to Z", c.Heading.Text)
		}
		body := c.Cells[0].latex(false)
		if c.Numeric && number.MatchString(c.Cells[0].Text) {
			body = `\ensuremath{` + latexNumber(c.Cells[0].Text) + "}"
		}
		fmt.Fprintf(&file, "\\newcommand{\\%s}{%s}\n", c.Heading.Text, body)
	}
	return file.Bytes(), nil
}
