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
	printed := map[string]bool{}
	for _, ofStage := range runner.ByStage(results) {
		swept := len(ofStage) > 1
		order, jobs := notesOf(ofStage)
		for _, note := range order {
			line, first := note.Text, jobs[note][0]
			if n := len(jobs[note]); n > 1 {
				line = fmt.Sprintf("%s (%d of %d points, such as %s): %s", first.Stage.Ref(), n, len(ofStage), first.Point(), line)
			} else if swept || !isTemplate {
				line = first.String() + ": " + line
			}
			switch {
			case printed[line]:
			case note.Warning:
				warnings = append(warnings, line)
			case !swept || isTemplate:
				notes = append(notes, line)
			}
			printed[line] = true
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

// notesOf lists the distinct notes of some jobs, and the jobs that left each.
func notesOf(results []*runner.Result) (order []pipeline.Note, jobs map[pipeline.Note][]*experiment.Job) {
	jobs = map[pipeline.Note][]*experiment.Job{}
	for _, result := range results {
		if result.Entry == nil {
			continue
		}
		for i, note := range result.Entry.Notes {
			if jobs[note] == nil {
				order = append(order, note)
			}
			if slices.Index(result.Entry.Notes, note) == i {
				jobs[note] = append(jobs[note], result.Job)
			}
		}
	}
	return order, jobs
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
