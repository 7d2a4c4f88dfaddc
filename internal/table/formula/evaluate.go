package formula

import (
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/table"
)

// A vector has a value for each row, or one value for all.
type vector []table.Value

func (v vector) at(row int) table.Value {
	if len(v) == 1 {
		return v[0]
	}
	return v[row]
}

// evaluator evaluates expressions over one group of rows.
type evaluator struct {
	*Scope
	rows []int
}

func (e evaluator) evaluate(node ast.Node) (vector, error) {
	if name, ok := dottedName(node); ok {
		return e.column(name)
	}
	switch n := node.(type) {
	case *ast.NilNode:
		return vector{{}}, nil
	case *ast.IntegerNode:
		return vector{table.Int(n.Value)}, nil
	case *ast.FloatNode:
		return vector{table.Float(n.Value)}, nil
	case *ast.BoolNode:
		return vector{table.Bool(n.Value)}, nil
	case *ast.StringNode:
		return vector{table.Text(n.Value)}, nil
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			return e.apply(operators[n.Operator], &ast.IntegerNode{}, n.Node)
		}
		return e.apply(not, n.Node)
	case *ast.ConditionalNode:
		return e.apply(choose, n.Cond, n.Exp1, n.Exp2)
	case *ast.BinaryNode:
		return e.binary(n)
	case *ast.CallNode:
		name, _ := dottedName(n.Callee)
		f, err := functionNamed(name)
		if err != nil {
			return nil, err
		}
		return f(e, name, n.Arguments)
	}
	return nil, fmt.Errorf("%s is not supported", node)
}

func (e evaluator) binary(n *ast.BinaryNode) (vector, error) {
	if list, ok := n.Right.(*ast.ArrayNode); ok && n.Operator == "in" {
		return e.apply(among, append([]ast.Node{n.Left}, list.Nodes...)...)
	}
	// x == nil asks whether a cell is empty.
	if _, ok := n.Right.(*ast.NilNode); ok && (n.Operator == "==" || n.Operator == "!=") {
		return e.apply(func(v []table.Value) (table.Value, error) {
			return table.Bool(v[0].IsNull() == (n.Operator == "==")), nil
		}, n.Left)
	}
	operator, ok := operators[n.Operator]
	if !ok {
		return nil, fmt.Errorf("%s is not supported", n)
	}
	return e.apply(operator, n.Left, n.Right)
}

// dottedName returns the column that a node names: rmse, model.delta or
// col('any name').
func dottedName(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return n.Value, true
	case *ast.MemberNode:
		if key, ok := n.Property.(*ast.StringNode); ok {
			stage, ok := dottedName(n.Node)
			return stage + "." + key.Value, ok
		}
	case *ast.CallNode:
		if callee, _ := dottedName(n.Callee); callee == "col" && len(n.Arguments) == 1 {
			if name, ok := n.Arguments[0].(*ast.StringNode); ok {
				return name.Value, true
			}
		}
	}
	return "", false
}

func (e evaluator) column(name string) (vector, error) {
	all, ok := e.columns[name]
	if !ok {
		c, err := Lookup(e.table, name)
		if err != nil {
			return nil, err
		}
		all, e.columns[name] = c.Values, c.Values
	}
	values := make(vector, len(e.rows))
	for i, row := range e.rows {
		values[i] = all[row]
	}
	return values, nil
}

func (e evaluator) arguments(nodes []ast.Node) (args []vector, err error) {
	args = make([]vector, len(nodes))
	for i, node := range nodes {
		if args[i], err = e.evaluate(node); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// apply evaluates an operation row by row.
func (e evaluator) apply(op operation, nodes ...ast.Node) (vector, error) {
	args, err := e.arguments(nodes)
	if err != nil {
		return nil, err
	}
	out := make(vector, 1)
	if slices.ContainsFunc(args, func(v vector) bool { return len(v) != 1 }) {
		out = make(vector, len(e.rows))
	}
	cells := make([]table.Value, len(args))
	for row := range out {
		for i, arg := range args {
			cells[i] = arg.at(row)
		}
		if out[row], err = op(cells); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func functionNamed(name string) (function, error) {
	if f, ok := functions[name]; ok {
		return f, nil
	}
	return nil, fmt.Errorf("no function is named %q; %s", name, naming.Hint(name, slices.Sorted(maps.Keys(functions))))
}

// checkCall refuses a call of a function that does not exist. Any other node passes.
func checkCall(node ast.Node) (err error) {
	switch n := node.(type) {
	case *ast.BuiltinNode:
		_, err = functionNamed(n.Name)
	case *ast.CallNode:
		name, _ := dottedName(n.Callee)
		_, err = functionNamed(name)
	}
	return err
}
