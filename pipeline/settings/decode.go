package settings

import (
	"encoding"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline"
)

// Decode stores the values of table in s, a pointer to a struct. It never
// writes through the lists, maps or pointers of s, which may be shared
// defaults. Paths are relative to dir. An error joins a
// pipeline.Invalid for each wrong key.
func Decode(s pipeline.Settings, table Table, dir string) error {
	return decoder{dir: dir}.structure(reflect.ValueOf(s).Elem(), table, "")
}

type decoder struct {
	dir     string
	choices []string // of the field being decoded
	inside  bool     // a list or map, where a number may stand for its text
}

func (d decoder) structure(dst reflect.Value, table Table, prefix string) error {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(table)) {
		f, ok := fieldNamed(dst.Type(), key)
		if !ok {
			errs = append(errs, pipeline.Invalid(prefix+key, "unknown setting; %s", naming.Hint(key, keysOf(dst.Type()))))
			continue
		}
		ofField := decoder{dir: d.dir, choices: f.choices}
		errs = append(errs, ofField.value(dst.FieldByIndex(f.Index), table[key], prefix+key))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for _, f := range fieldsOf(dst.Type()) {
		if _, given := table[f.key]; f.required && !given {
			errs = append(errs, pipeline.Invalid(prefix+f.key, "must be set"))
		}
	}
	return errors.Join(errs...)
}

func (d decoder) value(dst reflect.Value, src any, key string) error {
	if parsesItself(dst.Type()) {
		return blame(key, unmarshal(dst, src))
	}
	switch dst.Kind() {
	case reflect.Pointer:
		fresh := reflect.New(dst.Type().Elem())
		if !dst.IsNil() {
			fresh.Elem().Set(dst.Elem())
		}
		dst.Set(fresh)
		return d.value(fresh.Elem(), src, key)
	case reflect.Slice:
		return d.list(dst, src, key)
	case reflect.Struct, reflect.Map:
		table, ok := src.(Table)
		if !ok {
			return blame(key, mismatch("a table", src))
		}
		if dst.Kind() == reflect.Struct {
			return d.structure(dst, table, key+".")
		}
		return d.mapping(dst, table, key)
	}
	return blame(key, d.scalar(dst, src))
}

func blame(key string, err error) error {
	if err == nil {
		return nil
	}
	return pipeline.Invalid(key, "%v", err)
}

func mismatch(want string, src any) error {
	switch src.(type) {
	case string, Word:
		return fmt.Errorf("must be %s, not %q", want, src)
	}
	return fmt.Errorf("must be %s, not %s", want, Format(src))
}

func unmarshal(dst reflect.Value, src any) error {
	dst.SetZero()
	switch src.(type) {
	case Table, []any:
		return mismatch("text", src)
	}
	return dst.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(Format(src)))
}

func (d decoder) list(dst reflect.Value, src any, key string) error {
	items := List(src)
	if word, ok := src.(Word); ok && dst.Type().Elem() != pathType {
		items = word.Split()
	}
	dst.Set(reflect.MakeSlice(dst.Type(), len(items), len(items)))
	d.inside = true
	for i, item := range items {
		at := key
		if _, isTable := item.(Table); isTable {
			at = fmt.Sprintf("%s[%d]", key, i+1)
		}
		if err := d.value(dst.Index(i), item, at); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) mapping(dst reflect.Value, table Table, key string) error {
	dst.Set(reflect.MakeMapWithSize(dst.Type(), len(table)))
	d.inside = true
	element := pointee(dst.Type().Elem())
	if element.Kind() != reflect.Map && !isTable(element) {
		// An unquoted axis name, { model.delta = 0.25 }, is a nested table in TOML.
		table = Dotted(table)
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		v := reflect.New(dst.Type().Elem()).Elem()
		if err := d.value(v, table[name], key+"."+name); err != nil {
			return err
		}
		dst.SetMapIndex(reflect.ValueOf(name).Convert(dst.Type().Key()), v)
	}
	return nil
}

func (d decoder) scalar(dst reflect.Value, src any) error {
	switch {
	case dst.Type() == durationType:
		duration, err := time.ParseDuration(Format(src))
		if err != nil {
			return mismatch(`a duration such as "90s" or "2h"`, src)
		}
		dst.SetInt(int64(duration))
	case dst.Kind() == reflect.String:
		return d.text(dst, src)
	case dst.Kind() == reflect.Bool:
		b, ok := plain(src).(bool)
		if !ok {
			return mismatch("true or false", src)
		}
		dst.SetBool(b)
	case dst.CanFloat():
		x, ok := Number(src)
		if !ok || dst.OverflowFloat(x) {
			return mismatch("a finite number", src)
		}
		dst.SetFloat(x)
	case dst.CanInt(), dst.CanUint():
		n, ok := integer(src)
		switch {
		case !ok:
			return mismatch("a whole number", src)
		case dst.CanInt() && !dst.OverflowInt(n):
			dst.SetInt(n)
		case dst.CanUint() && n >= 0 && !dst.OverflowUint(uint64(n)):
			dst.SetUint(uint64(n))
		default:
			return fmt.Errorf("%d is out of range", n)
		}
	default:
		panic("settings: unsupported type " + dst.Type().String())
	}
	return nil
}

func integer(src any) (int64, bool) {
	switch v := plain(src).(type) {
	case int64:
		return v, true
	case float64:
		return int64(v), v == math.Trunc(v) && math.Abs(v) <= 1<<53 // beyond that, floats skip whole numbers
	}
	return 0, false
}

func (d decoder) text(dst reflect.Value, src any) (err error) {
	text, dir := Format(src), d.dir
	switch src.(type) {
	case string:
	case Word:
		dir = "."
	case Table, []any:
		return mismatch("text", src)
	default:
		if !d.inside {
			return mismatch("text in quotes", src)
		}
	}
	if d.choices != nil && !slices.Contains(d.choices, text) {
		return fmt.Errorf("cannot be %s; %s", strconv.Quote(text), naming.Hint(text, d.choices))
	}
	if dst.Type() == pathType && text != "" {
		if text, err = Locate(text, dir); err != nil {
			return err
		}
	}
	dst.SetString(text)
	return nil
}

// Locate returns the absolute path of an existing file or folder that a person
// wrote relative to dir, or to their home folder with "~/".
func Locate(written, dir string) (string, error) {
	path := filepath.FromSlash(written)
	if rest, ok := strings.CutPrefix(written, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = filepath.Join(home, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist%s", path, similarFile(path))
	} else if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func similarFile(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if name, ok := naming.Closest(filepath.Base(path), names); ok {
		return fmt.Sprintf("; did you mean %q?", name)
	}
	return ""
}
