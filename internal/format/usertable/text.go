package usertable

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"example.com/diffeolab/internal/naming"
)

// Decode turns a file's bytes into UTF-8, honouring a byte-order mark.
func Decode(path string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(textunicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return nil, fmt.Errorf("%s, line %d: this is not UTF-8 text: save the file as UTF-8", path, bytes.Count(text, []byte("\n"))+1)
	}
	return text, nil
}

// Parse reads a text table from memory. Path is used in messages.
func Parse(path string, data []byte, options Options) (*Table, error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return nil, fmt.Errorf("%s is a spreadsheet or an archive, not a text table: save it as CSV", path)
	}
	text, err := Decode(path, data)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	t := &Table{Path: path, lines: []int32{}}
	var sample []record
	if t.separator, sample, err = findSeparator(text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if len(sample) == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	shape, err := findLayout(sample, options)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	if len(shape.names) > MaxColumns {
		return nil, fmt.Errorf("%s has %d columns, past the limit of %d", path, len(shape.names), MaxColumns)
	}
	t.Headerless = shape.headerless
	for j, name := range shape.names {
		_, unit := splitUnit("in " + shape.units.cell(j))
		t.Columns = append(t.Columns, &Column{Name: name, table: t, text: []string{}, unit: unit})
	}
	if shape.units.line > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Line %d of the table holds units, not data.", shape.units.line))
	}
	if err := t.fill(text, shape, options); err != nil {
		return nil, err
	}
	return t, t.nameColumns()
}

// fill reads the rows below the header.
func (t *Table) fill(text []byte, shape layout, options Options) error {
	unfinishedLine := bytes.Count(text, []byte("\n")) + 1
	for r, err := range records(text, t.separator) {
		if err != nil {
			return fmt.Errorf("%s: %w", t.Path, err)
		}
		switch {
		case r.line < shape.firstLine, r.isComment:
			continue
		case r.used() > len(t.Columns), len(r.cells) < shape.used && !options.Ragged && r.line != unfinishedLine:
			return fmt.Errorf("%s, line %d has %d cells, but the table has %d columns: check its separators and quotes", t.Path, r.line, len(r.cells), shape.used)
		case len(r.cells) < shape.used && r.line == unfinishedLine && (options.IsWhole == nil || !options.IsWhole(t, r.cells)):
			t.Notes = append(t.Notes, fmt.Sprintf("The table is cut off: its last row, on line %d, is incomplete and was left out.", r.line))
			continue
		case (t.rows+1)*len(t.Columns) > MaxCells:
			return fmt.Errorf("%s is past the limit of %d cells", t.Path, MaxCells)
		}
		for j, c := range t.Columns {
			c.text = append(c.text, r.cell(j))
		}
		t.lines = append(t.lines, int32(r.line))
		t.rows++
	}
	if t.rows > 1 {
		last, before := t.Columns[0].text[t.rows-1], t.Columns[0].text[:t.rows-1]
		if slices.Contains([]string{"total", "totals", "sum", "average", "mean"}, naming.Key(last)) && !slices.Contains(before, last) {
			return fmt.Errorf("%s is a row of totals, not data: remove it", t.Where(t.rows-1))
		}
	}
	return nil
}

// nameColumns drops the empty columns that trailing separators leave, names the
// unnamed by position, and refuses a name that stands twice.
func (t *Table) nameColumns() error {
	for len(t.Columns) > 1 {
		last := t.Columns[len(t.Columns)-1]
		if last.Name != "" || slices.ContainsFunc(last.text, func(cell string) bool { return cell != "" }) {
			break
		}
		t.Columns = t.Columns[:len(t.Columns)-1]
	}
	seen := map[string]bool{}
	for j, c := range t.Columns {
		switch {
		case c.Name == "" && j == 0 && !t.Headerless:
			c.Name = "index" // as pandas and R leave it
		case c.Name == "":
			c.Name = "column" + strconv.Itoa(j+1)
		case seen[c.Name]:
			return fmt.Errorf("%s has two columns named %q: rename one", t.Path, c.Name)
		}
		seen[c.Name] = true
	}
	return nil
}

// record is a row of a text file.
type record struct {
	line  int
	cells []string
	// isComment marks a line of words after a "#", among numbers separated by spaces.
	isComment bool
}

func (r record) cell(j int) string {
	if j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

// used is the number of cells up to the last filled one.
func (r record) used() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

// records yields the rows that are not blank. Their cells are valid until the next.
func records(text []byte, separator rune) func(yield func(record, error) bool) {
	return func(yield func(record, error) bool) {
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
		// The reader would take an empty cell's tab for leading space.
		reader.TrimLeadingSpace = separator != '\t'
		for {
			cells, err := reader.Read()
			if err == io.EOF {
				return
			} else if err != nil {
				yield(record{}, err)
				return
			}
			for j, cell := range cells {
				cells[j] = clean(cell)
			}
			line, _ := reader.FieldPos(0)
			r := record{line: line, cells: cells, isComment: separator == ' ' && cells[0] == "#"}
			if separator == ' ' {
				r.cells = slices.DeleteFunc(cells, func(cell string) bool { return cell == "" || cell == "#" })
			}
			if r.used() == 0 || r.used() == 1 && strings.HasPrefix(cells[0], "```") {
				continue
			}
			if !yield(r, nil) {
				return
			}
		}
	}
}

func clean(cell string) string {
	cell = strings.TrimFunc(cell, func(r rune) bool { return r == 0 || unicode.IsSpace(r) })
	return norm.NFC.String(strings.ReplaceAll(cell, "\u00a0", " "))
}
