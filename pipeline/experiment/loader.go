package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/settings"
)

// A loader builds one experiment and whatever it reaches into.
type loader struct {
	Library
	request Request
	root    *file
	files   []*file
	used    map[int]bool     // overrides that found their stage
	unions  map[string]*axis // by their members
	trail   []*draft         // the stages being linked, to find cycles
	linked  []*draft         // inputs first
	errs    []error
}

// A draft is a stage while it is being loaded.
type draft struct {
	*Stage
	file       *file
	table      settings.Table
	overridden map[string]bool // top-level keys set on the command line
	emptyAxes  []string        // axes of the kind that it had before an override
	by         []string
	where      map[string][]string
	whereUsed  []string // its names that are axes
	own        grid
	visited    bool
	faulty     bool
}

// ReservedKeys lists the keys of a stage that are not settings of its kind.
func ReservedKeys() []string {
	return append([]string{"run", "from", "sweep", "cases", "where", "by"}, settings.Keys(&Controls{})...)
}

// build links the stages, then counts their jobs, and only then decodes every
// variant, so that an oversized sweep is refused at once.
func (l *loader) build(budget *int) error {
	for _, name := range l.root.order {
		if d := l.root.drafts[name]; l.link(d) {
			l.root.Stages = append(l.root.Stages, d.Stage)
		}
	}
	if len(l.errs) == 0 {
		for _, d := range l.linked {
			if err := l.expand(d, budget); err != nil {
				return d.file.blame(d.Name, err)
			}
		}
		l.prune()
		for _, d := range l.linked {
			d.findVarying()
			l.errs = append(l.errs, d.file.blame(d.Name, d.decodeVariants()))
		}
	}
	if errors.Join(l.errs...) == nil {
		for _, d := range l.linked {
			l.errs = append(l.errs, d.file.blame(d.Name, errors.Join(d.refuseIgnored(), d.preview())))
		}
	}
	return errors.Join(l.errs...)
}

// link resolves a stage's kind and inputs, and reports whether it is usable.
func (l *loader) link(d *draft) bool {
	if start := slices.Index(l.trail, d); start >= 0 {
		var names []string
		for _, link := range append(slices.Clone(l.trail[start:]), d) {
			names = append(names, link.Ref())
		}
		l.fail(d, pipeline.Invalid("from", "the stages form a cycle: %s", strings.Join(names, " needs ")))
		return false
	}
	if !d.visited && !d.file.removed[d.Name] {
		d.visited = true
		l.trail = append(l.trail, d)
		l.fail(d, l.readKeys(d))
		if d.Kind != nil {
			l.fail(d, l.linkInputs(d))
		}
		l.trail = l.trail[:len(l.trail)-1]
		if !d.file.removed[d.Name] {
			l.linked = append(l.linked, d)
		}
	}
	return !d.faulty && !d.file.removed[d.Name]
}

func (l *loader) fail(d *draft, err error) {
	if err != nil {
		d.faulty = true
		l.errs = append(l.errs, d.file.blame(d.Name, err))
	}
}

func (l *loader) kind(name any) *pipeline.Kind {
	for _, kind := range l.Kinds {
		if kind.Name == settings.Format(name) {
			return kind
		}
	}
	return nil
}

// readKeys reads all of a stage but its inputs.
func (l *loader) readKeys(d *draft) error {
	d.Kind = l.kind(d.table["run"])
	if d.Kind == nil {
		var names []string
		for _, kind := range l.Kinds {
			names = append(names, kind.Name)
		}
		if d.table["run"] == nil {
			return pipeline.Invalid("run", "must be set; choose from %s", strings.Join(names, ", "))
		}
		name := settings.Format(d.table["run"])
		return pipeline.Invalid("run", "there is no kind %q; %s", name, naming.Hint(name, names))
	}

	var general struct {
		Controls
		By    []string            `toml:"by"`
		Where map[string][]string `toml:"where"`
	}
	general.Controls = Controls{Export: !d.Kind.Intermediate, Tolerance: d.file.tolerance}
	generalKeys, kindKeys := settings.Keys(&general), settings.Keys(d.Kind.Defaults())
	controls, fixed := settings.Table{}, settings.Table{}
	var errs []error
	for _, key := range d.file.inOrder("stages."+d.Name, d.table) {
		switch {
		case slices.Contains(generalKeys, key):
			controls[key] = d.table[key]
		case slices.Contains(ReservedKeys(), key):
		case slices.Contains(kindKeys, key):
			fixed[key] = d.table[key]
		default:
			hint := naming.Hint(key, append(kindKeys, ReservedKeys()...))
			errs = append(errs, pipeline.Invalid(key, "%s has no such setting; %s", d.Kind.Name, hint))
		}
	}
	errs = append(errs, settings.Decode(&general, controls, d.file.Dir), general.check())
	d.Controls, d.by, d.where = general.Controls, general.By, general.Where
	d.Selection = fmt.Sprintf("%q %q", d.where, d.by)
	d.Insists = controls["export"] != nil
	if err := errors.Join(append(errs, d.readGrid(fixed))...); err != nil {
		return err
	}
	first, err := d.decodeVariant(0)
	if err == nil {
		d.Makes = d.Kind.Makes(first.Settings)
	}
	return err
}

func (c Controls) check() error {
	switch {
	case c.Timeout < 0:
		return pipeline.Invalid("timeout", "cannot be negative")
	case c.Timed < 0:
		return pipeline.Invalid("timed", "cannot be negative")
	case c.Tolerance.Relative < 0 || c.Tolerance.Absolute < 0:
		return pipeline.Invalid("tolerance", "cannot be negative")
	}
	return nil
}

// Decode returns the checked settings that table gives to a kind.
func Decode(kind *pipeline.Kind, table settings.Table, dir string) (pipeline.Settings, error) {
	s := kind.Defaults()
	if err := settings.Decode(s, table, dir); err != nil {
		return nil, err
	}
	if err := kind.Complete(s, dir); err != nil {
		return nil, err
	}
	return s, kind.Check(s)
}

func (d *draft) decodeVariant(i int) (*Variant, error) {
	v := &Variant{Table: d.own.table(i)}
	var err error
	if v.Settings, err = Decode(d.Kind, v.Table, d.file.Dir); err != nil {
		return nil, err
	}
	v.Lines, v.Paths = settings.Lines(v.Settings)
	method, own := d.Kind.Method(v.Settings)
	v.Method, v.KeyLines = method, v.Lines
	if method != d.Kind {
		ownLines, _ := settings.Lines(own)
		v.KeyLines = fmt.Sprintf("setting method: %q\n%s", method.Name, ownLines)
	}
	return v, nil
}

// decodeVariants returns the fault of the first variant that has one.
func (d *draft) decodeVariants() error {
	return parallel.For(context.Background(), len(d.Variants), func(i int) error {
		decoded, err := d.decodeVariant(i)
		if err != nil {
			return err
		}
		if makes := d.Kind.Makes(decoded.Settings); makes != d.Makes {
			return fmt.Errorf("its points must all make one type, not both %s and %s", d.Makes, makes)
		}
		*d.Variants[i] = *decoded
		return nil
	})
}
