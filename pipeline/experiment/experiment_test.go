package experiment

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"example.com/diffeolab/pipeline"
)

type toySettings struct {
	A      float64       `toml:"a"`
	B      int           `toml:"b"`
	Method string        `toml:"method" choices:"pddl,rddl"`
	Steps  []int         `toml:"steps"`
	Path   pipeline.Path `toml:"path"`
}

func toy[S any](name string, makes pipeline.Type, check func(S) error, roles ...pipeline.Role) *pipeline.Kind {
	return pipeline.Define(pipeline.Spec[S]{Name: name, Makes: makes, Roles: roles, Check: check})
}

func takes(name string) pipeline.Role {
	return pipeline.Role{Name: name, Types: []pipeline.Type{pipeline.Type(name)}}
}

var toys = Library{
	Kinds: []*pipeline.Kind{
		toy[struct{ Size, Seed int }]("simulate", "log", nil),
		toy[struct {
			Size int
			Path pipeline.Path
		}]("convert", "log", nil),
		toy("learn", "model", func(s toySettings) error {
			if s.A < 0 {
				return pipeline.Invalid("a", "cannot be negative")
			}
			return nil
		}, takes("log")),
		toy[toySettings]("evaluate", "table", nil, takes("model"), takes("log")),
		toy[toySettings]("table", "table", nil, pipeline.Role{Name: "rows", Gather: true}),
		toy[struct{}]("report", "report", nil, pipeline.Role{Name: "all", Gather: true, Everything: true}),
	},
	BuiltIns: fstest.MapFS{"paper.toml": {Data: []byte(`stages.log = { run = "simulate", sweep.size = [8, 9] }`)}},
}

// load plans an experiment whose stages are written one to a line.
func load(t *testing.T, text string, sets ...string) (*Plan, error) {
	t.Helper()
	if err := os.WriteFile("e.toml", []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	request := Request{Experiments: []string{"e.toml"}}
	for _, set := range sets {
		o, err := ParseOverride(set)
		if err != nil {
			return nil, err
		}
		request.Overrides = append(request.Overrides, o)
	}
	return toys.Load(request)
}

func describe(axes []pipeline.Value) string {
	var parts []string
	for _, axis := range axes {
		parts = append(parts, axis.Name+"="+axis.Text)
	}
	return strings.Join(parts, " ")
}

// lastJobs lists the last stage's jobs by their axes, each with those of what it gathers.
func lastJobs(plan *Plan) []string {
	var jobs []string
	stage := plan.Stages[len(plan.Stages)-1]
	for _, job := range stage.Jobs {
		text := describe(job.Axes())
		if stage.Kind.Name == "table" {
			for _, input := range job.Inputs[0] {
				text += "(" + describe(job.InputAxes(0, input)) + ")"
			}
		}
		jobs = append(jobs, text)
	}
	return jobs
}

func TestExpansion(t *testing.T) {
	t.Chdir(t.TempDir())
	const log = "[stages]\nlog = { run = 'simulate', sweep.size = [1, 2] }\n"
	const plain = "[stages]\nlog = { run = 'simulate' }\n"
	const swept = plain + "m = { run = 'learn', from = 'log', cases = [{ method = 'rddl', b = 9 }, { method = 'pddl', b = 9 }], sweep.a = [1, 2] }"
	for name, c := range map[string]struct {
		text string
		sets []string
		want string
	}{
		"cases cross a sweep, in the order written": {
			text: plain + `m = { run = "learn", from = "log", cases = [{ case = "x", b = 3 }, { case = "y" }], sweep.a = ["1/3", 0.5] }`,
			want: "m.case=x m.b=3 m.a=1/3|m.case=x m.b=3 m.a=0.5|m.case=y m.b=0 m.a=1/3|m.case=y m.b=0 m.a=0.5"},
		"a model meets its own log": {
			text: log + "m = { run = 'learn', from = 'log' }\ne = { run = 'evaluate', from = ['log', 'm'] }",
			want: "log.size=1|log.size=2"},
		"and crosses another": {
			text: log + "u = { run = 'simulate', sweep.size = [1, 2] }\nm = { run = 'learn', from = 'log' }\ne = { run = 'evaluate', from = ['m', 'u'] }",
			want: "log.size=1 u.size=1|log.size=1 u.size=2|log.size=2 u.size=1|log.size=2 u.size=2"},
		"a union's members keep their own axes": {
			text: plain + "a = { run = 'learn', from = 'log', sweep.b = [1, 2] }\nb = { run = 'learn', from = 'log' }\ne = { run = 'evaluate', from = { model = ['a', 'b'], log = 'log' } }",
			want: "stage=a a.b=1|stage=a a.b=2|stage=b"},
		"the same union twice is joined": {
			text: plain + "u = { run = 'simulate' }\nm = { run = 'learn', from = ['log', 'u'] }\ne = { run = 'evaluate', from = ['m', 'u', 'log'] }",
			want: "stage=log|stage=u"},
		"only the last union is called stage": {
			text: plain + "u = { run = 'simulate' }\nm = { run = 'learn', from = ['log', 'u'] }\nt = { run = 'table', from = ['m', 'log'] }",
			want: "(stage=m m.log=log)(stage=m m.log=u)(stage=log)"},
		"by puts a baseline in every group": {
			text: log + "u = { run = 'simulate' }\nt = { run = 'table', from = ['u', 'log'], by = 'log.size' }",
			want: "log.size=1(stage=u)(stage=log log.size=1)|log.size=2(stage=u)(stage=log log.size=2)"},
		"another experiment's namesake is qualified": {
			text: log + "m = { run = 'learn', from = 'paper.toml:log' }\ne = { run = 'evaluate', from = ['m', 'log'] }", sets: []string{"log.size=5", "paper:log.size=7"},
			want: "paper:log.size=7 log.size=5"},
		"where chooses among inputs": {
			text: swept + "\ne = { run = 'evaluate', from = ['m', 'log'], where = { m.method = 'pddl', 'm.a' = ['4/2', 7], log.seed = 1 } }",
			want: "m.method=pddl m.b=9 m.a=2"},
		"where lets a replaced source through": {
			text: "[stages]\nlog = { run = 'simulate', cases = [{ size = 1, seed = 1 }, { size = 1, seed = 2 }] }\nm = { run = 'learn', from = 'log', where.log = { seed = 2, size = 1 } }",
			sets: []string{"log.run=convert", "log.size=5"},
			want: "log.size=5 log.seed="},
		"a linear range":      {text: plain + "m = { run = 'learn', from = 'log', sweep.a = { from = 0, to = 0.3, step = 0.1 } }", want: "m.a=0|m.a=0.1|m.a=0.2|m.a=0.3"},
		"a logarithmic range": {text: plain + "m = { run = 'learn', from = 'log', sweep.a = { from = 0.01, to = 10, count = 4, log = true } }", want: "m.a=0.01|m.a=0.1|m.a=1|m.a=10"},
		"a doubling range":    {text: plain + "m = { run = 'learn', from = 'log', sweep.b = { from = 5, to = 40, step = 2, log = true } }", want: "m.b=5|m.b=10|m.b=20|m.b=40"},
		"a rounded range":     {text: plain + "m = { run = 'learn', from = 'log', sweep.b = { from = 1, to = 3, count = 6, log = true, round = true } }", want: "m.b=1|m.b=2|m.b=3"},
		"set replaces a sweep and cases, and keeps their axes": {text: swept, sets: []string{"m.a=5", "m.method=pddl"}, want: "m.method=pddl m.b=9 m.a=5"},
		"set sweeps with a list, unless the setting is one":    {text: swept, sets: []string{"m.a=", "m.method=rddl", "m.b=[1,2]", "m.steps=[1,2]"}, want: "m.method=rddl m.b=1|m.method=rddl m.b=2"},
		"set changes the kind, in any order": {
			text: "[stages]\nlog = { run = 'simulate', sweep.seed = [1, 2], sweep.size = [3, 4] }", sets: []string{"log.path=e.toml", "log.run=convert"},
			want: "log.size=3 log.seed=|log.size=4 log.seed="},
		"set removes a stage, and what cannot do without it": {
			text: log + "m = { run = 'learn', from = 'log' }\ne = { run = 'evaluate', from = ['m', 'log'] }\nt = { run = 'table', from = ['e', 'log'] }", sets: []string{"m.run="},
			want: "(log.size=1)(log.size=2)"},
	} {
		plan, err := load(t, c.text, c.sets...)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := strings.Join(lastJobs(plan), "|"); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	const start = "[stages.log]\nrun = 'simulate'\n\n[stages.model]\nrun = 'learn'\nfrom = 'log'\n"
	for text, want := range map[string]string{
		start + "methd = 'rddl'":                        `e.toml:7: stage model: methd: learn has no such setting; did you mean "method"?`,
		start + "Method = 'rddl'":                       `did you mean "method"?`,
		start + "seewp.a = [1]":                         `did you mean "sweep"?`,
		start + "method = 'rdl'":                        `e.toml:7: stage model: method: cannot be "rdl"; did you mean "rddl"?`,
		start + "b = 1.5":                               `b: must be a whole number, not 1.5`,
		start + "a = '1/0'":                             `a: must be a finite number`,
		start + "sweep.a = [1, -1]":                     `e.toml:7: stage model: a: cannot be negative`,
		start + "sweep.a = [1, 1.0]":                    `sweep.a: has 1 twice`,
		start + "sweep.a = []":                          `sweep.a: is empty`,
		start + "sweep.a = { from = 2, to = 1 }":        `a range must have between 1 and`,
		start + "sweep.a = { from = 1, to = 2, n = 3 }": `n: unknown setting`,
		start + "a = 1\nsweep.a = [2]":                  `a: is swept, so it cannot also be set`,
		start + "cases = [{ b = 0 }, {}]":               `same as an earlier case`,
		start + "path = 'e.tmol'":                       `e.tmol does not exist; did you mean "e.toml"?`,
		start + "timeout = 5":                           `timeout: must be a duration`,
		start + "by = 'log.size'":                       `by: learn does not gather`,
		start + "where.log.sede = 1":                    `where.log.sede: the inputs have no such axis`,
		"stages.a = { run = 'simulate', sweep.size = [1, 2] }\nstages.b = { run = 'table', from = 'a', where.a.size = 3 }": `where.a.size: leaves no point; the axis has 1, 2`,
		start + "a = ":                  `e.toml:7: `,
		start + "[stages.Model]":        `differs from another only in case`,
		"titel = 'x'\n" + start:         `e.toml:1: titel: unknown setting; did you mean "title"?`,
		"[stage.log]\nrun = 'simulate'": `did you mean "stages"?`,
		"":                              `has no stages`,
		"stages.x.run = 'lern'":         `run: there is no kind "lern"; did you mean "learn"?`,
		"stages.x.run = 'learn'":        `from: learn needs a stage for its log input`,
		start + "[stages.e]\nrun = 'evaluate'\nfrom = ['modle', 'log']":                                                                                                      `e.toml:9: stage e: from: e.toml has no stage "modle"; did you mean "model"?`,
		start + "[stages.e]\nrun = 'evaluate'\nfrom = { model = 'log', log = 'log' }":                                                                                        `log makes type log, but the model input takes type model`,
		"stages.a = { run = 'table', from = 'b' }\nstages.b = { run = 'table', from = 'e.toml:a' }":                                                                          `cycle: a needs b needs a`,
		start + "sweep.a = { from = 1, to = 2000 }\nsweep.b = { from = 1, to = 2000 }":                                                                                       `more than 1000000 jobs`,
		start + "sweep.a = { from = 1, to = 1e18 }":                                                                                                                          `between 1 and 1000000 values`,
		start + "sweep.a = { from = 1, to = 2000 }\n[stages.u]\nrun = 'simulate'\nsweep.seed = { from = 1, to = 2000 }\n[stages.e]\nrun = 'evaluate'\nfrom = ['model', 'u']": `stage e: sweep: the run would have more than`,
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
	_, err := load(t, start+"x = 1\ny = 2\n[stages.z]\nrun = 'table'", "modl.a=1")
	if err == nil || strings.Count(err.Error(), "\n") != 3 {
		t.Errorf("want all four faults at once, got %v", err)
	}
}

func TestPointsThatNobodyUsesAreDropped(t *testing.T) {
	t.Chdir(t.TempDir())
	const text = `[stages]
log = { run = "simulate", sweep.size = [1, 2, 3], export = false }
m = { run = "learn", from = "log", where.log.size = [1, 2], export = false }
t = { run = "table", from = "m", where.log.size = 2 }
all = { run = "report" }`
	for set, want := range map[string]int{"m.export=false": 1 + 1 + 1, "m.export=true": 2 + 2 + 1, "log.export=true": 3 + 1 + 1} {
		plan, err := load(t, text, set)
		if err != nil {
			t.Fatal(err)
		}
		if models := plan.Stages[1].Jobs; (len(models) == 1) != (models[0].Point() == "") {
			t.Errorf("%s: one of %d models is labelled %q", set, len(models), models[0].Point())
		}
		if reported := len(plan.Jobs[len(plan.Jobs)-1].Inputs[0]); len(plan.Jobs) != want+1 || reported != want {
			t.Errorf("%s: %d jobs, of which the report has %d; want %d", set, len(plan.Jobs)-1, reported, want)
		}
	}
}

// The join must equal the definition: every pair of rows that agree wherever both have a value.
func TestJoinEqualsNestedLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pool := []*axis{{}, {}, {}, {}}
	randomRelation := func() *relation {
		r := &relation{}
		for _, i := range random.Perm(len(pool))[:random.IntN(len(pool)+1)] {
			r.axes = append(r.axes, pool[i])
		}
		for range 1 + random.IntN(8) {
			at := make(point, len(r.axes))
			for i := range at {
				at[i] = random.Int32N(3) - 1
			}
			r.rows = append(r.rows, row{at, []*Job{{Index: len(r.rows)}}})
		}
		return r
	}
	for range 500 {
		a, b := randomRelation(), randomRelation()
		var got, want []string
		for i, left := range a.rows {
			for j, right := range b.rows {
				agree := true
				for column, x := range a.axes {
					if k := slices.Index(b.axes, x); k >= 0 && left.at[column] != absent && right.at[k] != absent {
						agree = agree && left.at[column] == right.at[k]
					}
				}
				if agree {
					want = append(want, fmt.Sprint(i, j))
				}
			}
		}
		joined := join(a, b, MaxJobs)
		for _, r := range joined.rows {
			got = append(got, fmt.Sprint(r.jobs[0].Index, r.jobs[1].Index))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%v ⋈ %v\n got %q\nwant %q", a, b, got, want)
		}
	}
}

func TestShellCommand(t *testing.T) {
	const want = `run a.b=1/3 'two words' 'it'"'"'s' '$(x)' '' '~'`
	if got := ShellCommand("run", "a.b=1/3", "two words", "it's", "$(x)", "", "~"); got != want {
		t.Errorf("got %s", got)
	}
}
