package gather

import (
	"os"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/internal/table/render"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// CSVFile is a table's, or a figure's, data as text.
const CSVFile = "table.csv"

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
	files, err := Write(job, shaped, s.Digits)
	for _, file := range files {
		job.Publish(file, pipeline.Results)
	}
	return err
}

// Write stores t as Parquet, CSV, Markdown and LaTeX, and returns the files' names.
func Write(job *pipeline.Job, t *table.Table, digits int) ([]string, error) {
	shown := render.Show(t, digits)
	markdown := shown.Markdown()
	if t.Simulated {
		markdown = append(markdown, "\nSimulated data.\n"...)
	}
	names := []string{CSVFile, "table.md", "table.tex"}
	for i, data := range [][]byte{render.CSV(t), markdown, shown.LaTeX()} {
		if err := os.WriteFile(job.Path(names[i]), data, 0o644); err != nil {
			return nil, err
		}
	}
	return append(names, artifact.TableFile), t.Write(job.Path(artifact.TableFile))
}
