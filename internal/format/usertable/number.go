package usertable

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// cellKind is what a cell looks like on its own.
type cellKind uint8

const (
	blank cellKind = iota
	number
	word
)

func classify(cell string) cellKind {
	if isMissing(cell) {
		return blank
	}
	if len(cell) > 1 && cell[0] == '0' && strings.Trim(cell, digits) == "" {
		return word
	}
	if _, err := parseNumber(cell, func() byte { return '.' }); err != nil {
		return word
	}
	return number
}

const digits = "0123456789"

func isMissing(cell string) bool {
	if len(cell) > 4 {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "?":
		return true
	}
	return false
}

// parseNumber reads a cell. It asks for the decimal mark only about a cell such
// as 1,234, whose one mark could also group thousands; 0 means unknown.
func parseNumber(cell string, decimalMark func() byte) (float64, error) {
	if v, err := strconv.ParseFloat(cell, 64); err == nil && !strings.ContainsAny(cell, "xX") {
		if math.IsInf(v, 0) {
			return math.NaN(), nil
		}
		if openMark(cell) == 0 || decimalMark() != ',' {
			return v, nil
		}
	}
	if isMissing(cell) {
		return math.NaN(), nil
	}
	text := strings.Replace(norm.NFKC.String(cell), "−", "-", 1)
	mark := settledMark(text)
	if open := openMark(text); open != 0 {
		mark = decimalMark()
		if mark == 0 && open == ',' {
			return 0, fmt.Errorf("%q could have a decimal comma or a thousands separator: save the numbers with a decimal point", cell)
		} else if mark == 0 {
			mark = '.'
		}
	}
	if mark != 0 {
		pattern := numberPatterns()[mark]
		if parts := pattern.FindStringSubmatch(text); parts != nil {
			whole := strings.NewReplacer(",", "", ".", "", " ", "", "'", "").Replace(parts[1])
			if v, err := strconv.ParseFloat(whole+"."+parts[2]+parts[3], 64); err == nil {
				return v, nil
			}
		}
	}
	return 0, fmt.Errorf("%.40q is not a number", cell)
}

// numberPatterns matches a number's whole part, fraction and exponent, for each decimal mark.
var numberPatterns = sync.OnceValue(func() map[byte]*regexp.Regexp {
	const pattern = `^([+-]?(?:\d*|[1-9]\d{0,2}(?:[%s ']\d{3})+))(?:[%s](\d*))?([eE][+-]?\d+)?$`
	return map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(fmt.Sprintf(pattern, ",", ".")),
		',': regexp.MustCompile(fmt.Sprintf(pattern, ".", ",")),
	}
})

// openMark returns the mark in a cell of the form 1,234 or 12.345, else 0.
func openMark(cell string) byte {
	cell = strings.TrimLeft(cell, "+-")
	at := len(cell) - 4
	if at < 1 || at > 3 || cell[0] == '0' || cell[at] != '.' && cell[at] != ',' {
		return 0
	}
	for i := range len(cell) {
		if i != at && (cell[i] < '0' || cell[i] > '9') {
			return 0
		}
	}
	return cell[at]
}

// settledMark returns the decimal mark that a cell must be using if it is a
// number: its last mark, unless that repeats. It is 0 for text that cannot be one.
func settledMark(cell string) byte {
	if cell == "" || strings.Trim(cell, digits+"+-eE.,' ") != "" {
		return 0
	}
	last := strings.LastIndexAny(cell, ".,")
	if last < 0 {
		return '.'
	}
	if strings.IndexByte(cell, cell[last]) < last {
		return '.' + ',' - cell[last]
	}
	return cell[last]
}

// decimalMarks records which marks some cells have shown to be decimal.
type decimalMarks struct{ point, comma, openPoint bool }

func (m *decimalMarks) observe(cells []string) {
	for _, cell := range cells {
		if !strings.ContainsAny(cell, ".,") {
			continue
		}
		if open := openMark(cell); open != 0 {
			m.openPoint = m.openPoint || open == '.'
			continue
		}
		switch mark := settledMark(cell); {
		case mark == '.' && !m.point:
			m.point = classify(cell) == number
		case mark == ',' && !m.comma:
			m.comma = classify(cell) == number
		}
	}
}

// only returns the one mark that was seen, or 0.
func (m *decimalMarks) only() byte {
	switch {
	case m.point == m.comma:
		return 0
	case m.comma:
		return ','
	}
	return '.'
}
