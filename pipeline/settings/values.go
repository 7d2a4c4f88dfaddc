package settings

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/diffeolab/pipeline"
)

// A Table is a TOML table. Its values are bool, int64, float64, string, Word,
// []any and Table.
type Table = map[string]any

// A Word is text from the command line. It takes the type of the setting that
// it is given to, and as a path it is relative to the working folder.
type Word string

// Split returns the words between commas.
func (w Word) Split() []any {
	var words []any
	for word := range strings.SplitSeq(string(w), ",") {
		words = append(words, Word(strings.TrimSpace(word)))
	}
	return words
}

// Map returns v with convert applied to each scalar in it.
func Map(v any, convert func(any) any) any {
	switch v := v.(type) {
	case Table:
		table := make(Table, len(v))
		for key, item := range v {
			table[key] = Map(item, convert)
		}
		return table
	case []any, []Table:
		items := slices.Clone(List(v))
		for i, item := range items {
			items[i] = Map(item, convert)
		}
		return items
	}
	return convert(v)
}

// List returns the elements of a list, or any other value as a list of one.
func List(v any) []any {
	switch v := v.(type) {
	case []any:
		return v
	case []Table:
		items := make([]any, len(v))
		for i, table := range v {
			items[i] = table
		}
		return items
	}
	return []any{v}
}

// plain gives each Word in v the type that it looks like.
func plain(v any) any {
	return Map(v, func(v any) any {
		word, ok := v.(Word)
		if !ok {
			return v
		}
		if n, err := strconv.ParseInt(string(word), 10, 64); err == nil {
			return n
		}
		if x, err := strconv.ParseFloat(string(word), 64); err == nil {
			return x
		}
		if word == "true" || word == "false" {
			return word == "true"
		}
		return string(word)
	})
}

// Number returns the value of a finite number, or of a fraction such as "1/3".
func Number(v any) (float64, bool) {
	x := math.NaN()
	switch v := plain(v).(type) {
	case int64:
		x = float64(v)
	case float64:
		x = v
	case string:
		above, below, _ := strings.Cut(v, "/")
		a, errA := strconv.ParseFloat(strings.TrimSpace(above), 64)
		b, errB := strconv.ParseFloat(strings.TrimSpace(below), 64)
		if errA == nil && errB == nil {
			x = a / b
		}
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, false
	}
	return x, true
}

// ParseSize reads a number of bytes such as 2GB or 512MiB.
func ParseSize(text string) (int64, error) {
	n, err := humanize.ParseBytes(text)
	// The library would read a decimal comma as a thousands separator.
	if err != nil || n > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, fmt.Errorf("%q is not a size such as 1.5GB or 512MiB", text)
	}
	return int64(n), nil
}

// Format writes a TOML value as a person would, without quotes.
func Format(v any) string {
	var parts []string
	switch v := v.(type) {
	case float64:
		return formatFloat(v, 64)
	case Table:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, key+" = "+Format(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any, []Table:
		for _, item := range List(v) {
			parts = append(parts, Format(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return fmt.Sprint(v)
}

func formatFloat(x float64, bits int) string {
	if x == math.Trunc(x) && math.Abs(x) < 1e15 {
		return strconv.FormatFloat(x, 'f', -1, bits)
	}
	return strconv.FormatFloat(x, 'g', -1, bits)
}

// ValueOf describes a TOML value for a stage.
func ValueOf(v any) pipeline.Value {
	number, isNumber := Number(v)
	return pipeline.Value{Text: Format(v), Number: number, IsNumber: isNumber}
}

// Dotted flattens nested tables: { a = { b = 1 } } becomes { "a.b" = 1 }.
func Dotted(table Table) Table { return DottedExcept(table, func(Table) bool { return false }) }

// DottedExcept is Dotted, but leaves whole the nested tables that isValue accepts.
func DottedExcept(table Table, isValue func(Table) bool) Table {
	flat := Table{}
	for key, v := range table {
		nested, ok := v.(Table)
		if !ok || isValue(nested) {
			flat[key] = v
			continue
		}
		for rest, item := range DottedExcept(nested, isValue) {
			flat[key+"."+rest] = item
		}
	}
	return flat
}

// With returns a copy of table in which the dotted key has the value v, or is
// absent if v is nil.
func With(table Table, key string, v any) Table {
	changed := make(Table, len(table)+1)
	maps.Copy(changed, table)
	first, rest, nested := strings.Cut(key, ".")
	switch {
	case nested:
		inner, exists := table[first].(Table)
		if exists || v != nil {
			changed[first] = With(inner, rest, v)
		}
	case v == nil:
		delete(changed, key)
	default:
		changed[key] = v
	}
	return changed
}

// At returns the value of a dotted key, or nil.
func At(table Table, key string) any {
	first, rest, nested := strings.Cut(key, ".")
	if !nested {
		return table[key]
	}
	inner, _ := table[first].(Table)
	return At(inner, rest)
}
