package render

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Markdown returns a GitHub table, padded so that it also reads as plain text.
func (d Display) Markdown() []byte {
	const widestPadding = 40 // so that one long cell does not widen every line
	lines := make([][]string, 2+d.Len())
	for _, c := range d {
		cells, width := make([]string, 1+len(c.Cells)), 3
		heading := c.Heading
		if c.Group.Text != "" { // Markdown has only one row of headings.
			heading.Text = c.Group.Text + " " + heading.Text
		}
		for i, cell := range append([]Cell{heading}, c.Cells...) {
			cells[i] = markdownText(cell.Text)
			if cell.Bold {
				cells[i] = "**" + cells[i] + "**"
			}
			width = min(max(width, utf8.RuneCountInString(cells[i])), widestPadding)
		}
		rule := strings.Repeat("-", width)
		if c.Numeric {
			rule = rule[1:] + ":"
		} else {
			width = -width
		}
		for i, cell := range append([]string{cells[0], rule}, cells[1:]...) {
			lines[i] = append(lines[i], fmt.Sprintf("%*s", width, cell))
		}
	}
	var file bytes.Buffer
	for _, cells := range lines {
		fmt.Fprintf(&file, "| %s |\n", strings.Join(cells, " | "))
	}
	return file.Bytes()
}

// An underscore inside a word is no markup, so names such as map_error stay plain.
var markup = regexp.MustCompile("[\\\\`*<>\\[\\]|&~$]|\\b_+|_+\\b")

func markdownText(s string) string {
	return markup.ReplaceAllStringFunc(oneLine(s), func(run string) string { return strings.Repeat(`\`+run[:1], len(run)) })
}

func oneLine(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}
