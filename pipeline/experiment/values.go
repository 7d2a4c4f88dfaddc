package experiment

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/settings"
)

// valuesKey names the table of values that a file's stages use as "${name}".
const valuesKey = "values"

// valueReference matches ${name}, and $${name}, which stands for that text itself.
var valueReference = regexp.MustCompile(`\$(\$?)\{([\w-]+)\}`)

// useValues puts the file's values, as the command line has changed them, into its
// stages. In a file without values, no text is special.
func (l *loader) useValues(f *file) error {
	if f.values == nil {
		return nil
	}
	if err := l.overrideValues(f); err != nil {
		return err
	}
	var errs []error
	for _, name := range f.order {
		table := f.drafts[name].table
		for _, key := range f.inOrder("stages."+name, table) {
			table[key] = settings.Map(table[key], func(v any) any {
				filled, err := f.fill(v)
				if err != nil {
					errs = append(errs, f.blame(name, pipeline.Invalid(key, "%v", err)))
				}
				return filled
			})
		}
	}
	return errors.Join(errs...)
}

func (l *loader) overrideValues(f *file) error {
	for i, o := range l.request.Overrides {
		if name, ok := f.localName(o.Stage); !ok || name != valuesKey || f.drafts[name] != nil {
			continue
		}
		known := settings.At(f.values, o.Key) != nil
		if !known && len(l.request.Experiments) > 1 {
			continue // It may be meant for another of them.
		}
		l.used[i] = true
		v, err := o.value()
		switch {
		case err != nil:
		case !known:
			err = f.noSuchValue(o.Key)
		case v == nil:
			err = errors.New("a value cannot be unset")
		}
		if err != nil {
			return fmt.Errorf("--set %s: %w", o, err)
		}
		f.values = settings.With(f.values, o.Key, v)
	}
	return nil
}

// fill replaces the references in a text. One that is the whole text keeps its value's type.
func (f *file) fill(v any) (filled any, err error) {
	text, isText := v.(string)
	if !isText {
		return v, nil
	}
	whole := valueReference.FindStringSubmatch(text)
	if whole != nil && whole[0] == text && whole[1] == "" && f.values[whole[2]] != nil {
		return f.values[whole[2]], nil
	}
	filled = valueReference.ReplaceAllStringFunc(text, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		name := strings.Trim(reference, "${}")
		if f.values[name] == nil {
			err = fmt.Errorf("%w (for the text itself, write $%s)", f.noSuchValue(name), reference)
		}
		return settings.Format(f.values[name])
	})
	return filled, err
}

func (f *file) noSuchValue(name string) error {
	return fmt.Errorf("[values] has no %q; %s", name, naming.Hint(name, slices.Sorted(maps.Keys(f.values))))
}
