package settings

import (
	"encoding"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/diffeolab/pipeline"
)

// A File is a path in a setting.
type File struct {
	Setting, Path string
	Local         bool // the setting describes this machine
}

// LocalLabel starts the line of a setting that describes this machine.
const LocalLabel = "local "

// Lines writes the settings of s as lines of a key, which differ whenever the
// values do. In them the word path stands for each of the files.
func Lines(s pipeline.Settings) (string, []File) {
	text := make([]byte, 0, 1024)
	var files []File
	walk(reflect.ValueOf(s).Elem(), "", func(name string, value reflect.Value, f *field) {
		if f.limit {
			return
		}
		p, label := printer{exact: true}, "setting "
		if f.local {
			label = LocalLabel
		}
		text = append(text, label+name+": "+p.print(value)+"\n"...)
		for _, path := range p.paths {
			files = append(files, File{name, path, f.local})
		}
	})
	return string(text), files
}

// Values lists the settings of s for people. A path is the name of its file.
func Values(s pipeline.Settings) []pipeline.Value {
	var values []pipeline.Value
	walk(reflect.ValueOf(s).Elem(), "", func(name string, value reflect.Value, f *field) {
		if f.derived {
			return
		}
		v := pipeline.Value{Name: name, Text: new(printer).print(value)}
		if value.CanInt() || value.CanUint() || value.CanFloat() {
			v.Number, v.IsNumber = Number(Word(v.Text))
		}
		values = append(values, v)
	})
	return values
}

// walk visits each setting. Those in nested structs have dotted names.
func walk(v reflect.Value, prefix string, visit func(name string, value reflect.Value, f *field)) {
	fields := fieldsOf(v.Type())
	for i := range fields {
		f := &fields[i]
		value := v.FieldByIndex(f.Index)
		for value.Kind() == reflect.Pointer && !value.IsNil() {
			value = value.Elem()
		}
		if isTable(value.Type()) {
			walk(value, prefix+f.key+".", visit)
		} else {
			visit(prefix+f.key, value, f)
		}
	}
}

// A printer writes values either exactly, in a form like TOML's, or for people.
type printer struct {
	exact bool
	paths []string
}

func (p *printer) print(v reflect.Value) string {
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		if v.IsNil() {
			return p.unset()
		}
		return p.print(v.Elem())
	}
	if text, ok := p.ownText(v); ok {
		return p.quote(text)
	}
	var parts []string
	switch v.Kind() {
	case reflect.String:
		if v.Type() != pathType || v.Len() == 0 {
			return p.quote(v.String())
		}
		p.paths = append(p.paths, v.String())
		if p.exact {
			return "path"
		}
		return filepath.Base(v.String())
	case reflect.Float32, reflect.Float64:
		return formatFloat(v.Float(), v.Type().Bits())
	case reflect.Bool:
		return strconv.FormatBool(v.Bool())
	case reflect.Slice, reflect.Array:
		// An empty list may mean "none" where an absent one means "automatic".
		if v.Kind() == reflect.Slice && v.IsNil() {
			return p.unset()
		}
		for i := range v.Len() {
			parts = append(parts, p.print(v.Index(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(p.print(a), p.print(b)) })
		for _, key := range keys {
			parts = append(parts, p.print(key)+" = "+p.print(v.MapIndex(key)))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			switch f := v.Type().Field(i); {
			case !p.exact && v.Field(i).IsZero():
			case !p.exact && f.Anonymous && isTable(f.Type):
				lent := p.print(v.Field(i))
				parts = append(parts, lent[1:len(lent)-1])
			default:
				parts = append(parts, keyOf(f)+" = "+p.print(v.Field(i)))
			}
		}
	default:
		if v.CanInt() {
			return strconv.FormatInt(v.Int(), 10)
		}
		if v.CanUint() {
			return strconv.FormatUint(v.Uint(), 10)
		}
		panic("settings: a key cannot cover a value of type " + v.Type().String() + "; give its holder a MarshalText method")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// ownText returns the text of a value that can write itself. String is not
// trusted to be exact.
func (p *printer) ownText(v reflect.Value) (string, bool) {
	if v.Type() == durationType {
		return time.Duration(v.Int()).String(), true
	}
	if v.Type().PkgPath() == "" || v.Type() == pathType || !v.CanInterface() {
		return "", false
	}
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	if m, ok := addressable.Interface().(encoding.TextMarshaler); ok {
		text, err := m.MarshalText()
		return string(text), err == nil
	}
	if s, ok := addressable.Interface().(fmt.Stringer); ok && !p.exact {
		return s.String(), true
	}
	return "", false
}

func (p *printer) unset() string {
	if p.exact {
		return "unset"
	}
	return ""
}

func (p *printer) quote(text string) string {
	if p.exact {
		return strconv.Quote(text)
	}
	return text
}
