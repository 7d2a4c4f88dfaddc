package main

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/progress"
	"example.com/diffeolab/pipeline/runner"
)

// maxNotes keeps a sweep's summary to a screen. Its report has all the notes.
const maxNotes = 30

// summarise prints each experiment's warnings and notes, what was run, and
// where the results are.
func (s *session) summarise() {
	for _, e := range s.plan.Experiments {
		ofAnother := func(r *runner.Result) bool { return r.Job.Stage.Experiment.Root != e }
		results := slices.DeleteFunc(slices.Clone(s.Results), ofAnother)
		s.printNotes(e, results)
		s.cmd.Printf("%s: %s\n", e.Name, tally(results))
		s.printPlaces(e)
	}
}

func (s *session) printNotes(e *experiment.Experiment, results []*runner.Result) {
	isTemplate := s.plan.Request.Command != nil // such as learn, whose notes are its main output
	var warnings, notes []string
	seen := map[pipeline.Note]bool{}
	for _, result := range results {
		if result.Entry == nil {
			continue
		}
		for _, note := range result.Entry.Notes {
			if seen[note] {
				continue
			}
			seen[note] = true
			line := note.Text
			swept := len(result.Job.Stage.Jobs) > 1
			if swept || !isTemplate {
				line = result.Job.String() + ": " + line
			}
			if note.Warning {
				warnings = append(warnings, line)
			} else if !swept || isTemplate {
				notes = append(notes, line)
			}
		}
	}
	const fewWarnings = 5 // for each experiment, so that several fit on a screen
	crowded := !isTemplate && (len(s.plan.Experiments) > 1 || len(warnings)+len(notes) > maxNotes)
	if crowded {
		notes = nil
		if more := len(warnings) - fewWarnings; more > 1 {
			warnings = append(warnings[:fewWarnings], fmt.Sprintf("and %d more, which a report stage lists", more))
		}
	}
	for _, warning := range append(warnings, s.published[e].Warnings...) {
		s.cmd.Println(progress.Paint(s.cmd.OutOrStdout(), progress.Yellow, "Warning:"), warning)
	}
	for _, note := range notes {
		s.cmd.Println(note)
	}
}

// tally counts jobs by state: "12 jobs: 3 ran, 9 cached".
func tally(results []*runner.Result) string {
	counts := map[runner.State]int{}
	for _, result := range results {
		counts[result.State]++
	}
	jobs := english.Plural(len(results), "job", "")
	if counts[runner.Cached] == len(results) {
		return "up to date (" + jobs + " cached)"
	}
	var parts []string
	for _, state := range []runner.State{runner.Ran, runner.Cached, runner.Failed, runner.Skipped, runner.Pending} {
		if counts[state] > 0 {
			parts = append(parts, humanize.Comma(int64(counts[state]))+" "+state.String())
		}
	}
	return strings.Join(parts, ", ") + " (" + jobs + ")"
}

func (s *session) printPlaces(e *experiment.Experiment) {
	target, summary := s.targets[e], s.published[e]
	if n := len(summary.Removed); n > 0 {
		s.cmd.Printf("Removed %s out of date, such as %s\n",
			english.Plural(n, "file that was", "files that were"), summary.Removed[0])
	}
	var folders, pages []string
	for _, item := range summary.Items {
		if dir := target.FolderOf(item.Path); !slices.Contains(folders, dir) {
			folders = append(folders, dir)
		}
		if path.Ext(item.Path) == ".html" {
			pages = append(pages, target.Locate(item.Path))
		}
	}
	if len(folders) > 0 {
		s.cmd.Println("Files:", strings.Join(folders, ", "))
	}
	if len(pages) > 0 {
		s.cmd.Println("Report:", pages[0])
	}
}

// failures returns an error that lists every failed job, or nil.
func (s *session) failures() error {
	failed := s.In(runner.Failed)
	if len(failed) == 0 {
		return nil
	}
	var list strings.Builder
	for _, result := range failed {
		fmt.Fprintf(&list, "\n  %s: %s: %s", result.Job.Stage.Experiment.Root.Name, result.Job, runner.FirstLine(result.Err))
	}
	return fmt.Errorf("%s failed:%s", english.Plural(len(failed), "job", ""), &list)
}
