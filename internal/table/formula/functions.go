package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/table"
)

type function func(e evaluator, name string, args []ast.Node) (vector, error)

var functions map[string]function

// The functions evaluate their arguments, which may call functions: Go refuses
// that cycle in an initialiser.
func init() {
	of := func(f func(float64) float64) function {
		return rowwise(1, arithmetic(false, func(x []float64) float64 { return f(x[0]) }))
	}
	functions = map[string]function{
		"col": func(evaluator, string, []ast.Node) (vector, error) {
			return nil, errors.New("col takes one name in quotes")
		},
		"sqrt": of(math.Sqrt), "exp": of(math.Exp), "ln": of(math.Log), "log10": of(math.Log10), "log2": of(math.Log2),
		"round": of(math.Round), "floor": of(math.Floor), "ceil": of(math.Ceil),
		"abs":      rowwise(1, arithmetic(true, func(x []float64) float64 { return math.Abs(x[0]) })),
		"least":    rowwise(2, arithmetic(true, slices.Min[[]float64])),
		"greatest": rowwise(2, arithmetic(true, slices.Max[[]float64])),
		"width":    rowwise(1, side(func(s frame.Size) int { return s.Width })),
		"height":   rowwise(1, side(func(s frame.Size) int { return s.Height })),

		"mean":     statistic(1, func(x [][]float64) float64 { return stat.Mean(x[0], nil) }),
		"median":   statistic(1, func(x [][]float64) float64 { return stats.Quantile(x[0], 0.5) }),
		"quantile": statistic(2, func(x [][]float64) float64 { return stats.Quantile(x[0], x[1][0]) }),
		"sd":       statistic(1, func(x [][]float64) float64 { return stat.StdDev(x[0], nil) }),
		"ci":       statistic(1, func(x [][]float64) float64 { return HalfInterval(x[0]) }),
		"corr":     statistic(2, func(x [][]float64) float64 { return stat.Correlation(x[0], x[1], nil) }),
		"slope":    statistic(2, func(x [][]float64) float64 { return slope(x[1], x[0]) }),
		"exponent": statistic(2, func(x [][]float64) float64 { return slope(logs(x[1]), logs(x[0])) }),
		"sum":      summary(1, func(v []vector) (table.Value, error) { return arithmetic(true, floats.Sum)(v[0]) }),
		"min":      summary(1, func(v []vector) (table.Value, error) { return slices.MinFunc(v[0], Compare), nil }),
		"max":      summary(1, func(v []vector) (table.Value, error) { return slices.MaxFunc(v[0], Compare), nil }),
		"first":    summary(1, func(v []vector) (table.Value, error) { return v[0][0], nil }),
		"last":     summary(1, func(v []vector) (table.Value, error) { return v[0][len(v[0])-1], nil }),
		"all":      summary(1, func(v []vector) (table.Value, error) { return logical(false)(v[0]) }),
		"any":      summary(1, func(v []vector) (table.Value, error) { return logical(true)(v[0]) }),
		"lowest":   summary(2, atExtreme(slices.MinFunc[vector])),
		"highest":  summary(2, atExtreme(slices.MaxFunc[vector])),
		"count":    count,

		"rank":   ranking(1, func(x [][]float64) vector { return table.Ints("", Ranks(x[0])).Values }),
		"pareto": ranking(2, func(x [][]float64) vector { return table.Bools("", Pareto(x[0], x[1])).Values }),
	}
}

func slope(x, y []float64) float64 {
	_, slope := FitLine(x, y)
	return slope
}

func rowwise(arity int, op operation) function {
	return func(e evaluator, name string, args []ast.Node) (vector, error) {
		if len(args) != arity {
			return nil, fmt.Errorf("%s takes %s, not %d", name, arguments(arity), len(args))
		}
		return e.apply(op, args...)
	}
}

func arguments(n int) string { return []string{1: "one argument", 2: "two arguments"}[n] }

func side(of func(frame.Size) int) operation {
	return strict(func(v []table.Value) (table.Value, error) {
		var size frame.Size
		err := size.UnmarshalText([]byte(v[0].String()))
		return table.Int(of(size)), err
	})
}

// chosen evaluates arity arguments, and a condition if one follows. It returns
// the rows in which the condition holds and no argument is empty, and the
// arguments' values in those rows.
func (e evaluator) chosen(name string, arity int, nodes []ast.Node) (values []vector, rows []int, err error) {
	if len(nodes) != arity && len(nodes) != arity+1 {
		return nil, nil, fmt.Errorf("%s takes %s and, optionally, a condition", name, arguments(arity))
	}
	args, err := e.arguments(nodes)
	if err != nil {
		return nil, nil, err
	}
	if len(args) == arity {
		args = append(args, vector{table.Bool(true)})
	}
	if err := conditions(args[arity]...); err != nil {
		return nil, nil, fmt.Errorf("the last argument of %s chooses rows, but %w "+
			"(least and greatest compare two numbers)", name, err)
	}
	values = make([]vector, arity)
	for row := range e.rows {
		anyEmpty := slices.ContainsFunc(args, func(v vector) bool { return v.at(row).IsNull() })
		if !anyEmpty && args[arity].at(row) == table.Bool(true) {
			rows = append(rows, row)
			for i := range values {
				values[i] = append(values[i], args[i].at(row))
			}
		}
	}
	return values, rows, nil
}

// summary makes a function that gives one value for the chosen rows, of which f gets at least one.
func summary(arity int, f func([]vector) (table.Value, error)) function {
	return func(e evaluator, name string, nodes []ast.Node) (vector, error) {
		values, rows, err := e.chosen(name, arity, nodes)
		if err != nil || len(rows) == 0 {
			return vector{{}}, err
		}
		v, err := f(values)
		return vector{v}, err
	}
}

func numberColumns(values []vector) (columns [][]float64, err error) {
	columns = make([][]float64, len(values))
	for i, v := range values {
		if columns[i], err = numbers(v); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func statistic(arity int, f func([][]float64) float64) function {
	return summary(arity, func(values []vector) (table.Value, error) {
		columns, err := numberColumns(values)
		if err != nil {
			return table.Value{}, err
		}
		return number(f(columns), false), nil
	})
}

// ranking makes a function that places each row among the others.
func ranking(arity int, f func([][]float64) vector) function {
	return func(e evaluator, name string, nodes []ast.Node) (vector, error) {
		values, rows, err := e.chosen(name, arity, nodes)
		if err != nil {
			return nil, err
		}
		columns, err := numberColumns(values)
		if err != nil {
			return nil, err
		}
		out := make(vector, len(e.rows))
		for i, v := range f(columns) {
			out[rows[i]] = v
		}
		return out, nil
	}
}

// atExtreme gives the first argument in the row where the second is extreme.
func atExtreme(extreme func(vector, func(a, b table.Value) int) table.Value) func([]vector) (table.Value, error) {
	return func(v []vector) (table.Value, error) {
		return v[0][slices.Index(v[1], extreme(v[1], Compare))], nil
	}
}

// count counts the cells that are neither empty nor false.
func count(e evaluator, name string, nodes []ast.Node) (vector, error) {
	values, _, err := e.chosen(name, 1, nodes)
	if err != nil {
		return nil, err
	}
	counted := slices.DeleteFunc(values[0], func(v table.Value) bool { return v == table.Bool(false) })
	return vector{table.Int(len(counted))}, nil
}
