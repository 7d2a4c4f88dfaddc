package gather

import (
	"encoding/json"
	"os"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/internal/table/render"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// CSVFile is a table's, or a figure's, data as text.
const CSVFile = "table.csv"

// DisplayFile holds a render.Display for the report. It is not published.
const DisplayFile = "display.json"

// FooterFile holds, for the report, the small print that a figure left to its caption.
const FooterFile = "footer.txt"

// Finish shapes a table, and publishes it in all four formats.
func (s Shape) Finish(job *pipeline.Job, t *table.Table) error {
	shaped, err := s.Apply(t)
	if err != nil {
		return err
	}
	if shaped.Len() == 0 && t.Len() > 0 {
		job.Warnf("The table is empty: no row passes the filter %q.", s.Filter)
	}
	if n := query.CountMissing(shaped); n > 0 {
		job.Warnf("Points are missing from %d of the table's %d rows; its missing column says why.", n, shaped.Len())
	}
	files, err := Write(job, shaped, s.Style)
	for _, file := range files {
		job.Publish(file, pipeline.Results)
	}
	return err
}

// Write stores t as Parquet, CSV, Markdown and LaTeX, and returns the files' names.
func Write(job *pipeline.Job, t *table.Table, style render.Style) ([]string, error) {
	shown, err := style.Show(t)
	if err != nil {
		return nil, err
	}
	display, _ := json.Marshal(shown) // It holds only texts and truth values.
	if err := os.WriteFile(job.Path(DisplayFile), display, 0o644); err != nil {
		return nil, err
	}
	markdown, latex := shown.Markdown(), shown.LaTeX()
	if style.Macros {
		if query.CountMissing(t) > 0 {
			return nil, pipeline.Invalid("macros", "points are missing, which a macro could not show")
		}
		if latex, err = shown.Macros(t); err != nil {
			return nil, err
		}
	}
	if t.Simulated {
		markdown = append(markdown, "\nSimulated data.\n"...)
	}
	names := []string{CSVFile, "table.md", "table.tex"}
	for i, data := range [][]byte{render.CSV(t), markdown, latex} {
		if err := os.WriteFile(job.Path(names[i]), data, 0o644); err != nil {
			return nil, err
		}
	}
	return append(names, artifact.TableFile), t.Write(job.Path(artifact.TableFile))
}
