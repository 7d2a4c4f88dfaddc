package experiment

import (
	"errors"
	"slices"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/settings"
)

// refuseIgnored refuses each setting that a stage gives and that has no effect at
// any of its points. What the file gives may be left idle by the command line,
// as when --set chooses another method.
func (d *draft) refuseIgnored() error {
	var given []string
	var because string
	for _, v := range d.Variants {
		var ignored []string
		ignored, because = d.Kind.Ignores(v.Settings)
		for _, key := range ignored {
			if settings.At(v.Table, key) != nil && !slices.Contains(given, key) {
				given = append(given, key)
			}
		}
	}
	var errs []error
	for _, key := range given {
		leftIdle := (d.overridden[because] || d.overridden["run"]) && !d.overridden[firstPart(key)]
		if !leftIdle && !slices.ContainsFunc(d.Variants, func(v *Variant) bool { return d.uses(v, key) }) {
			errs = append(errs, pipeline.Invalid(key, "has no effect, as the %s does not use it; remove it", because))
		}
	}
	return errors.Join(errs...)
}

func (d *draft) uses(v *Variant, key string) bool {
	ignored, _ := d.Kind.Ignores(v.Settings)
	return settings.At(v.Table, key) != nil && !slices.Contains(ignored, key)
}

// preview lets a stage that gathers tables refuse names that they will not have.
// Its inputs must have been previewed.
func (d *draft) preview() error {
	if d.Kind.Preview == nil {
		return nil
	}
	var inputs []pipeline.Heading
	for role, r := range d.gathered {
		for _, input := range d.From[role] {
			if r != nil {
				inputs = append(inputs, pipeline.Heading{Stage: input.Ref(), Axes: r.names, Columns: input.knownColumns()})
			}
		}
	}
	var all []string
	known := true
	for _, v := range d.Variants {
		columns, err := d.Kind.Preview(v.Settings, inputs)
		if err != nil {
			return err
		}
		all, known = merged(all, columns), known && columns != nil
	}
	if known {
		d.columns = all
	}
	return nil
}

func (s *Stage) knownColumns() []string {
	if s.Kind.Preview != nil {
		return s.columns
	}
	return s.Kind.Columns()
}
