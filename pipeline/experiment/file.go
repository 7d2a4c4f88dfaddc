package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/diffeolab/internal/invalid"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline/settings"
)

// maxFileSize turns away a log that was named in place of an experiment.
const maxFileSize = 16 << 20

// A file is an experiment while it is being loaded.
type file struct {
	*Experiment
	text      string
	rank      map[string]int // where each dotted key first appears
	order     []string       // of stages
	drafts    map[string]*draft
	removed   map[string]bool // stages that an override took out
	tolerance Tolerance
	values    settings.Table
}

// open finds and parses an experiment named on the command line, or by another.
func (l *loader) open(source string, by *file) (*file, error) {
	e, text, err := l.read(source, by)
	if err != nil {
		return nil, err
	}
	for _, f := range l.files {
		if f.Path == e.Path && (e.Path != "" || f.File == e.File) {
			return f, nil
		}
	}
	e.Root = e
	if by != nil {
		e.Root = by.Root
	}
	f := &file{Experiment: e, text: text, rank: map[string]int{}, drafts: map[string]*draft{}, removed: map[string]bool{}}
	if err := f.parse(); err != nil {
		return nil, err
	}
	l.files = append(l.files, f)
	if err := l.useValues(f); err != nil {
		return nil, err
	}
	return f, l.override(f)
}

// read prefers a file to a built-in, except for a bare name, which is always
// the built-in, and within a built-in, which never sees the working folder.
func (l *loader) read(source string, by *file) (*Experiment, string, error) {
	name := strings.TrimSuffix(source, ".toml")
	builtIn, notBuiltIn := fs.ReadFile(l.BuiltIns, name+".toml")
	path := filepath.FromSlash(source)
	if by != nil && !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(by.File), path)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, "", err
	}
	if notBuiltIn != nil || name != source && (by == nil || by.Path != "") {
		text, err := l.readFile(absolute)
		switch {
		case err == nil:
			base := filepath.Base(path)
			name := strings.TrimSuffix(base, filepath.Ext(base))
			return &Experiment{Name: name, File: path, Path: absolute, Dir: filepath.Dir(absolute)}, text, nil
		case !errors.Is(err, fs.ErrNotExist):
			return nil, "", fmt.Errorf("%s: %w", path, err)
		case notBuiltIn != nil || by == nil:
			nearby, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.toml"))
			hint := naming.Hint(path, append(l.Names(), nearby...))
			return nil, "", fmt.Errorf("%s is neither a file nor a built-in experiment; %s", path, hint)
		}
	}
	dir, err := os.Getwd()
	return &Experiment{Name: name, File: name + ".toml", Dir: dir}, string(builtIn), err
}

func (l *loader) readFile(path string) (string, error) {
	if text, ok := l.request.Texts[path]; ok {
		return text, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close() //nolint:errcheck // only read
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return "", errors.New("this is a folder, not an experiment; for a log, use diffeolab learn")
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return "", err
	}
	if len(text) > maxFileSize {
		return "", fmt.Errorf("an experiment may be at most %d MiB; for a log, use diffeolab learn", maxFileSize>>20)
	}
	// The line ends of a checkout would otherwise get into strings of several lines.
	l.request.Texts[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
	return l.request.Texts[path], nil
}

func (f *file) parse() error {
	var top settings.Table
	meta, err := toml.Decode(f.text, &top)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return fmt.Errorf("%s:%d: %s", f.File, syntax.Position.Line, syntax.Message)
	} else if err != nil {
		return fmt.Errorf("%s: %w", f.File, err)
	}
	for _, key := range meta.Keys() {
		for n := range key {
			if dotted := strings.Join(key[:n+1], "."); f.rank[dotted] == 0 {
				f.rank[dotted] = len(f.rank) + 1
			}
		}
	}
	top = settings.Map(top, datesAsText).(settings.Table)

	header := struct {
		Title     string         `toml:"title"`
		Tolerance Tolerance      `toml:"tolerance"`
		Stages    settings.Table `toml:"stages"` // these two only so that a slip in their names gets a hint
		Values    settings.Table `toml:"values"`
	}{Tolerance: DefaultControls().Tolerance}
	rest := settings.With(top, "stages", nil)
	if values, ok := top[valuesKey].(settings.Table); ok {
		f.values, rest = values, settings.With(rest, valuesKey, nil)
	}
	if err := settings.Decode(&header, rest, f.Dir); err != nil {
		return f.blame("", err)
	}
	f.Title, f.tolerance = header.Title, header.Tolerance

	stages, _ := top["stages"].(settings.Table)
	if len(stages) == 0 {
		return fmt.Errorf("%s has no stages; each is a table such as [stages.log]", f.File)
	}
	var errs []error
	for _, name := range f.inOrder("stages", stages) {
		errs = append(errs, f.blame(name, f.addStage(name, stages[name])))
	}
	return errors.Join(errs...)
}

func datesAsText(v any) any {
	if date, ok := v.(fmt.Stringer); ok {
		return date.String()
	}
	return v
}

// maxNameLength leaves room for axes within the 255 bytes of a file's name.
const maxNameLength = 100

// A stage's name goes into axis names and file names.
var stageName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN_-]*$`) })

func (f *file) addStage(name string, v any) error {
	table, ok := v.(settings.Table)
	switch {
	case !ok:
		return fmt.Errorf("must be a table, [stages.%s]", name)
	case !stageName().MatchString(name) || len(name) > maxNameLength:
		return fmt.Errorf("a name is made of at most %d letters, digits, - and _", maxNameLength)
	case slices.ContainsFunc(f.order, func(other string) bool { return strings.EqualFold(other, name) }):
		return errors.New("the name differs from another only in case, so their files would collide")
	}
	f.order = append(f.order, name)
	stage := &Stage{Name: name, Experiment: f.Experiment}
	f.drafts[name] = &draft{Stage: stage, file: f, table: table, overridden: map[string]bool{}}
	return nil
}

// inOrder returns the keys of the table at prefix as the file has them.
func (f *file) inOrder(prefix string, table settings.Table) []string {
	rank := func(key string) int { return cmp.Or(f.rank[prefix+"."+key], len(f.rank)+1) }
	return slices.SortedFunc(maps.Keys(table), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b))
	})
}

// blame puts the file, line and stage before each error joined in err.
func (f *file) blame(stage string, err error) error {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var errs []error
		for _, err := range joined.Unwrap() {
			errs = append(errs, f.blame(stage, err))
		}
		return errors.Join(errs...)
	}
	var key string
	if setting, ok := errors.AsType[*invalid.Error](err); ok {
		key = setting.Key
	}
	if stage == "" {
		return fmt.Errorf("%s: %w", f.position(key), err)
	}
	at := "stages." + stage
	place := f.position(at+"."+key, at+".sweep."+key, at+".cases."+key, at+"."+firstPart(key), at)
	if d := f.drafts[stage]; d != nil && d.overridden[firstPart(key)] {
		place = f.File + ", as set on the command line"
	}
	return fmt.Errorf("%s: stage %s: %w", place, stage, err)
}

// firstPart returns the top-level key of "a.b" or "a[1].b".
func firstPart(key string) string {
	if end := strings.IndexAny(key, ".["); end >= 0 {
		return key[:end]
	}
	return key
}

// position returns "FILE:LINE" for the first of the dotted keys that the file
// has. The TOML library tells a key's line only in an error, so this causes one.
func (f *file) position(keys ...string) string {
	for _, key := range keys {
		var table map[string]toml.Primitive
		meta, err := toml.Decode(f.text, &table)
		if err != nil || f.rank[key] == 0 {
			continue
		}
		var value toml.Primitive
		for part := range strings.SplitSeq(key, ".") {
			if inner, ok := table[part]; ok {
				value, table = inner, nil
				_ = meta.PrimitiveDecode(value, &table) // fails once it is not a table
			}
		}
		found, ok := errors.AsType[toml.ParseError](meta.PrimitiveDecode(value, &refuser{}))
		if ok && found.Position.Line > 0 {
			return fmt.Sprintf("%s:%d", f.File, found.Position.Line)
		}
	}
	return f.File
}

type refuser struct{}

func (*refuser) UnmarshalTOML(any) error { return errors.ErrUnsupported }
