package usertable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
)

const (
	// sampleRows of a text file decide its separator and header.
	sampleRows = 200
	// mostTitleRows may stand above the header.
	mostTitleRows = 40
)

// findSeparator picks the separator under which most of the first rows have
// one number of cells, and returns those rows. Commas come after the others
// because they may be decimal, and spaces count only between numbers.
func findSeparator(text []byte) (rune, []record, error) {
	best, bestScore := ',', 0
	for _, separator := range "\t;,| " {
		sample, _ := sampleOf(text, separator)
		width, count := usualWidth(sample)
		if separator == ' ' && (bestScore > 0 || !slices.Contains(numericColumns(sample, width), true)) {
			break
		}
		if width > 1 && count > bestScore {
			best, bestScore = separator, count
		}
	}
	sample, err := sampleOf(text, best)
	return best, sample, err
}

func sampleOf(text []byte, separator rune) ([]record, error) {
	var sample []record
	for r, err := range records(text, separator) {
		if err != nil {
			return sample, err
		}
		r.cells = slices.Clone(r.cells)
		sample = append(sample, r)
		if len(sample) == sampleRows {
			break
		}
	}
	return sample, nil
}

// usualWidth returns the commonest number of cells, the larger on a tie, and how many rows have it.
func usualWidth(sample []record) (width, count int) {
	counts := map[int]int{}
	for _, r := range sample {
		n := len(r.cells)
		counts[n]++
		if counts[n] > count || counts[n] == count && n > width {
			width, count = n, counts[n]
		}
	}
	return width, count
}

// numericColumns marks the columns that hold numbers in the lower half of the sample.
func numericColumns(sample []record, width int) []bool {
	numeric := make([]bool, min(width, MaxColumns))
	for j := range numeric {
		var counts [3]int
		for _, r := range sample[len(sample)/2:] {
			counts[classify(r.cell(j))]++
		}
		numeric[j] = counts[number] > 0 && counts[number] >= 9*counts[word]
	}
	return numeric
}

// layout says where a text table's data are.
type layout struct {
	names      []string
	used       int // the cells that a row must have
	firstLine  int
	headerless bool
	// units is the row of units below the header, if there is one.
	units record
}

// isUnits recognises a row such as "s,mm,-": something other than a number
// above every numeric column, and nothing longer than a unit above the others.
func isUnits(r record, numeric []bool) bool {
	const longestUnit = 8 // bytes, as in "rad/s^2"
	for j, isNumeric := range numeric {
		cell := r.cell(j)
		if isNumeric && (cell == "" || classify(cell) == number || cell != "-" && isMissing(cell)) ||
			!isNumeric && (len(cell) > longestUnit || strings.ContainsAny(cell, "."+digits)) {
			return false
		}
	}
	// Above a lone numeric column, a word is as likely a slip.
	return slices.Contains(numeric, true) && (r.used() > 1 || strings.ContainsAny(r.cell(0), "[("))
}

// findLayout tells the header from the title lines above it and the data below.
func findLayout(sample []record, options Options) (layout, error) {
	width, _ := usualWidth(sample)
	// A comment is a header only if it has a word for each column.
	sample = lists.Where(sample, func(r record) bool { return !r.isComment || len(r.cells) == width })
	top := sample[:min(len(sample), mostTitleRows)]
	header, numeric := headerByNames(top, options.Known), numericColumns(sample, width)
	if header < 0 {
		header = headerByWords(top, numeric)
	}
	if header >= 0 && !options.Headerless {
		names := slices.Clone(top[header].cells)
		names[0] = strings.TrimSpace(strings.TrimPrefix(names[0], "#"))
		shape := layout{names: names, used: top[header].used(), firstLine: top[header].line + 1}
		if header+2 < len(sample) && isUnits(sample[header+1], numeric) {
			shape.units = sample[header+1]
			shape.firstLine = shape.units.line + 1
		}
		return shape, nil
	}
	first := slices.IndexFunc(sample, func(r record) bool { return len(r.cells) == width && !isTitle(r) })
	first = max(first, 0)
	if r := sample[first]; first > 0 && width == 2 && r.line == sample[first-1].line+1 && strings.Trim(r.cell(0)+r.cell(1), digits+"-") == "" {
		return layout{}, fmt.Errorf("line %d could be two whole numbers or one with a decimal comma: name each column in a header, and use decimal points", r.line)
	}
	used := 0
	for _, r := range sample[first:] {
		used = max(used, min(r.used(), width))
	}
	return layout{names: make([]string, width), used: used, firstLine: sample[first].line, headerless: true}, nil
}

func isTitle(r record) bool {
	return r.used() == 1 && len(r.cells) > 1 && classify(r.cells[0]) == word
}

// headerByNames returns the first row with the most known names, or -1.
func headerByNames(top []record, known []string) int {
	best, most := -1, 0
	for i, r := range top {
		keys := lists.Map(r.cells, naming.Key)
		count := len(lists.Where(known, func(name string) bool { return slices.Contains(keys, naming.Key(name)) }))
		// A known word may also label a detail above the table: "Time, 12:30".
		isData := slices.ContainsFunc(r.cells, func(cell string) bool { return classify(cell) == number })
		if count > most && (count > 1 || !isData && r.used() >= top[len(top)-1].used()) {
			best, most = i, count
		}
	}
	return best
}

// headerByWords returns the row that best names the columns, with words above
// numbers, or -1 if the table has no header.
func headerByWords(top []record, numeric []bool) int {
	hasNumbers, width := slices.Contains(numeric, true), 0
	for _, r := range top[len(top)/2:] {
		width = max(width, r.used())
	}
	best, most, dataRows := -1, 0, 0
	for i, r := range top {
		words, distinct := 0, map[string]bool{}
		for j, cell := range r.cells {
			if j < len(numeric) && numeric[j] && classify(cell) == word {
				words++
			}
			if cell != "" || j == 0 {
				distinct[cell] = true
			}
		}
		wide := 2*r.used() > width
		switch {
		case !wide:
		case words > 0 || !hasNumbers && best < 0 || i == 0 && countsColumns(r):
			afterGap := i > 0 && r.line > top[i-1].line+1
			if len(distinct) > most || len(distinct) == most && afterGap && dataRows == 0 {
				best, most = i, len(distinct)
			}
		case r.used() == width:
			dataRows++
			if dataRows > 1 || width > 2 {
				return best
			}
		}
	}
	return best
}

// countsColumns recognises the header 0, 1, 2, ... that pandas gives an array.
func countsColumns(r record) bool {
	cells := r.cells[:r.used()]
	if cells[0] == "" {
		cells = cells[1:]
	} else if len(cells) < 3 {
		return false
	}
	for j, cell := range cells {
		if cell != strconv.Itoa(j) {
			return false
		}
	}
	return true
}
