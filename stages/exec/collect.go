package exec

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/stages/artifact"
)

const tableText = "table.csv"

var pictureExtensions = []string{".png", ".svg", ".pdf", ".jpg", ".gif"}

// collect checks that the program wrote what it was said to make.
func collect(job *pipeline.Job, makes string) error {
	files, err := content.Names(job.Path("."))
	if err != nil {
		return err
	}
	required := map[string]string{
		artifact.Table: artifact.TableFile, artifact.Model: artifact.ModelFile, artifact.Log: artifact.LogFile,
	}[makes]
	switch {
	case required == "" && len(files) == 0:
		return errors.New("the program wrote nothing to {out}")
	case required == "":
		for _, name := range files {
			if slices.Contains(pictureExtensions, path.Ext(name)) {
				job.Publish(name, pipeline.Figures)
			} else {
				job.Publish(name, pipeline.Results)
			}
		}
		return nil
	case slices.Contains(files, required):
		return nil
	case makes != artifact.Table:
		return fmt.Errorf("the program did not write {out}/%s", required)
	case !slices.Contains(files, tableText):
		return fmt.Errorf("the program wrote neither {out}/%s nor {out}/%s", tableText, required)
	}
	return convertTable(job.Path(tableText), job.Path(required))
}

// convertTable stores a CSV file as other stages read it. A program wrote it, so
// the first line is the header, whatever it holds.
func convertTable(from, to string) error {
	data, err := os.ReadFile(from)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return err
	}
	reader := csv.NewReader(bytes.NewReader(data))
	header, _, _ := bytes.Cut(data, []byte("\n"))
	if i := bytes.IndexAny(header, ";\t"); i >= 0 && !bytes.ContainsRune(header, ',') {
		reader.Comma = rune(header[i])
	}
	reader.TrimLeadingSpace, reader.LazyQuotes = reader.Comma != '\t', true
	rows, err := reader.ReadAll()
	if err != nil {
		return fmt.Errorf("%s: %w", tableText, err)
	}
	if len(rows) == 0 {
		return fmt.Errorf("%s is empty, without even a header", tableText)
	}
	var columns []table.Column
	for j, name := range rows[0] {
		name = cmp.Or(strings.TrimSpace(name), fmt.Sprint("column", j+1)) // pandas leaves its index unnamed
		cells := lists.Map(rows[1:], func(row []string) string { return strings.TrimSpace(row[j]) })
		columns = append(columns, convertColumn(name, cells))
	}
	return table.New(columns...).Write(to)
}

// convertColumn gives numbers if every cell is one or is empty, and otherwise text.
// Among numbers, NA is how R writes an empty cell.
func convertColumn(name string, cells []string) table.Column {
	numbers := table.Column{Name: name, Values: make([]table.Value, len(cells))}
	for i, cell := range cells {
		var isNumber bool
		if numbers.Values[i], isNumber = parseNumber(cell); !isNumber && cell != "" && cell != "NA" {
			return table.Texts(name, cells)
		}
	}
	if numbers.Kind() == table.KindNull && slices.Contains(cells, "NA") {
		return table.Texts(name, cells)
	}
	return numbers
}

// parseNumber takes digits with a leading zero, such as 007, for a label.
func parseNumber(cell string) (table.Value, bool) {
	if whole, err := strconv.ParseInt(cell, 10, 64); err == nil {
		return table.Int(whole), len(cell) == 1 || cell[0] != '0'
	}
	x, err := strconv.ParseFloat(cell, 64)
	if err != nil || strings.ContainsAny(cell, "_xX") {
		return table.Value{}, false
	}
	return table.Float(x), true
}
