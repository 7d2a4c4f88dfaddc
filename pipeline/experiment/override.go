package experiment

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/settings"
)

// An Override replaces one key of a stage.
type Override struct {
	Stage string // "log", or "other:log" in an experiment that is reached into
	Key   string // dotted
	// Text is a TOML list, table or quoted string, or else a word that takes the
	// setting's type. Empty text unsets the key; unsetting run removes the stage.
	Text string
	// Words replaces Text with values that are never parsed as TOML, such as
	// file names. One word stands for itself, and several for a list.
	Words []string
}

// ParseOverride parses STAGE.KEY=VALUE.
func ParseOverride(text string) (Override, error) {
	target, value, hasValue := strings.Cut(text, "=")
	local := strings.LastIndexByte(target, ':') + 1
	stage, key, _ := strings.Cut(strings.TrimSpace(target[local:]), ".")
	if !hasValue || stage == "" || key == "" {
		return Override{}, fmt.Errorf("--set %s: write STAGE.KEY=VALUE, such as model.delta=0.3", text)
	}
	return Override{Stage: target[:local] + stage, Key: key, Text: value}, nil
}

func (o Override) String() string {
	return o.Stage + "." + o.Key + "=" + o.Text + strings.Join(o.Words, ",")
}

// value returns the new value, or nil to unset the key.
func (o Override) value() (any, error) {
	asWord := func(v any) any {
		if text, ok := datesAsText(v).(string); ok {
			return settings.Word(text)
		}
		return v
	}
	var words []any
	for _, word := range o.Words {
		words = append(words, asWord(word))
	}
	switch {
	case len(words) == 1:
		return words[0], nil
	case len(words) > 1:
		return words, nil
	case o.Text == "":
		return nil, nil
	case !strings.ContainsAny(o.Text[:1], `[{"'`):
		return settings.Word(o.Text), nil
	}
	var parsed settings.Table
	if _, err := toml.Decode("v = "+o.Text, &parsed); err == nil {
		return settings.Map(parsed["v"], asWord), nil
	}
	// A shell removes the quotes from ["a","b"].
	inner, isList := strings.CutPrefix(o.Text, "[")
	inner, isClosed := strings.CutSuffix(inner, "]")
	if !isList || !isClosed || strings.ContainsAny(inner, `[]{}"'`) {
		return nil, pipeline.Invalid(o.Key, "%s is not a TOML value", o.Text)
	}
	return settings.Word(inner).Split(), nil
}

// override applies the request's overrides to a file. Changes of kind come
// first, so that the others can set what the new kind takes.
func (l *loader) override(f *file) error {
	var errs []error
	for _, ofKind := range []bool{true, false} {
		for i, o := range l.request.Overrides {
			name, ok := f.localName(o.Stage)
			if !ok || ofKind != (o.Key == "run") {
				continue
			}
			if ofKind && f.drafts[name] == nil && o.Text != "" && len(l.request.Experiments) == 1 {
				errs = append(errs, f.blame(name, f.addStage(name, settings.Table{})))
			}
			if d := f.drafts[name]; d != nil {
				l.used[i] = true
				errs = append(errs, f.blame(name, l.apply(d, o)))
			}
		}
	}
	return errors.Join(errs...)
}

func (f *file) localName(ref string) (string, bool) {
	source, name, foreign := cutRef(ref)
	if !foreign {
		return name, f.Experiment == f.Root
	}
	return name, strings.TrimSuffix(source, ".toml") == f.Name || source == f.File
}

func (l *loader) apply(d *draft, o Override) error {
	d.overridden[firstPart(o.Key)] = true
	v, err := o.value()
	if err != nil {
		return err
	}
	if o.Key == "run" {
		d.file.removed[d.Name] = v == nil
		d.switchKind(l.kind(d.table["run"]), l.kind(v))
		d.table = settings.With(d.table, "run", v)
		return nil
	}
	key, toSweep := strings.CutPrefix(o.Key, "sweep.")
	if slices.Contains(ReservedKeys(), firstPart(key)) {
		d.table = settings.With(d.table, key, v)
		return nil
	}
	d.overridden[firstPart(key)] = true
	_, isList := v.([]any)
	if kind := l.kind(d.table["run"]); kind != nil && isList && !settings.IsList(kind.Defaults(), key) {
		toSweep = true
	}
	d.replace(key, v, toSweep)
	return nil
}

// replace gives a setting a new value or sweep wherever the stage has it. A
// setting that was an axis stays one, since later stages may name its column.
func (d *draft) replace(key string, v any, toSweep bool) {
	wasSwept := settings.At(d.table, "sweep."+key) != nil
	d.table = settings.With(settings.With(d.table, key, nil), "sweep."+key, nil)
	ofCases := v
	if toSweep {
		ofCases = nil
	}
	inCases := d.setInCases(key, ofCases)
	switch {
	case v == nil || inCases && !toSweep:
	case toSweep:
		d.table = settings.With(d.table, "sweep."+key, v)
	case wasSwept:
		d.table = settings.With(d.table, "sweep."+key, []any{v})
	default:
		d.table = settings.With(d.table, key, v)
	}
}

// setInCases sets a key in every case if any of them has it, and says whether it did.
func (d *draft) setInCases(key string, v any) bool {
	cases, err := d.cases()
	if err != nil || !slices.ContainsFunc(cases, func(c settings.Table) bool { return settings.At(c, key) != nil }) {
		return false
	}
	edited := make([]any, len(cases))
	for i, c := range cases {
		edited[i] = settings.With(c, key, v)
	}
	d.table = settings.With(d.table, "cases", edited)
	return true
}

// switchKind drops the settings that only the old kind has. Their axes remain,
// with one empty value, so that later stages can still group by them.
func (d *draft) switchKind(old, kind *pipeline.Kind) {
	if old == nil || kind == nil {
		return
	}
	for _, key := range settings.Keys(old.Defaults()) {
		if slices.Contains(settings.Keys(kind.Defaults()), key) {
			continue
		}
		if d.setInCases(key, nil) || settings.At(d.table, "sweep."+key) != nil {
			d.emptyAxes = append(d.emptyAxes, key)
		}
		d.replace(key, nil, false)
	}
	if len(kind.Roles) == 0 {
		d.table = settings.With(d.table, "from", nil)
	}
}
