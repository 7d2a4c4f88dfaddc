package stages

import (
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/codehash"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/runner"
	"example.com/diffeolab/pipeline/settings"
)

// Methods that share a setting must agree on all of it, since the kind has only one.
func TestMethodsAgreeWithTheirKind(t *testing.T) {
	for _, kind := range Kinds {
		all := settings.Describe(kind.Defaults())
		for _, method := range kind.Methods {
			if method.Doc == "" || !strings.HasPrefix(method.Package, kind.Package+"/") {
				t.Errorf("%s has no Doc, or is not in a package below %s", method.Name, kind.Package)
			}
			for _, own := range settings.Describe(method.Defaults()) {
				i := slices.IndexFunc(all, func(d settings.Description) bool { return d.Key == own.Key })
				if i < 0 || !reflect.DeepEqual(all[i], own) {
					t.Errorf("%s and another method of %s differ on %s", method.Name, kind.Name, own.Key)
				}
			}
		}
	}
}

// editedSource returns the program's source with a comment added to each file of one package.
func editedSource(t *testing.T, edited string) *codehash.Source {
	source := Source()
	top, below, _ := strings.Cut(edited, "/")
	tree, found := fstest.MapFS{}, false
	err := fs.WalkDir(source.Roots[top], ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(source.Roots[top], name)
		if path.Dir(name) == below {
			data, found = append(data, "// edited\n"...), true
		}
		tree[name] = &fstest.MapFile{Data: data}
		return err
	})
	if err != nil || !found {
		t.Fatalf("cannot edit %s: %v", edited, err)
	}
	source.Roots[top] = tree
	return source
}

// learnerKeys returns the key of each learner's job in a sweep over all of them.
func learnerKeys(t *testing.T, source *codehash.Source, setting string) []cache.Key {
	learn := *Learn
	learn.Roles = nil // so that keys are known without making a log
	text := fmt.Sprintf("[stages.model]\nrun = 'learn'\nsweep.method = ['%s']\n%s", strings.Join(Learn.MethodNames(), "', '"), setting)
	library := experiment.Library{Kinds: []*pipeline.Kind{&learn}, BuiltIns: fstest.MapFS{"e.toml": {Data: []byte(text)}}}
	plan, err := library.Load(experiment.Request{Experiments: []string{"e"}})
	if err != nil {
		t.Fatal(err)
	}
	store, err := cache.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	r, err := runner.New(plan, runner.Options{Cache: store, CodeHash: source.Hash})
	if err != nil {
		t.Fatal(err)
	}
	if err := r.Probe(t.Context()); err != nil {
		t.Fatal(err)
	}
	var keys []cache.Key
	for _, result := range r.Results {
		keys = append(keys, result.Key)
	}
	return keys
}

func TestLearnersAreKeyedByTheirOwnCodeAndSettings(t *testing.T) {
	source := Source()
	before := learnerKeys(t, source, "")
	expectReruns := func(change string, after []cache.Key, want string) {
		var reruns []string
		for i, name := range Learn.MethodNames() {
			if after[i] != before[i] {
				reruns = append(reruns, name)
			}
		}
		if got := strings.Join(reruns, " "); got != want {
			t.Errorf("%s reruns %q, not %q", change, got, want)
		}
	}
	all := strings.Join(Learn.MethodNames(), " ")
	for edited, want := range map[string]string{
		"internal/embed/warping":     "warping hybrid",
		"stages/model/learn/warping": "warping hybrid",
		"internal/dds/rddl":          "rddl",
		"stages/model/learn/rddl":    "rddl",
		"internal/dds/pooled":        "auto pooled hybrid",
		"internal/dds/statemodel":    "state",
		"stages/model/learn":         all,
	} {
		expectReruns("editing "+edited, learnerKeys(t, editedSource(t, edited), ""), want)
	}
	for setting, want := range map[string]string{
		"lambda = 0.5": "rddl",
		"dim = 2":      "warping hybrid",
		"delta = 0.2":  "auto pooled rddl pddl hybrid",
		"pairs = 100":  all,
	} {
		expectReruns(setting, learnerKeys(t, source, setting), want)
	}
}
