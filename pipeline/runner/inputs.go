package runner

import (
	"cmp"
	"slices"
	"strings"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/publish"
	"example.com/diffeolab/pipeline/settings"
)

// inputs returns what one of a job's roles shows it.
func (r *Runner) inputs(job *experiment.Job, index int) []*pipeline.Input {
	role := job.Stage.Kind.Roles[index]
	var lineage *lineage
	if role.Provenance {
		lineage = r.newLineage(job)
	}
	inputs := make([]*pipeline.Input, len(job.Inputs[index]))
	for i, source := range job.Inputs[index] {
		in := r.bareInput(source)
		if role.Provenance {
			*in = *lineage.describe(source)
		}
		if role.Gather {
			in.Axes = job.InputAxes(index, source)
			if len(job.Stage.From[index]) > 1 {
				in.Stage = source.Stage.Ref()
			}
		}
		if entry := r.Entry(source); role.Timings && entry != nil {
			in.Timings = entry.Timings
		}
		inputs[i] = in
	}
	return inputs
}

func (r *Runner) bareInput(source *experiment.Job) *pipeline.Input {
	in := &pipeline.Input{Type: source.Stage.Makes}
	if result := r.Results[source.Index]; result.Entry != nil {
		in.Files = result.Entry.Outputs()
	} else {
		in.Missing = FirstLine(result.Err)
	}
	return in
}

// FirstLine returns the first line of an error.
func FirstLine(err error) string {
	line, _, _ := strings.Cut(strings.TrimSpace(err.Error()), "\n")
	return cmp.Or(line, "failed")
}

// A lineage describes how the jobs upstream of one job were made.
type lineage struct {
	*Runner
	published map[*experiment.Job][]pipeline.Published
	described map[*experiment.Job]*pipeline.Input
}

func (r *Runner) newLineage(job *experiment.Job) *lineage {
	l := &lineage{r, map[*experiment.Job][]pipeline.Published{}, map[*experiment.Job]*pipeline.Input{}}
	upstream := experiment.UpstreamJobs(slices.Concat(job.Inputs...))
	for _, item := range publish.Place(job.Stage.Experiment.Root, upstream, r.Entry) {
		if !item.InFolder {
			l.published[item.Job] = append(l.published[item.Job], pipeline.Published{File: item.File.Name, Path: item.Path})
		}
	}
	return l
}

func (l *lineage) describe(job *experiment.Job) *pipeline.Input {
	if in := l.described[job]; in != nil {
		return in
	}
	stage := job.Stage
	in := l.bareInput(job)
	in.Stage, in.Kind, in.Axes, in.Published = stage.Ref(), stage.Kind.Name, job.Axes(), l.published[job]
	command := stage.Experiment.Root.Command
	if stage.Experiment == stage.Experiment.Root {
		command = append(slices.Clone(command), "--until", stage.Name)
	}
	in.Command = experiment.ShellCommand(command...)
	in.Settings = settings.Values(job.Variant.Settings)
	if entry := l.Entry(job); entry != nil {
		in.Notes = entry.Notes
	}
	for _, source := range slices.Concat(job.Inputs...) {
		in.From = append(in.From, l.describe(source))
	}
	l.described[job] = in
	return in
}
