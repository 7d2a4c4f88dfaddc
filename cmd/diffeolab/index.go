package main

import (
	"os"
	"path/filepath"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/progress"
	"example.com/diffeolab/pipeline/scratch"
	"example.com/diffeolab/stages/present/report"
)

// writeIndex ends a run of several experiments with one page that leads to all reports.
// A run of one keeps that page current, if it is there.
func (s *session) writeIndex() {
	results := filepath.Dir(s.targets[s.plan.Experiments[0]].Dir(pipeline.Results))
	path, several := filepath.Join(results, report.IndexFile), len(s.plan.Experiments) > 1
	if _, err := os.Stat(path); err != nil && !several {
		return
	}
	page, err := report.Index(results)
	if page != nil && err == nil {
		err = scratch.WriteFile(path, results, page)
	}
	if several && err != nil {
		s.cmd.Println(progress.Paint(s.cmd.OutOrStdout(), progress.Yellow, "Warning:"), err)
	} else if several && page != nil {
		s.cmd.Println("All reports:", path)
	}
}
