//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// sweepOf has bulky intermediates and many files to publish.
func sweepOf(word string, points int) string {
	return fmt.Sprintf(`
[stages.log]
run = "say"
sweep.word = ["%[1]s1", "%[1]s2"]
pad = 100000

[stages.model]
run = "say"
from = "log"
sweep.word = { from = 1, to = %[2]d }
export = true

[stages.summary]
run = "list"
from = "model"
`, word, points)
}

// await polls until done reports true.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// start runs a process, and returns a channel that closes when it has ended.
func start(t *testing.T, cmd *exec.Cmd) chan struct{} {
	check(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	return ended
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Each kill comes a random while after the run's first sign of work, so that none
// is wasted on start-up. Whenever a run gets through, its outputs are compared,
// and the experiment is changed so that the next has files to replace and remove.
func TestKilledAtAHundredMoments(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	versions := []string{sweepOf("a", 12), sweepOf("b", 9)}
	var want []map[string]string
	var jobs []int
	for _, text := range versions {
		undisturbed := newProject(t, text)
		undisturbed.run(0)
		want, jobs = append(want, undisturbed.outputs()), append(jobs, len(undisturbed.journal()))
	}
	p := newProject(t, versions[0])
	activity := func() string {
		entries, _ := os.ReadDir(p.path("results/sweep"))
		return fmt.Sprint(len(p.journal()), entries)
	}
	version, killsThisRound := 0, 0
	for kills := 0; kills < 100 || killsThisRound > 0; {
		before := activity()
		cmd, output := p.command("run", "sweep.toml", "--jobs", "2")
		ended := start(t, cmd)
		if kills < 100 {
			await(t, "work", func() bool { return activity() != before || isClosed(ended) })
			// The window widens, so that a round ends however slow the machine is.
			time.Sleep(time.Duration(random.Int64N(int64(time.Duration(1+killsThisRound) * 500 * time.Microsecond))))
			_ = cmd.Process.Kill()
		}
		if <-ended; !cmd.ProcessState.Exited() {
			kills, killsThisRound = kills+1, killsThisRound+1
			for name, text := range p.outputs() {
				if strings.HasSuffix(name, ".txt") && text != want[0][name] && text != want[1][name] {
					t.Fatalf("after kill %d, %s is torn: %q", kills, name, text)
				}
			}
			continue
		}
		if !cmd.ProcessState.Success() {
			t.Fatalf("after %d kills:\n%s", kills, output)
		}
		p.requireOutputs(want[version])
		// A kill costs at most the two running jobs.
		if n := len(p.journal()); n > jobs[version]+4*killsThisRound {
			t.Errorf("%d kills made %d steps of %d", killsThisRound, n, jobs[version])
		}
		if left, _ := os.ReadDir(p.path("cache/diffeolab-cache-1/temp")); len(left) > 0 {
			t.Errorf("the cache keeps %v", left)
		}
		version, killsThisRound = 1-version, 0
		check(t, os.WriteFile(p.path("sweep.toml"), []byte(versions[version]), 0o666))
		check(t, os.RemoveAll(p.path("cache")))
		check(t, os.Remove(p.path("journal")))
	}
}

func TestRunsShareACacheWhileItIsTrimmed(t *testing.T) {
	t.Parallel()
	alone, p := newProject(t, sweepOf("a", 20)), newProject(t, sweepOf("a", 20))
	alone.run(0, "--jobs", "1")
	first, firstOutput := p.command("run", "sweep.toml", "--jobs", "3")
	second, secondOutput := p.command("run", "sweep.toml", "--jobs", "8")
	for firstEnded, secondEnded := start(t, first), start(t, second); !isClosed(firstEnded) || !isClosed(secondEnded); {
		if gc, output := p.command("cache", "gc", "--size", "0"); gc.Run() != nil {
			t.Fatal(output)
		}
	}
	if !first.ProcessState.Success() || !second.ProcessState.Success() {
		t.Fatal(firstOutput, secondOutput)
	}
	p.requireOutputs(alone.outputs())
}

func TestFailedWritesLeaveNothingTorn(t *testing.T) {
	t.Parallel()
	undisturbed, p := newProject(t, sweepOf("a", 20)), newProject(t, sweepOf("a", 20))
	undisturbed.run(0)
	// As on a full disk, writes stop part way: first of a log, then of the records.
	for _, step := range []struct {
		blocks int
		next   []string
	}{{50, []string{"--until", "log"}}, {2, nil}} {
		cmd, output := p.command()
		cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", fmt.Sprintf("ulimit -f %d; exec diffeolab run sweep.toml", step.blocks)}
		if err := cmd.Run(); err == nil || !strings.Contains(output.String(), "file too large") {
			t.Fatalf("with %d blocks: %v\n%s", step.blocks, err, output)
		}
		p.run(0, step.next...)
	}
	p.requireOutputs(undisturbed.outputs())
}

func TestCtrlCKeepsFinishedWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
[stages.quick]
run = "say"
word = "quick"

[stages.slow]
run = "say"
from = "quick"
word = "slow"
sleep = "1h"
`)
	cmd, output := p.command("run", "sweep.toml")
	ended := start(t, cmd)
	await(t, "the slow job", func() bool { return len(p.journal()) == 2 })
	check(t, cmd.Process.Signal(syscall.SIGINT))
	if <-ended; cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Fatalf("%v\n%s", cmd.ProcessState, output)
	}
	if again := p.run(0, "--set", "slow.sleep=0s"); !strings.Contains(again, "1 ran, 1 cached") {
		t.Error(again)
	}
}

func TestJobsKeepWithinMemory(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
[stages.job]
run = "say"
word = "x"
sleep = "5ms"
sweep.memory = [600, 500, 300, 100]
sweep.idle = { from = 1, to = 4 }
`)
	p.run(0, "--jobs", "8", "--memory", "1000")
	inUse, most := 0, 0
	for _, line := range p.journal() {
		var taken int
		_, err := fmt.Sscanf(line, "say x takes %d", &taken)
		check(t, err)
		inUse += taken
		most = max(most, inUse)
	}
	// More than any one job takes shows that small ones filled the gaps.
	if most > 1000 || most <= 600 {
		t.Errorf("at most %d bytes were in use", most)
	}
}

func TestRunningOutOfMemoryCostsOnePoint(t *testing.T) {
	if policy, _ := os.ReadFile("/proc/sys/vm/overcommit_memory"); string(policy) != "0\n" {
		t.Skip("this system may grant any amount of memory, and fail only when it is used")
	}
	t.Parallel()
	p := newProject(t, `
[stages.job]
run = "say"
word = "x"
sweep.mishap = ["hog", "none"]

[stages.summary]
run = "list"
from = "job"
`)
	output := p.run(exitFailed, "--jobs", "1")
	const want = "point,text\njob.mishap=hog;,missing: it ran out of memory\njob.mishap=none;,x\n"
	if got := p.outputs()["results/sweep/summary.csv"]; got != want || strings.Contains(output, "goroutine") {
		t.Errorf("the table is\n%s\nafter\n%s", got, output)
	}
}

func TestClosedTerminalLeavesNothing(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("the tests run under nohup")
	}
	t.Parallel()
	p := newProject(t, `
[stages.own]
run = "say"
mishap = "litter"

[stages.program]
run = "exec"
command = ["sh", "-c", "(echo started >> journal; exec sleep 3600) > alive & wait"]
`)
	check(t, syscall.Mkfifo(p.path("alive"), 0o666))
	check(t, os.Mkdir(p.path("tmp"), 0o777))
	cmd, _ := p.command("run", "sweep.toml", "--jobs", "2")
	cmd.Env = append(cmd.Env, "TMPDIR="+p.path("tmp"))
	ended := start(t, cmd)
	alive, err := os.Open(p.path("alive"))
	check(t, err)
	await(t, "both jobs", func() bool { return len(p.journal()) == 3 })
	check(t, cmd.Process.Signal(syscall.SIGHUP))
	<-ended
	_, err = io.ReadAll(alive) // which ends when the program's child has
	check(t, errors.Join(err, alive.Close()))
	for _, dir := range []string{"tmp", "cache/diffeolab-cache-1/temp"} {
		if left, _ := os.ReadDir(p.path(dir)); len(left) > 0 {
			t.Errorf("%s keeps %v", dir, left)
		}
	}
}

func TestTwoRunsLeaveTheWholeOfOne(t *testing.T) {
	t.Parallel()
	p := newProject(t, sweepOf("a", 40))
	variants := [][]string{{"--set", "log.path=sweep.toml"}, nil} // the same files, with other contents
	var want []map[string]string
	for _, flags := range variants {
		p.run(0, flags...)
		want = append(want, p.outputs())
	}
	for range 5 {
		check(t, os.RemoveAll(p.path("results")))
		other, output := p.command(append([]string{"run", "sweep.toml"}, variants[0]...)...)
		ended := start(t, other)
		p.run(0)
		if <-ended; !other.ProcessState.Success() {
			t.Fatal(output)
		}
		if got := p.outputs(); !maps.Equal(got, want[0]) {
			p.requireOutputs(want[1])
		}
	}
}

func TestPeakMemoryCountsTheProgram(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
[stages.job]
run = "exec"
command = ["sh", "-c", "dd if=/dev/zero of=/dev/null bs=150000000 count=1; touch {out}/done"]
timed = 1

[stages.times]
run = "timings"
from = "job"
columns = "enough = peak_mb >= 150"
`)
	p.run(0)
	if got := p.outputs()["results/sweep/times.csv"]; got != "enough\ntrue\n" {
		t.Error(got)
	}
}

func TestAnotherFFmpegConvertsAgain(t *testing.T) {
	real, err := exec.LookPath("ffmpeg")
	if err != nil {
		t.Skip("ffmpeg is absent")
	}
	t.Parallel()
	p := newProject(t, "[stages.log]\nrun = 'convert'\npath = 'v.y4m'\n")
	ask(t, real, "-v", "error", "-f", "lavfi", "-i", "testsrc2=s=64x48:r=10:d=4", "-pix_fmt", "yuv420p", p.path("v.y4m"))
	check(t, os.WriteFile(p.path("v.csv"), []byte("time,command\n0,a\n1,b\n2,a\n3,b\n"), 0o666))
	check(t, os.WriteFile(p.path("ffmpeg"), []byte("#!/bin/sh\necho ffmpeg version 99\n"), 0o755))
	p.run(0)
	for path, want := range map[string]string{filepath.Dir(real): "up to date", p.dir: "ffmpeg changed", p.path("none"): "up to date"} {
		cmd, output := p.command("status", "sweep.toml")
		cmd.Env = append(cmd.Env, "PATH="+path)
		if err := cmd.Run(); err != nil || !strings.Contains(output.String(), want) {
			t.Errorf("with PATH=%s: %v\n%s", path, err, output)
		}
	}
}
