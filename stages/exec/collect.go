package exec

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"slices"
	"strconv"

	"example.com/diffeolab/internal/format/usertable"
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

// convertTable stores a text table as other stages read it.
func convertTable(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	text, err := usertable.Parse(tableText, data, usertable.Options{})
	if err != nil {
		return err
	}
	var columns []table.Column
	for _, c := range text.Columns {
		columns = append(columns, convertColumn(c))
	}
	return table.New(columns...).Write(to)
}

// convertColumn takes the narrowest type that holds every cell.
func convertColumn(c *usertable.Column) table.Column {
	numbers, err := c.Numbers()
	blank := err == nil && !slices.ContainsFunc(numbers, func(x float64) bool { return !math.IsNaN(x) })
	if !blank && (err != nil || !c.IsNumeric()) {
		return table.Texts(c.Name, c.Text())
	}
	integers := make([]int64, len(numbers))
	for i, cell := range c.Text() {
		if integers[i], err = strconv.ParseInt(cell, 10, 64); err != nil {
			return table.Floats(c.Name, numbers)
		}
	}
	return table.Ints(c.Name, integers)
}
