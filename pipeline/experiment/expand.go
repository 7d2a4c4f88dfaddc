package experiment

import (
	"fmt"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline"
)

// unionName is the axis that tells the members of a union apart.
const unionName = "stage"

// expand makes a stage's jobs: the join of its single inputs and of the groups
// that it gathers, crossed with its own grid.
func (l *loader) expand(d *draft, budget *int) error {
	roles := d.Kind.Roles
	d.gathered = make([]*relation, len(roles))
	var parts []*relation
	var singles []int
	for role, members := range d.From {
		if len(members) == 0 {
			continue
		}
		r := l.union(d, role)
		if err := d.narrow(r); err != nil {
			return err
		}
		if roles[role].Gather {
			d.gathered[role] = r
		} else {
			parts = append(parts, r)
			singles = append(singles, role)
		}
	}
	if err := l.checkWhere(d); err != nil {
		return err
	}
	groups, err := d.groups()
	if err != nil {
		return err
	}
	inputs := &relation{rows: []row{{}}}
	for _, part := range append(parts, groups) {
		inputs = join(inputs, part, *budget/d.own.size)
		if inputs == nil {
			return tooMany()
		}
	}
	ownAxes, ownPoints, err := d.ownAxes()
	if err != nil {
		return err
	}
	d.axes = slices.Concat(inputs.axes, ownAxes)
	d.names = axisNames(d.axes, [][]*axis{d.axes})
	for range ownPoints {
		d.Variants = append(d.Variants, &Variant{})
	}

	matchers := make([]*matcher, len(roles))
	for role, r := range d.gathered {
		if r != nil {
			matchers[role] = newMatcher(r, inputs.axes)
		}
	}
	for _, r := range inputs.rows {
		byRole := make([][]*Job, len(roles))
		for i, role := range singles {
			byRole[role] = r.jobs[i : i+1]
		}
		if !d.fillGathered(byRole, matchers, r.at) {
			continue
		}
		for i, at := range ownPoints {
			job := &Job{Stage: d.Stage, Variant: d.Variants[i], Inputs: byRole, at: slices.Concat(r.at, at)}
			d.Jobs = append(d.Jobs, job)
		}
	}
	if len(d.Jobs) == 0 {
		return pipeline.Invalid("from", "its inputs have no point in common")
	}
	*budget -= len(d.Jobs)
	return nil
}

// fillGathered adds the inputs that agree with a point, and reports whether
// every required role has some.
func (d *draft) fillGathered(byRole [][]*Job, matchers []*matcher, at point) bool {
	for role, m := range matchers {
		if m == nil {
			continue
		}
		for _, i := range m.match(at) {
			byRole[role] = append(byRole[role], d.gathered[role].rows[i].jobs[0])
		}
		if len(byRole[role]) == 0 && !d.Kind.Roles[role].Optional {
			return false
		}
	}
	return true
}

// union lists the jobs of all stages in a role.
func (l *loader) union(d *draft, role int) *relation {
	members := d.From[role]
	r := &relation{pointOf: map[*Job]point{}}
	var which *axis
	if len(members) > 1 {
		which = l.unionAxis(d, role)
		r.axes = []*axis{which}
	}
	var together [][]*axis
	for _, member := range members {
		r.axes = merged(r.axes, member.axes)
		together = append(together, member.axes)
	}
	r.names = axisNames(r.axes, together)
	for _, member := range members {
		columns := project(r.axes, member.axes)
		for i, job := range member.Jobs {
			at := columns.of(job.at)
			if which != nil {
				at[0] = which.intern(pipeline.Value{Text: member.Ref()})
			}
			r.pointOf[job] = at
			r.rows = append(r.rows, row{at, member.Jobs[i : i+1]})
		}
	}
	return r
}

// unionAxis gives unions of the same stages the same axis, so that a model
// learned from each of two logs meets its own log again.
func (l *loader) unionAxis(d *draft, role int) *axis {
	var members []string
	for _, member := range d.From[role] {
		members = append(members, fmt.Sprintf("%p", member))
	}
	slices.Sort(members)
	id := strings.Join(members, " ")
	if l.unions[id] != nil {
		return l.unions[id]
	}
	a := &axis{stage: d.Stage, key: d.Kind.Roles[role].Name, union: true}
	if !d.Kind.Roles[role].Gather || len(d.by) > 0 {
		l.unions[id] = a
	}
	return a
}

// axisNames names axes STAGE.KEY, and the last union simply "stage". An axis of
// another experiment gets its name in front only if one of the lists, whose
// axes appear in a row together, has a namesake.
func axisNames(axes []*axis, together [][]*axis) []string {
	names := make([]string, len(axes))
	last := -1
	for i, a := range axes {
		names[i] = a.name()
		namesake := func(b *axis) bool { return b != a && b.name() == a.name() }
		if slices.ContainsFunc(together, func(list []*axis) bool {
			return slices.Contains(list, a) && slices.ContainsFunc(list, namesake)
		}) {
			names[i] = a.stage.Ref() + "." + a.key
		}
		if a.union && (last < 0 || a.stage.Depth > axes[last].stage.Depth) {
			last = i
		}
	}
	if last >= 0 {
		names[last] = unionName
	}
	return names
}

// groups returns the distinct points of the gathered inputs on the axes that
// the by key keeps apart.
func (d *draft) groups() (*relation, error) {
	gathered := slices.DeleteFunc(slices.Clone(d.gathered), func(r *relation) bool { return r == nil })
	if len(gathered) == 0 && len(d.by) > 0 {
		return nil, pipeline.Invalid("by", "%s does not gather, so it keeps every axis apart already", d.Kind.Name)
	}
	all := &relation{}
	for _, name := range d.by {
		var named []*axis
		var known []string
		for _, r := range gathered {
			known = append(known, r.names...)
			for i, a := range r.axes {
				if r.names[i] == name || a.name() == name {
					named = append(named, a)
				}
			}
		}
		if len(named) == 0 {
			return nil, pipeline.Invalid("by", "the inputs have no axis %q; %s", name, naming.Hint(name, known))
		}
		all.axes = merged(all.axes, named)
	}
	if len(all.axes) == 0 {
		return &relation{rows: []row{{}}}, nil
	}
	seen := map[string]bool{}
	for _, r := range gathered {
		columns := project(all.axes, r.axes)
		for _, input := range r.rows {
			at := columns.of(input.at)
			if key := at.pattern() + at.keyWhereBoth(at); !seen[key] {
				seen[key] = true
				all.rows = append(all.rows, row{at: at})
			}
		}
	}
	return mostSpecific(all), nil
}

// mostSpecific drops a group that lacks an axis if a more specific group
// agrees with it: a baseline without the axis belongs in each of those.
func mostSpecific(all *relation) *relation {
	kept := &relation{axes: all.axes}
	m := newMatcher(all, all.axes)
	for i, r := range all.rows {
		coversR := func(other int) bool {
			at := all.rows[other].at
			return other != i && at.keyWhereBoth(r.at) == r.at.keyWhereBoth(r.at)
		}
		if !slices.ContainsFunc(m.match(r.at), coversR) {
			kept.rows = append(kept.rows, r)
		}
	}
	return kept
}
