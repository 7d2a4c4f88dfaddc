package settings

import (
	"reflect"

	"example.com/diffeolab/pipeline"
)

// A Description is one setting's entry in the reference.
type Description struct {
	Key      string // dotted; "[]" follows a list of tables
	Type     string
	Default  string // as in TOML; empty if the setting is unset by default
	Required bool
	Choices  []string
	Doc      string
}

// Describe lists the settings of defaults, a pointer to a struct.
func Describe(defaults pipeline.Settings) []Description {
	return describe(reflect.ValueOf(defaults).Elem(), "")
}

func describe(v reflect.Value, prefix string) []Description {
	var list []Description
	for _, f := range fieldsOf(v.Type()) {
		if f.derived {
			continue
		}
		value, t := v.FieldByIndex(f.Index), pointee(f.Type)
		d := Description{Key: prefix + f.key, Type: typeName(t), Required: f.required, Choices: f.choices, Doc: f.Tag.Get("doc")}
		isNumeric := value.Kind() == reflect.Bool || value.CanInt() || value.CanUint() || value.CanFloat()
		if !isTable(t) && (isNumeric || !value.IsZero()) {
			d.Default = (&printer{exact: true}).print(value)
		}
		list = append(list, d)
		value = reflect.Indirect(value)
		switch {
		case isTable(t) && value.IsValid():
			list = append(list, describe(value, d.Key+".")...)
		case isTable(t):
			list = append(list, describe(reflect.Zero(t), d.Key+".")...)
		case t.Kind() == reflect.Slice && isTable(t.Elem()):
			list = append(list, describe(reflect.Zero(t.Elem()), d.Key+"[].")...)
		case t.Kind() == reflect.Map && isTable(t.Elem()):
			list = append(list, describe(reflect.Zero(t.Elem()), d.Key+".NAME.")...)
		}
	}
	return list
}

func isTable(t reflect.Type) bool { return t.Kind() == reflect.Struct && !parsesItself(t) }

func typeName(t reflect.Type) string {
	zero := reflect.Zero(t)
	switch {
	case t == pathType:
		return "path"
	case t == durationType:
		return "duration"
	case parsesItself(t), t.Kind() == reflect.String:
		return "text"
	case t.Kind() == reflect.Bool:
		return "boolean"
	case zero.CanInt(), zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	case t.Kind() == reflect.Slice:
		return "list of " + typeName(pointee(t.Elem()))
	}
	return "table"
}
