// Package settings converts between TOML values and the settings structs of
// stages, whose types and tags pipeline.Spec describes.
package settings

import (
	"encoding"
	"reflect"
	"strings"
	"sync"
	"time"

	"example.com/diffeolab/pipeline"
)

var (
	pathType     = reflect.TypeFor[pipeline.Path]()
	durationType = reflect.TypeFor[time.Duration]()
)

// A field is one setting of a struct.
type field struct {
	reflect.StructField
	key      string
	derived  bool // filled in by the kind, not by the user
	required bool
	limit    bool // left out of keys
	local    bool // left out of manifests
	choices  []string
}

var fieldsByType sync.Map // reflect.Type → []field

func fieldsOf(t reflect.Type) []field {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for i := range t.NumField() {
		f := field{StructField: t.Field(i), key: keyOf(t.Field(i))}
		if f.Anonymous && f.Tag.Get("toml") == "" && f.Type.Kind() == reflect.Struct {
			for _, lent := range fieldsOf(f.Type) {
				lent.Index = append([]int{i}, lent.Index...)
				fields = append(fields, lent)
			}
			continue
		}
		if !f.IsExported() {
			continue
		}
		f.derived = f.Tag.Get("toml") == "-"
		f.required = f.Tag.Get("required") == "true"
		f.limit, f.local = f.Tag.Get("limit") == "true", f.Tag.Get("local") == "true"
		if choices := f.Tag.Get("choices"); choices != "" {
			f.choices = strings.Split(choices, ",")
		}
		fields = append(fields, f)
	}
	fieldsByType.Store(t, fields)
	return fields
}

func keyOf(f reflect.StructField) string {
	if key, _, _ := strings.Cut(f.Tag.Get("toml"), ","); key != "" && key != "-" {
		return key
	}
	return strings.ToLower(f.Name)
}

func fieldNamed(t reflect.Type, key string) (field, bool) {
	for _, f := range fieldsOf(t) {
		if f.key == key && !f.derived {
			return f, true
		}
	}
	return field{}, false
}

func keysOf(t reflect.Type) []string {
	var keys []string
	for _, f := range fieldsOf(t) {
		if !f.derived {
			keys = append(keys, f.key)
		}
	}
	return keys
}

// parsesItself reports whether values of t are opaque to this package.
func parsesItself(t reflect.Type) bool {
	return t.PkgPath() != "" && reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// Keys returns the top-level keys of s, a pointer to a struct.
func Keys(s pipeline.Settings) []string { return keysOf(reflect.TypeOf(s).Elem()) }

// IsList reports whether the setting of s with the given dotted key takes a list.
func IsList(s pipeline.Settings, key string) bool {
	t := reflect.TypeOf(s).Elem()
	for part := range strings.SplitSeq(key, ".") {
		switch t.Kind() {
		case reflect.Struct:
			f, ok := fieldNamed(t, part)
			if !ok {
				return false
			}
			t = pointee(f.Type)
		case reflect.Map:
			t = pointee(t.Elem())
		}
	}
	return t.Kind() == reflect.Slice
}
