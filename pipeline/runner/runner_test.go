package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
)

const chain = `
a = { run = "say", word = "a", unused = 0 }
b = { run = "say", word = "b", from = "a" }
c = { run = "say", word = "c", from = "b" }`

func TestOnlyWhatChangedRuns(t *testing.T) {
	for _, c := range []struct{ name, from, to, ran, text string }{
		{"nothing", "", "", "", "abc"},
		{"a stage's name", "c = {", "renamed = {", "", "abc"},
		{"a setting", `word = "b"`, `word = "B"`, "B c", "aBc"},
		{"a setting that leaves the output alone", "unused = 0", "unused = 1", "a", "abc"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newProject(t)
			p.expect(p.run(chain), "a b c", "abc")
			p.expect(p.run(strings.Replace(chain, c.from, c.to, 1)), c.ran, c.text)
		})
	}
	t.Run("the code", func(t *testing.T) {
		p := newProject(t)
		p.run(chain)
		p.options.CodeHash = func(string) (string, error) { return "edited", nil }
		p.expect(p.run(chain), "a b c", "abc")
	})
}

func TestEqualJobsRunOnce(t *testing.T) {
	p := newProject(t)
	p.expect(p.run(`
		a = { run = "say", word = "a" }
		twin = { run = "say", word = "a" }
		all = { run = "gather", word = "!", from = ["a", "twin"] }`), "! a", "aa!")
}

func TestUsersFile(t *testing.T) {
	const stages = `a = { run = "say", word = "a", path = "input.txt" }`
	p := newProject(t)
	p.write("input.txt", "1")
	p.expect(p.run(stages), "a", "1a")
	p.write("input.txt", "1")
	p.expect(p.run(stages), "", "1a")

	// What a job made of a file that changed under it is not kept for either content.
	p.write("input.txt", "2")
	edit := sync.OnceFunc(func() { p.write("input.txt", "3") })
	p.during = func(context.Context, *pipeline.Job, saySettings) error { edit(); return nil }
	p.expect(p.run(stages), "a a", "3a")
	p.write("input.txt", "2")
	p.expect(p.run(stages), "a", "2a")
}

func TestLostFilesAreRemadeOnlyWhenNeeded(t *testing.T) {
	for name, lose := range map[string]func(string) error{
		"evicted": os.Remove,
		"damaged": func(path string) error { return errors.Join(os.Remove(path), os.WriteFile(path, []byte("?"), 0o666)) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			r := p.run(chain)
			must(t, errors.Join(lose(output(r, 0)), lose(output(r, 1))))
			p.expect(p.run(chain), "", "abc")
			// The first tries of C and b find that their inputs are lost.
			p.expect(p.run(strings.Replace(chain, `"c"`, `"C"`, 1)), "C C a b b", "abC")
		})
	}
}

func TestDeliveryMayAskForLostFiles(t *testing.T) {
	p := newProject(t)
	must(t, os.Remove(output(p.run(chain), 2)))
	r := p.plan(chain)
	must(t, r.Run(t.Context(), func() error {
		if files := r.Results[2].Entry.Files; !r.Cache.Has(t.Context(), files[0]) {
			return &cache.LostError{Files: files}
		}
		return nil
	}))
	p.expect(r, "c", "abc")
}

func TestJobFailsIfItsInputKeepsVanishing(t *testing.T) {
	p := newProject(t)
	p.during = func(_ context.Context, job *pipeline.Job, _ saySettings) error {
		if in := job.Input("before"); in != nil {
			_ = os.Remove(in.Path(textFile))
		}
		return nil
	}
	r := p.run(chain)
	expectStates(t, r, Ran, Failed, Skipped)
	if _, lost := errors.AsType[*cache.LostError](r.Results[1].Err); !lost {
		t.Errorf("it failed with %v", r.Results[1].Err)
	}
}

func TestFailureStaysWithItsPoint(t *testing.T) {
	for _, c := range []struct{ then, controls, message string }{
		{"fail", "", "as asked"},
		{"panic", "", "panic: as asked"},
		{"offer", "", "did not write unwritten.txt"},
		{"fail", `timeout = "1h",`, "as asked"},
		{"exit", `timeout = "1h",`, "its process died: exit status 7"},
	} {
		t.Run(c.then, func(t *testing.T) {
			stages := fmt.Sprintf(`
				a = { run = "say", word = "a", %s sweep.then = [%q, "succeed"] }
				b = { run = "say", word = "b", from = "a" }
				all = { run = "gather", from = "b" }`, c.controls, c.then)
			p := newProject(t)
			r := p.run(stages)
			expectStates(t, r, Failed, Ran, Skipped, Ran, Ran)
			if err := r.Results[0].Err; !strings.Contains(err.Error(), c.message) {
				t.Errorf("it failed with %q, want %q", err, c.message)
			}
			if got := readText(output(r, 4)); got != "(its before input failed)ab" {
				t.Errorf("the gathering job saw %q", got)
			}
			expectStates(t, p.run(stages), Failed, Cached, Skipped, Cached, Cached)
		})
	}
}

func TestTimeoutStopsAJobThatIgnoresIt(t *testing.T) {
	r := newProject(t).run(`a = { run = "say", then = "hang", timeout = "10ms" }`)
	expectStates(t, r, Failed)
	if err := r.Results[0].Err; err.Error() != "timed out after 10ms" {
		t.Errorf("it failed with %q", err)
	}
}

func TestTimedJobIsMeasuredOnEachMachine(t *testing.T) {
	const stages = `a = { run = "say", word = "a", timed = 2 }`
	p := newProject(t)
	if timings := p.run(stages).Results[0].Entry.Timings; len(timings.Seconds) != 2 || len(timings.PeakBytes) != 2 {
		t.Errorf("two repeats gave %+v", timings)
	}
	expectStates(t, p.run(stages), Cached)
	p.options.Machine = "another"
	r := p.plan(stages)
	must(t, r.Probe(t.Context()))
	expectStates(t, r, Pending)
}

func TestFailFastStartsNothingMore(t *testing.T) {
	p := newProject(t)
	p.options.FailFast, p.options.Jobs = true, 1
	expectStates(t, p.run(`a = { run = "say", sweep.then = ["succeed", "fail", "never"] }`), Ran, Failed, Pending)
}

func TestInterruptedRunKeepsFinishedWork(t *testing.T) {
	p := newProject(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	p.during = func(_ context.Context, _ *pipeline.Job, s saySettings) error {
		if s.Word == "b" {
			interrupt()
		}
		return nil
	}
	err := p.plan(chain).Run(ctx, func() error { return errors.New("delivered") })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the run ended with %v", err)
	}
	p.expect(p.run(chain), "b c", "abc")
}

// The clock of synctest moves only once every job that can start has started.
func TestBudgetsAreFilledAndNotExceeded(t *testing.T) {
	for _, c := range []struct{ jobs, memory, want int }{{4, 0, 4}, {1, 0, 1}, {4, 300, 3}, {4, 500, 2}, {4, 1000, 1}} {
		synctest.Test(t, func(t *testing.T) {
			p := newProject(t)
			p.options.Jobs = c.jobs
			running, most := 0, 0
			count := func(change int) {
				p.mu.Lock()
				defer p.mu.Unlock()
				running += change
				most = max(most, running)
			}
			p.during = func(context.Context, *pipeline.Job, saySettings) error {
				count(1)
				time.Sleep(time.Second)
				count(-1)
				return nil
			}
			r := p.run(fmt.Sprintf(`a = { run = "say", memory = %d, sweep.unused = [1, 2, 3, 4, 5, 6] }`, c.memory))
			expectStates(t, r, slices.Repeat([]State{Ran}, 6)...)
			if most != c.want {
				t.Errorf("%+v: at most %d jobs ran at once", c, most)
			}
		})
	}
}

func TestOversizedJobIsRefusedBeforeAnyWork(t *testing.T) {
	p := newProject(t)
	r := p.plan(chain + "\n" + `d = { run = "say", from = "c", memory = 1001 }`)
	if err := r.Run(t.Context(), deliverNothing); !errors.Is(err, ErrOversized) || p.words != nil {
		t.Errorf("the run ended with %v, after running %q", err, p.words)
	}
}

func TestSweepLargerThanTheCacheRunsEachJobOnce(t *testing.T) {
	p := newProject(t)
	p.options.Jobs, p.options.CacheSize = 1, 3*cache.Bulky
	stages := fmt.Sprintf(`
		a = { run = "say", pad = %d, sweep.word = ["1", "2", "3", "4", "5", "6"] }
		b = { run = "say", word = "b", from = "a" }
		all = { run = "gather", word = "!", from = "b" }`, cache.Bulky)
	r := p.plan(stages)
	p.during = func(context.Context, *pipeline.Job, saySettings) error {
		if size := r.Cache.Size(); size > p.options.CacheSize {
			t.Errorf("the cache has grown to %d bytes", size)
		}
		return nil
	}
	must(t, r.Run(t.Context(), deliverNothing))
	p.expect(r, "! 1 2 3 4 5 6 b b b b b b", "1b2b3b4b5b6b!")
	p.expect(p.run(stages), "", "1b2b3b4b5b6b!")
}

func TestJobsShareAConstant(t *testing.T) {
	p := newProject(t)
	var paths sync.Map
	p.during = func(_ context.Context, job *pipeline.Job, _ saySettings) error {
		path, err := job.Constant("index.txt", []byte("shared"))
		paths.Store(path, readText(path))
		return err
	}
	p.run(`a = { run = "say", sweep.unused = [1, 2, 3, 4, 5, 6] }`)
	var texts []string
	for _, text := range paths.Range {
		texts = append(texts, text.(string))
	}
	if !slices.Equal(texts, []string{"shared"}) {
		t.Errorf("the jobs were given files that hold %q, want one file", texts)
	}
}

func TestRegenerableBulkIsRemadeWhenNeeded(t *testing.T) {
	p := newProject(t)
	p.options.Regenerable = 150_000
	const logs = `a = { run = "say", pad = 100_000, sweep.word = ["1", "2"] }
		`
	p.expect(p.run(logs+`b = { run = "say", from = "a", word = "b" }`), "1 2 b b", "2b")
	p.expect(p.run(logs+`b = { run = "say", from = "a", word = "b" }`), "", "2b")
	// The second job starts once in vain, and again when its input is back.
	p.expect(p.run(logs+`b = { run = "say", from = "a", word = "c" }`), "2 c c c", "2c")
}

func TestRunsShareACache(t *testing.T) {
	p := newProject(t)
	runners := []*Runner{p.plan(chain), p.plan(chain), p.plan(chain)}
	var runs sync.WaitGroup
	for _, r := range runners {
		runs.Go(func() {
			if err := r.Run(t.Context(), deliverNothing); err != nil || r.Results[2].Entry == nil {
				t.Errorf("the run ended with %v, and its last job is %v", err, r.Results[2].State)
			}
		})
	}
	runs.Wait()
	p.expect(p.run(chain), "", "abc")
}

func TestGoalsLeaveOtherJobsAlone(t *testing.T) {
	p := newProject(t)
	p.options.Goals = append(p.options.Goals, p.plan(chain).Results[1].Job)
	expectStates(t, p.run(chain), Ran, Ran, Pending)
}
