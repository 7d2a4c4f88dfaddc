package experiment

import (
	"maps"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/settings"
)

// narrow keeps the rows of a role that have the values which the where key
// lists. A row passes an axis that it lacks, and one that an override has
// pinned, so that a stage's source can be replaced without editing its users.
func (d *draft) narrow(r *relation) error {
	for column, a := range r.axes {
		name := r.names[column]
		if d.where[name] == nil {
			name = a.name()
		}
		wanted := d.where[name]
		if wanted == nil {
			continue
		}
		d.whereUsed = append(d.whereUsed, name)
		if a.pinned && len(a.values) == 1 {
			continue
		}
		passes := make([]bool, len(a.values))
		var has []string
		for i, v := range a.values {
			passes[i] = slices.ContainsFunc(wanted, func(text string) bool { return sameValue(v, text) })
			has = append(has, v.Text)
		}
		r.rows = slices.DeleteFunc(r.rows, func(row row) bool { return row.at[column] != absent && !passes[row.at[column]] })
		if len(r.rows) == 0 {
			return pipeline.Invalid("where."+name, "leaves no point; the axis has %s", strings.Join(has, ", "))
		}
	}
	return nil
}

func sameValue(v pipeline.Value, text string) bool {
	number, isNumber := settings.Number(settings.Word(text))
	return v.Text == text || isNumber && v.IsNumber && v.Number == number
}

// checkWhere refuses a name that is not an axis, unless it could become one: a
// setting of some kind, in a stage upstream.
func (l *loader) checkWhere(d *draft) error {
	upstream := Upstream(slices.Concat(d.From...))
	for _, name := range slices.Sorted(maps.Keys(d.where)) {
		stage, key, _ := strings.Cut(name, ".")
		isUpstream := slices.ContainsFunc(upstream, func(s *Stage) bool { return s.Name == stage })
		takesKey := func(k *pipeline.Kind) bool { return slices.Contains(settings.Keys(k.Defaults()), key) }
		if slices.Contains(d.whereUsed, name) || isUpstream && slices.ContainsFunc(l.Kinds, takesKey) {
			continue
		}
		var known []string
		for _, input := range slices.Concat(d.From...) {
			known = append(known, input.names...)
		}
		return pipeline.Invalid("where."+name, "the inputs have no such axis; %s", naming.Hint(name, known))
	}
	return nil
}

// prune drops the jobs that publish nothing and that every stage which names
// theirs leaves out. A stage that takes everything by default has no say.
func (l *loader) prune() {
	named, used, dropped := map[*Stage]bool{}, map[*Job]bool{}, map[*Job]bool{}
	for _, d := range slices.Backward(l.linked) {
		if named[d.Stage] && (!d.Export || d.Experiment != d.Experiment.Root) {
			d.Jobs = slices.DeleteFunc(d.Jobs, func(job *Job) bool {
				dropped[job] = !used[job]
				return !used[job]
			})
		}
		if d.table["from"] == nil {
			continue
		}
		for _, input := range slices.Concat(d.From...) {
			named[input] = true
		}
		for _, job := range d.Jobs {
			for _, input := range slices.Concat(job.Inputs...) {
				used[input] = true
			}
		}
	}
	for _, d := range l.linked {
		if d.table["from"] != nil {
			continue
		}
		for _, job := range d.Jobs {
			for role, inputs := range job.Inputs {
				job.Inputs[role] = slices.DeleteFunc(inputs, func(input *Job) bool { return dropped[input] })
			}
		}
	}
}
