// Package formula evaluates expressions over the columns of a table, such as
//
//	rmse / mean(rmse, method == 'copy')
//
// The syntax is that of expr-lang/expr, whose parser it uses. Evaluation is by
// whole columns, with SQL's rules for empty cells: arithmetic on one gives an
// empty cell, and summaries skip them.
package formula

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"example.com/diffeolab/internal/table"
)

// Formula is a named expression. It is written "EXPRESSION" or
// "NAME = EXPRESSION". The zero Formula is unset.
type Formula struct {
	Name string // the expression's text, if no name was given
	// Named reports whether a name was given.
	Named      bool
	text, body string
	root       ast.Node
	syntax     error
}

// Parse reads a formula. Text that is no expression may still be the name of a
// column, such as "RMSE (px)", so its error waits until there is a table.
func Parse(text string) Formula {
	f := Formula{text: text, body: strings.TrimSpace(text)}
	if f.body == "" {
		return Formula{}
	}
	f.Name = f.body
	if at := assignment(text); at >= 0 {
		f.Name, f.body, f.Named = strings.TrimSpace(text[:at]), strings.TrimSpace(text[at+1:]), true
	}
	config := conf.CreateNew()
	for name := range functions {
		config.Functions[name] = &builtin.Function{Name: name}
	}
	tree, err := parser.ParseWithConfig(f.body, config)
	if located, ok := errors.AsType[*file.Error](err); ok {
		err = fmt.Errorf("%s at character %d", located.Message, located.From+1)
	}
	f.syntax = err
	if err == nil {
		f.root = tree.Node
	}
	return f
}

// assignment returns the position of the last lone "=" that is not in quotes,
// or -1. Being last, it lets a name contain one: "RDDL, g = 9 = rmse".
func assignment(text string) int {
	var quote byte
	for i := len(text) - 1; i > 0; i-- {
		switch char := text[i]; {
		case quote != 0:
			if char == quote {
				quote = 0
			}
		case char == '\'' || char == '"':
			quote = char
		case char == '=' && !strings.ContainsRune("=!<>", rune(text[i-1])) && !strings.HasPrefix(text[i+1:], "="):
			return i
		}
	}
	return -1
}

// UnmarshalText implements encoding.TextUnmarshaler. It refuses at once what
// can only be meant as an expression, and is not a valid one.
func (f *Formula) UnmarshalText(text []byte) error {
	*f = Parse(string(text))
	if f.Named && (f.body == "" || f.Name == "") {
		return fmt.Errorf("%q is incomplete: write NAME = EXPRESSION", text)
	}
	unbalanced := strings.Count(f.body, "(") != strings.Count(f.body, ")")
	if f.syntax != nil && (unbalanced || strings.ContainsAny(f.body, `'"<>=`)) {
		return f.explain(f.syntax)
	}
	unknown := ast.Find(f.root, func(node ast.Node) bool { return checkCall(node) != nil })
	if unknown != nil && !strings.Contains(f.body, " (") {
		return f.explain(checkCall(unknown))
	}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (f Formula) MarshalText() ([]byte, error) { return []byte(f.text), nil }

// String returns the formula as it was written.
func (f Formula) String() string { return f.text }

// Expression returns the formula without its name.
func (f Formula) Expression() string { return f.body }

// IsSet reports whether there is an expression.
func (f Formula) IsSet() bool { return f.body != "" }

func (f Formula) explain(err error) error {
	if _, ok := f.root.(*ast.IdentifierNode); ok {
		return err
	}
	return fmt.Errorf("in %q: %w", f.body, err)
}

// A Scope evaluates formulas over one table.
type Scope struct {
	table   *table.Table
	columns map[string][]table.Value
}

// Over returns the scope of t, which must not change while it is in use.
func Over(t *table.Table) *Scope { return &Scope{t, map[string][]table.Value{}} }

func (s *Scope) evaluate(f Formula, rows []int) (vector, error) {
	e := evaluator{s, rows}
	if f.syntax != nil || s.table.Index(f.body) >= 0 {
		values, err := e.column(f.body)
		if err != nil && f.syntax != nil {
			err = fmt.Errorf("%w; nor is it an expression: %w", err, f.syntax)
		}
		return values, err
	}
	values, err := e.evaluate(f.root)
	if err != nil {
		return nil, f.explain(err)
	}
	return values, nil
}

// Column evaluates f in every row. The groups are a partition of the rows, and
// a summary within f covers the row's own group.
func (s *Scope) Column(f Formula, groups [][]int) (table.Column, error) {
	c := table.Column{Name: f.Name, Values: make([]table.Value, s.table.Len())}
	if len(groups) == 0 {
		groups = [][]int{nil} // Names are checked even in an empty table.
	}
	for _, rows := range groups {
		values, err := s.evaluate(f, rows)
		if err != nil {
			return c, err
		}
		for i, row := range rows {
			c.Values[row] = values.at(i)
		}
	}
	return c, nil
}

// Value evaluates f once for some rows. It must be a summary, or else the same
// in all of those rows in which it is not empty.
func (s *Scope) Value(f Formula, rows []int) (table.Value, error) {
	values, err := s.evaluate(f, rows)
	if err != nil {
		return table.Value{}, err
	}
	var only table.Value
	for _, v := range values {
		only = cmp.Or(only, v)
		if !v.IsNull() && Compare(v, only) != 0 {
			return table.Value{}, fmt.Errorf("%q has several values here, such as %s and %s: "+
				"summarise them, as in mean(%[1]s)", f.body, only, v)
		}
	}
	return only, nil
}
