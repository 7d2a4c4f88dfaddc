package experiment

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/settings"
)

// anyRole marks an input whose role is to be found by its type.
const anyRole = -1

// A mention is one stage named in a from key.
type mention struct {
	ref  string
	role int
}

// linkInputs fills in d.From.
func (l *loader) linkInputs(d *draft) error {
	roles := d.Kind.Roles
	d.From = make([][]*Stage, len(roles))
	mentions, err := l.mentions(d)
	if err != nil {
		return err
	}
	var errs []error
	removed := 0
	for _, m := range mentions {
		input, err := l.find(d.file, m.ref)
		switch {
		case err != nil:
			errs = append(errs, err)
		case l.link(input):
			errs = append(errs, d.addInput(input.Stage, m.role, d.table["from"] == nil))
		case input.file.removed[input.Name]:
			removed++
		default:
			d.faulty = true // the input's own fault has been reported
		}
	}
	if err := errors.Join(errs...); err != nil || d.faulty {
		return err
	}
	for i, role := range roles {
		nothingToGather := role.Gather && len(roles) == 1 && removed > 0
		if len(d.From[i]) > 0 || role.Optional && !nothingToGather {
			continue
		}
		if removed > 0 {
			d.file.removed[d.Name] = true
			return nil
		}
		errs = append(errs, pipeline.Invalid("from", "%s needs a stage for its %s input, which takes %s",
			d.Kind.Name, role.Name, Accepted(role)))
	}
	return errors.Join(errs...)
}

func (l *loader) mentions(d *draft) ([]mention, error) {
	var mentions []mention
	add := func(role int, refs any) error {
		var list struct{ From []string }
		err := settings.Decode(&list, settings.Table{"from": refs}, "")
		for _, ref := range list.From {
			mentions = append(mentions, mention{ref, role})
		}
		return err
	}
	switch from := d.table["from"].(type) {
	case nil:
		return l.everything(d), nil
	case settings.Table:
		for _, name := range slices.Sorted(maps.Keys(from)) {
			role := slices.Index(roleNames(d.Kind.Roles), name)
			if role < 0 {
				return nil, pipeline.Invalid("from."+name, "%s has no such input; %s",
					d.Kind.Name, naming.Hint(name, roleNames(d.Kind.Roles)))
			}
			if err := add(role, from[name]); err != nil {
				return nil, err
			}
		}
		return mentions, nil
	default:
		err := add(anyRole, from)
		return mentions, err
	}
}

// everything offers all other stages to a role that takes them by default.
func (l *loader) everything(d *draft) []mention {
	role := slices.IndexFunc(d.Kind.Roles, func(r pipeline.Role) bool { return r.Everything })
	if role < 0 {
		return nil
	}
	var mentions []mention
	for _, name := range d.file.order {
		if l.kind(d.file.drafts[name].table["run"]) != d.Kind {
			mentions = append(mentions, mention{name, role})
		}
	}
	return mentions
}

// cutRef splits "other.toml:stage".
func cutRef(ref string) (source, stage string, foreign bool) {
	colon := strings.LastIndexByte(ref, ':')
	return ref[:max(colon, 0)], ref[colon+1:], colon >= 0
}

func (l *loader) find(f *file, ref string) (*draft, error) {
	source, name, foreign := cutRef(ref)
	if foreign {
		var err error
		if f, err = l.open(source, f); err != nil {
			return nil, pipeline.Invalid("from", "%v", err)
		}
	}
	if f.drafts[name] == nil {
		return nil, pipeline.Invalid("from", "%s has no stage %q; %s", f.File, name, naming.Hint(name, f.order))
	}
	return f.drafts[name], nil
}

// addInput puts a stage in a role. One that was only offered may be declined.
func (d *draft) addInput(input *Stage, role int, offered bool) error {
	roles := d.Kind.Roles
	if role == anyRole {
		var err error
		if role, err = d.roleFor(input); err != nil {
			return err
		}
	}
	switch {
	case !accepts(roles[role], input.Makes) && offered:
		return nil
	case !accepts(roles[role], input.Makes):
		return pipeline.Invalid("from", "%s makes type %s, but the %s input takes %s",
			input.Ref(), input.Makes, roles[role].Name, Accepted(roles[role]))
	case slices.Contains(d.From[role], input):
		return pipeline.Invalid("from", "names %s twice", input.Ref())
	}
	d.From[role] = append(d.From[role], input)
	d.Depth = max(d.Depth, input.Depth+1)
	d.ShowsTimings = d.ShowsTimings || input.ShowsTimings || roles[role].Timings && input.Timed > 0
	return nil
}

// roleFor finds an input's role by its type. A role that names the type goes
// before one that takes any, and a required role before an optional one.
func (d *draft) roleFor(input *Stage) (int, error) {
	var best []int
	bestScore := 0
	for i, role := range d.Kind.Roles {
		if !accepts(role, input.Makes) {
			continue
		}
		score := 1
		if len(role.Types) > 0 {
			score += 2
		}
		if !role.Optional {
			score++
		}
		if score > bestScore {
			best, bestScore = nil, score
		}
		if score == bestScore {
			best = append(best, i)
		}
	}
	switch len(best) {
	case 0:
		return 0, pipeline.Invalid("from", "%s makes type %s, for which %s has no input", input.Ref(), input.Makes, d.Kind.Name)
	case 1:
		return best[0], nil
	}
	first, second := d.Kind.Roles[best[0]].Name, d.Kind.Roles[best[1]].Name
	return 0, pipeline.Invalid("from", "%s could be the %s or the %s input; say which, as in from = { %s = %q }",
		input.Ref(), first, second, first, input.Ref())
}

func accepts(role pipeline.Role, t pipeline.Type) bool {
	return len(role.Types) == 0 || slices.Contains(role.Types, t)
}

// Accepted names the types that a role takes.
func Accepted(role pipeline.Role) string {
	if len(role.Types) == 0 {
		return "any type"
	}
	var names []string
	for _, t := range role.Types {
		names = append(names, string(t))
	}
	return "type " + strings.Join(names, " or ")
}

func roleNames(roles []pipeline.Role) []string {
	var names []string
	for _, role := range roles {
		names = append(names, role.Name)
	}
	return names
}
