package experiment

import (
	"os"
	"strings"
	"testing"

	"example.com/diffeolab/pipeline/settings"
)

const withValues = `values = { sizes = [8, 9], a = 0.5, family = "dd" }
stages.log = { run = "simulate", sweep.size = "${sizes}" }
stages.model = { run = "learn", from = "log", a = "${a}", method = "r${family}l" }`

func TestValuesKeepTheirTypesAndCanBeSet(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		sets []string
		jobs int
		a    float64
	}{{nil, 4, 0.5}, {[]string{"values.a=1/4", "values.sizes=[1,2,3]"}, 6, 0.25}, {[]string{"model.a=2"}, 4, 2}} {
		plan, err := load(t, withValues, c.sets...)
		if err != nil {
			t.Fatal(err)
		}
		got := plan.Jobs[len(plan.Jobs)-1].Variant.Settings.(*toySettings)
		if len(plan.Jobs) != c.jobs || got.A != c.a || got.Method != "rddl" {
			t.Errorf("%q: %d jobs with %+v", c.sets, len(plan.Jobs), got)
		}
	}
}

func TestAnUnknownValueIsRefusedUnlessItIsMeantAsText(t *testing.T) {
	t.Chdir(t.TempDir())
	_, inFile := load(t, strings.Replace(withValues, "${sizes}", "${size}", 1))
	_, inFlag := load(t, withValues, "values.size=3")
	for _, err := range []error{inFile, inFlag} {
		if err == nil || !strings.Contains(err.Error(), `did you mean "sizes"`) {
			t.Errorf("got %v", err)
		}
	}
	f := file{values: settings.Table{"a": int64(1)}}
	if got, err := f.fill("$${HOME} ${a} $a"); err != nil || got != "${HOME} 1 $a" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAValueIsSetInThoseExperimentsThatHaveIt(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"e.toml": withValues, "f.toml": "values.b = 1\nstages.log.run = 'simulate'"} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for key, known := range map[string]bool{"a": true, "c": false} {
		set := []Override{{Stage: valuesKey, Key: key, Text: "2"}}
		if _, err := toys.Load(Request{Experiments: []string{"e.toml", "f.toml"}, Overrides: set}); (err == nil) != known {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
