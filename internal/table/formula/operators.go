package formula

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/diffeolab/internal/table"
)

// An operation makes one cell from the cells of a row.
type operation func(args []table.Value) (table.Value, error)

var operators = map[string]operation{
	"+":   strict(add),
	"-":   arithmetic(true, func(x []float64) float64 { return x[0] - x[1] }),
	"*":   arithmetic(true, func(x []float64) float64 { return x[0] * x[1] }),
	"/":   arithmetic(false, func(x []float64) float64 { return x[0] / x[1] }),
	"%":   arithmetic(true, func(x []float64) float64 { return math.Mod(x[0], x[1]) }),
	"^":   power,
	"**":  power,
	"==":  comparison(0),
	"!=":  comparison(-1, 1),
	"<":   comparison(-1),
	"<=":  comparison(-1, 0),
	">":   comparison(1),
	">=":  comparison(0, 1),
	"and": logical(false), "&&": logical(false),
	"or": logical(true), "||": logical(true),
	"contains":   textTest(strings.Contains),
	"startsWith": textTest(strings.HasPrefix),
	"endsWith":   textTest(strings.HasSuffix),
	"??":         func(v []table.Value) (table.Value, error) { return cmp.Or(v[0], v[1]), nil },
}

var power = arithmetic(false, func(x []float64) float64 { return math.Pow(x[0], x[1]) })

func isText(v table.Value) bool { return v.Kind() == table.KindText }

// strict makes an operation give an empty cell if any argument is empty.
func strict(op operation) operation {
	return func(args []table.Value) (table.Value, error) {
		if slices.ContainsFunc(args, table.Value.IsNull) {
			return table.Value{}, nil
		}
		return op(args)
	}
}

func numbers(values []table.Value) ([]float64, error) {
	if i := slices.IndexFunc(values, isText); i >= 0 {
		return nil, fmt.Errorf("%q is text, not a number", values[i])
	}
	return table.Column{Values: values}.Floats(), nil
}

// arithmetic makes an operation of f. If whole is set, integers give an
// integer. An infinite result, as of a division by zero, is an empty cell.
func arithmetic(whole bool, f func([]float64) float64) operation {
	return strict(func(args []table.Value) (table.Value, error) {
		x, err := numbers(args)
		if err != nil {
			return table.Value{}, err
		}
		return number(f(x), whole && table.Column{Values: args}.Kind() != table.KindFloat), nil
	})
}

func number(x float64, whole bool) table.Value {
	switch {
	case math.IsInf(x, 0):
		return table.Value{}
	case whole && math.Abs(x) < 1<<53: // up to there a float holds every integer
		return table.Int(int64(x))
	}
	return table.Float(x)
}

var sum2 = arithmetic(true, func(x []float64) float64 { return x[0] + x[1] })

// add adds numbers, and joins text to anything.
func add(args []table.Value) (table.Value, error) {
	if slices.ContainsFunc(args, isText) {
		return table.Text(Label(args[0]) + Label(args[1])), nil
	}
	return sum2(args)
}

// Label writes a cell as part of a name: to six digits, and a third as 1/3.
func Label(v table.Value) string {
	if v.Kind() != table.KindFloat {
		return v.String()
	}
	if n, recurs := UnitFraction(v.Float()); recurs {
		return fmt.Sprintf("1/%d", n)
	}
	return fmt.Sprintf("%.6g", v.Float())
}

// UnitFraction returns n if x is exactly 1/n for n from 2 to 99, or else 0, and
// whether its decimals recur.
func UnitFraction(x float64) (n int, recurs bool) {
	inverse := math.Round(1 / x)
	if inverse >= 2 && inverse < 100 && 1/inverse == x {
		return int(inverse), 1_000_000%int(inverse) != 0
	}
	return 0, false
}

// comparison is true for the given results of Compare. A number never equals
// text, so comparing the two is taken for a mistake.
func comparison(results ...int) operation {
	return strict(func(v []table.Value) (table.Value, error) {
		if isText(v[0]) != isText(v[1]) {
			return table.Value{}, fmt.Errorf("%s cannot be compared with %s: text goes in quotes, and numbers do not",
				quoted(v[0]), quoted(v[1]))
		}
		return table.Bool(slices.Contains(results, Compare(v[0], v[1]))), nil
	})
}

func quoted(v table.Value) string {
	if isText(v) {
		return "the text '" + v.String() + "'"
	}
	return Label(v)
}

func among(v []table.Value) (table.Value, error) {
	equal := comparison(0)
	for _, other := range v[1:] {
		if same, err := equal([]table.Value{v[0], other}); err != nil || same != table.Bool(false) {
			return same, err
		}
	}
	return table.Bool(false), nil
}

func conditions(values ...table.Value) error {
	for _, v := range values {
		if !v.IsNull() && v.Kind() != table.KindBool {
			return fmt.Errorf("%s is neither true nor false", quoted(v))
		}
	}
	return nil
}

// logical is "or" if true decides it, and "and" if false does.
func logical(decisive bool) operation {
	return func(v []table.Value) (table.Value, error) {
		result := table.Bool(!decisive)
		if slices.Contains(v, table.Bool(decisive)) {
			result = table.Bool(decisive)
		} else if slices.ContainsFunc(v, table.Value.IsNull) {
			result = table.Value{}
		}
		return result, conditions(v...)
	}
}

var not = strict(func(v []table.Value) (table.Value, error) {
	return table.Bool(v[0] != table.Bool(true)), conditions(v...)
})

func choose(v []table.Value) (table.Value, error) {
	if v[0] == table.Bool(true) {
		return v[1], nil
	}
	return v[2], conditions(v[0])
}

func textTest(test func(s, part string) bool) operation {
	return strict(func(v []table.Value) (table.Value, error) {
		return table.Bool(test(v[0].String(), v[1].String())), nil
	})
}
