package experiment

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/settings"
)

// caseLabel is the key by which a case names itself.
const caseLabel = "case"

// A grid is a stage's own cases crossed with its own sweep. The cases vary
// slowest, and the last swept key fastest.
type grid struct {
	fixed    settings.Table
	cases    []settings.Table // dotted; at least one
	caseKeys []string
	sweep    []swept
	size     int
}

type swept struct {
	key    string
	values []any
}

func tooMany() error {
	return pipeline.Invalid("sweep", "the run would have more than %d jobs; sweep fewer values, or split it", MaxJobs)
}

func (d *draft) cases() ([]settings.Table, error) {
	if d.table["cases"] == nil {
		return []settings.Table{{}}, nil
	}
	var cases []settings.Table
	for _, item := range settings.List(d.table["cases"]) {
		table, ok := item.(settings.Table)
		if !ok {
			return nil, pipeline.Invalid("cases", "must be a list of tables, such as [{ grid = 9 }, { grid = 15 }]")
		}
		cases = append(cases, table)
	}
	if len(cases) == 0 {
		return nil, pipeline.Invalid("cases", "is empty")
	}
	return cases, nil
}

func (d *draft) readGrid(fixed settings.Table) error {
	cases, err := d.cases()
	if err != nil {
		return err
	}
	g := grid{fixed: fixed}
	caseKeys, seen := settings.Table{}, map[string]bool{}
	for _, c := range cases {
		c = settings.Dotted(c)
		maps.Copy(caseKeys, c)
		switch text := settings.Format(c); {
		case !seen[text]:
			seen[text] = true
			g.cases = append(g.cases, c)
		case len(d.overridden) == 0:
			return pipeline.Invalid("cases", "has %s twice", text)
		}
	}
	g.caseKeys = d.file.inOrder("stages."+d.Name+".cases", caseKeys)
	g.size = len(g.cases)

	sweep, ok := d.table["sweep"].(settings.Table)
	if !ok && d.table["sweep"] != nil {
		return pipeline.Invalid("sweep", "must name a setting, as in sweep.delta = [0.25, 0.35]")
	}
	sweep = settings.DottedExcept(sweep, isRange)
	for _, key := range d.file.inOrder("stages."+d.Name+".sweep", sweep) {
		if settings.At(fixed, key) != nil || caseKeys[key] != nil {
			return pipeline.Invalid(key, "is swept, so it cannot also be set in the stage or its cases")
		}
		values, err := sweptValues(sweep[key])
		if err != nil {
			return pipeline.Invalid("sweep."+key, "%v", err)
		}
		if len(values) > MaxJobs/g.size {
			return tooMany()
		}
		g.sweep = append(g.sweep, swept{key, values})
		g.size *= len(values)
	}
	d.own = g
	return nil
}

func isRange(table settings.Table) bool { return table["from"] != nil || table["to"] != nil }

func sweptValues(v any) (values []any, err error) {
	switch v := v.(type) {
	case settings.Table:
		if values, err = rangeValues(v); err != nil {
			return nil, err
		}
	case []any:
		values = v
	case settings.Word:
		values = v.Split()
	default:
		return nil, errors.New("must be a list, or a range such as { from = 1, to = 5 }")
	}
	if len(values) == 0 {
		return nil, errors.New("is empty")
	}
	seen := make(map[string]bool, len(values))
	for _, value := range values {
		text := settings.Format(value)
		if seen[text] {
			return nil, fmt.Errorf("has %s twice", text)
		}
		seen[text] = true
	}
	return values, nil
}

// A Range is a way to write the values of a swept setting.
type Range struct {
	From  float64  `toml:"from" required:"true" doc:"The first value."`
	To    float64  `toml:"to" required:"true" doc:"The last value, or with step the limit."`
	Step  *float64 `toml:"step" doc:"The difference between neighbours, or with log their ratio. Without count, 1 in a linear range."`
	Count *int     `toml:"count" doc:"The number of values, in place of step."`
	Log   bool     `toml:"log" doc:"Spaces the values evenly on a logarithmic scale."`
	Round bool     `toml:"round" doc:"Rounds the values to whole numbers, and drops repeats."`
}

func rangeValues(table settings.Table) ([]any, error) {
	var r Range
	if err := settings.Decode(&r, table, ""); err != nil {
		return nil, err
	}
	scale, unscale := func(x float64) float64 { return x }, func(x float64) float64 { return x }
	if r.Log {
		if r.From <= 0 || r.To <= 0 || r.Step != nil && *r.Step <= 0 {
			return nil, errors.New("a logarithmic range takes positive numbers")
		}
		scale, unscale = math.Log, math.Exp
	}
	start, span := scale(r.From), scale(r.To)-scale(r.From)
	step, count := 1.0, 0.0
	switch {
	case r.Step != nil && r.Count != nil, r.Log && r.Step == nil && r.Count == nil:
		return nil, errors.New("give either step or count")
	case r.Count != nil:
		count = float64(*r.Count)
		step = span / max(count-1, 1)
	default:
		if r.Step != nil {
			step = scale(*r.Step)
		}
		const slack = 1e-9 // so that rounding does not lose the last value
		count = math.Floor(span/step+slack) + 1
	}
	if !(count >= 1 && count <= MaxJobs) {
		return nil, fmt.Errorf("a range must have between 1 and %d values", MaxJobs)
	}
	values := make([]any, int(count))
	for i := range values {
		// Whole multiples keep whole numbers exact, and 12 digits make 0.1 + 0.2
		// the 0.3 that a list would have, so both give the same key on any CPU.
		x := start + float64(float64(i)*step)
		if math.Abs(x) < 1e-12*math.Abs(step) { // zero, but for rounding
			x = 0
		}
		x = unscale(x)
		if r.Round {
			x = math.Round(x)
		} else if x != math.Trunc(x) {
			x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
		}
		values[i] = x
	}
	return slices.Compact(values), nil
}

// indices splits the number of a variant into its case and its place in each sweep.
func (g grid) indices(variant int) (inCases int, inSweep []int) {
	inSweep = make([]int, len(g.sweep))
	for i, s := range slices.Backward(g.sweep) {
		inSweep[i] = variant % len(s.values)
		variant /= len(s.values)
	}
	return variant, inSweep
}

// table returns the settings of a variant.
func (g grid) table(variant int) settings.Table {
	inCases, inSweep := g.indices(variant)
	table := g.fixed
	for _, key := range g.caseKeys {
		if v := g.cases[inCases][key]; v != nil && key != caseLabel {
			table = settings.With(table, key, v)
		}
	}
	for i, s := range g.sweep {
		table = settings.With(table, s.key, s.values[inSweep[i]])
	}
	return table
}

// ownAxes returns the axes of the stage's grid, and each variant's point on them.
func (d *draft) ownAxes() ([]*axis, []point, error) {
	g := d.own
	var axes []*axis
	for _, key := range g.caseKeys {
		axes = append(axes, &axis{stage: d.Stage, key: key})
	}
	casePoints := make([]point, len(g.cases))
	seen := map[string]bool{}
	for i, c := range g.cases {
		for _, a := range axes {
			casePoints[i] = append(casePoints[i], a.intern(d.caseValue(c, a.key)))
		}
		text := fmt.Sprint(casePoints[i])
		if seen[text] {
			return nil, nil, pipeline.Invalid("cases", "%s is the same as an earlier case", settings.Format(c))
		}
		seen[text] = true
	}
	for _, s := range g.sweep {
		a := &axis{stage: d.Stage, key: s.key}
		for _, v := range s.values {
			a.values = append(a.values, settings.ValueOf(v))
		}
		axes = append(axes, a)
	}
	for _, key := range d.emptyAxes {
		axes = append(axes, &axis{stage: d.Stage, key: key, values: []pipeline.Value{{}}})
	}
	for _, a := range axes {
		a.pinned = d.overridden[firstPart(a.key)] || slices.Contains(d.emptyAxes, a.key)
	}
	points := make([]point, g.size)
	for variant := range points {
		inCases, inSweep := g.indices(variant)
		points[variant] = make(point, len(axes))
		n := copy(points[variant], casePoints[inCases])
		for i, index := range inSweep {
			points[variant][n+i] = int32(index)
		}
	}
	return axes, points, nil
}

// caseValue is what a setting comes to in a case, even one that leaves it out.
func (d *draft) caseValue(c settings.Table, key string) pipeline.Value {
	for _, v := range []any{c[key], settings.At(d.own.fixed, key)} {
		if v != nil {
			return settings.ValueOf(v)
		}
	}
	for _, s := range settings.Values(d.Kind.Defaults()) {
		if s.Name == key {
			return s
		}
	}
	return pipeline.Value{}
}
