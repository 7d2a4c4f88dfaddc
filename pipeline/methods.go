package pipeline

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// WithMethods makes k a kind that does its work in several ways, of which the
// setting method chooses one; the first is the default. A method is defined
// like a kind, in a package of its own, and gives a Name, Doc, Defaults, Check,
// Needs and Run. A job's key covers the code of k, and the code and settings of
// its own method only.
//
// The kind takes the settings of all its methods, so that a sweep over method
// may set any of them, and every method checks its own. Methods that have a
// setting in common embed the same struct, with the same default.
func (k *Kind) WithMethods(methods ...*Kind) *Kind {
	k.Methods = methods
	all := k.unionOfSettings()
	k.Defaults = func() Settings {
		s := reflect.New(all)
		s.Elem().Field(0).SetString(methods[0].Name)
		for _, method := range methods {
			copySettings(s.Interface(), method.Defaults())
		}
		return s.Interface()
	}
	k.Check = func(s Settings) error {
		for _, method := range methods {
			if err := method.Check(copySettings(method.Defaults(), s)); err != nil {
				return err
			}
		}
		return nil
	}
	k.Ignores = func(s Settings) (keys []string, because string) {
		_, own := k.Method(s)
		for _, f := range settingFields(s)[1:] { // the first is method
			if !reflect.ValueOf(own).Elem().FieldByName(f.Name).IsValid() {
				keys = append(keys, f.Tag.Get("toml"))
			}
		}
		return keys, "method"
	}
	k.Needs = func(s Settings, inputs Shapes) Needs {
		method, own := k.Method(s)
		return method.Needs(own, inputs)
	}
	k.Run = func(ctx context.Context, job *Job, s Settings) error {
		method, own := k.Method(s)
		return method.Run(ctx, job, own)
	}
	return k
}

// Method returns the method that s chooses, and those of the settings that it
// takes. A kind without methods is its own.
func (k *Kind) Method(s Settings) (method *Kind, own Settings) {
	if k.Methods == nil {
		return k, s
	}
	method = k.Methods[slices.Index(k.MethodNames(), reflect.ValueOf(s).Elem().Field(0).String())]
	return method, copySettings(method.Defaults(), s)
}

// MethodNames lists the values of the setting method.
func (k *Kind) MethodNames() (names []string) {
	for _, method := range k.Methods {
		names = append(names, method.Name)
	}
	return names
}

// unionOfSettings returns a struct type with the setting method, then the
// settings that some methods take, and last those that all take.
func (k *Kind) unionOfSettings() reflect.Type {
	var fields []reflect.StructField
	takers := map[string]int{}
	for _, method := range k.Methods {
		for _, f := range settingFields(method.Defaults()) {
			if takers[f.Name] == 0 {
				fields = append(fields, f)
			}
			takers[f.Name]++
		}
	}
	isCommon := func(f reflect.StructField) int { return takers[f.Name] / len(k.Methods) }
	slices.SortStableFunc(fields, func(a, b reflect.StructField) int { return isCommon(a) - isCommon(b) })
	tag := fmt.Sprintf(`toml:"method" choices:%q doc:"One of the methods above."`, strings.Join(k.MethodNames(), ","))
	choice := reflect.StructField{Name: "Method", Type: reflect.TypeFor[string](), Tag: reflect.StructTag(tag)}
	return reflect.StructOf(slices.Insert(fields, 0, choice))
}

func settingFields(s Settings) []reflect.StructField {
	fields := reflect.VisibleFields(reflect.TypeOf(s).Elem())
	return slices.DeleteFunc(fields, func(f reflect.StructField) bool { return f.Anonymous || !f.IsExported() })
}

// copySettings copies the settings that both have, and returns dst.
func copySettings(dst, src Settings) Settings {
	for _, f := range settingFields(dst) {
		if value := reflect.ValueOf(src).Elem().FieldByName(f.Name); value.IsValid() {
			reflect.ValueOf(dst).Elem().FieldByIndex(f.Index).Set(value)
		}
	}
	return dst
}
