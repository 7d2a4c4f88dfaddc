package publish

import (
	"encoding/csv"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/diffeolab/pipeline/experiment"
)

// tableReaders split the tables that can be compared with a tolerance into cells.
var tableReaders = map[string]func(string) ([][]string, error){".csv": readCSV, ".md": readMarkdown}

func readCSV(text string) ([][]string, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	return reader.ReadAll()
}

// A cell ends at a bar that is not escaped. The rule under the header is as
// wide as the widest cell, which a last digit can change.
var (
	markdownCell = regexp.MustCompile(`(?:\\.|[^|\\])+`)
	markdownRule = regexp.MustCompile(`^:?-+:?$`)
)

func readMarkdown(text string) ([][]string, error) {
	var rows [][]string
	for line := range strings.Lines(text) {
		cells := markdownCell.FindAllString(strings.TrimSpace(line), -1)
		for i, cell := range cells {
			cells[i] = markdownRule.ReplaceAllString(strings.TrimSpace(cell), "-")
		}
		rows = append(rows, cells)
	}
	return rows, nil
}

type comparer struct {
	experiment.Tolerance
	// rounded says that numbers are shown to few digits, so that the last may
	// differ by one however close they are. The CSV beside them is exact.
	rounded bool
}

// tables describes the first difference and counts the rest, or returns "".
func (c comparer) tables(before, now [][]string) string {
	if len(before) != len(now) {
		return fmt.Sprintf(" has %d rows, and now would have %d", len(before), len(now))
	}
	first, count := "", 0
	for row := range now {
		if len(before[row]) != len(now[row]) {
			return fmt.Sprintf(":%d: has %d columns, and now would have %d", row+1, len(before[row]), len(now[row]))
		}
		for column, cell := range now[row] {
			name := strconv.Itoa(column + 1)
			if column < len(now[0]) {
				name = strings.ReplaceAll(now[0][column], `\`, "")
			}
			if slices.Contains(c.Ignore, name) || c.cells(before[row][column], cell) {
				continue
			}
			count++
			if first == "" {
				first = fmt.Sprintf(":%d: %s is %q, and now would be %q", row+1, name, before[row][column], cell)
			}
		}
	}
	if count > 1 {
		first += fmt.Sprintf(" (%d cells differ)", count)
	}
	return first
}

var number = regexp.MustCompile(`[-+]?\d+(\.\d+)?([eE][-+]?\d+)?`)

// cells compares text exactly, and the numbers within it by the tolerance.
func (c comparer) cells(a, b string) bool {
	return a == b || slices.Equal(number.Split(a, -1), number.Split(b, -1)) &&
		slices.EqualFunc(number.FindAllString(a, -1), number.FindAllString(b, -1), c.numbers)
}

func (c comparer) numbers(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	allowed := c.Absolute + c.Relative*max(math.Abs(x), math.Abs(y))
	if c.rounded {
		allowed += 1.5 * max(lastDigit(a), lastDigit(b)) // admits a difference of one, and not of two
	}
	return a == b || errX == nil && errY == nil && math.Abs(x-y) <= allowed
}

// lastDigit returns the unit of a number's last decimal, or 0 if it has none.
func lastDigit(number string) float64 {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	_, decimals, hasDecimals := strings.Cut(mantissa, ".")
	if !hasDecimals {
		return 0
	}
	power, _ := strconv.Atoi(exponent)
	return math.Pow10(power - len(decimals))
}
