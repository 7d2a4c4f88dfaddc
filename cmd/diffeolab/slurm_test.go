//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// needCluster skips unless Slurm's tools lead to the cluster of .ci/slurm, so
// that the tests never submit to anyone's real one.
func needCluster(t *testing.T) {
	config, _ := os.ReadFile(os.Getenv("SLURM_CONF"))
	if !strings.Contains(string(config), "ClusterName=diffeolab-test") {
		t.Skip("the test cluster is not up; see task test:slurm")
	}
	t.Parallel()
}

var onSlurm = []string{"--executor", "slurm", "--slurm-memory", "500MB", "--slurm-time", "5", "--slurm-partition", "test"}

func ask(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func queueName(output string) string {
	return regexp.MustCompile(`diffeolab-[0-9a-f]{8}`).FindString(output)
}

func awaitEmpty(t *testing.T, queue string) {
	await(t, "Slurm", func() bool { return ask(t, "sh", "-c", "sleep 0.2; squeue --noheader --name="+queue) == "" })
}

func TestSlurmEqualsALocalRun(t *testing.T) {
	needCluster(t)
	const science = `
[stages.camera]
run = "simulate"
size = "32x24"
pairs = 60

[stages.maps]
run = "learn"
from = "camera"
sweep.method = ["pddl", "rddl"]

[stages.errors]
run = "evaluate"
from = ["maps", "camera"]
horizons = [1]

[stages.scores]
run = "table"
from = "errors"

[stages.broken]
run = "say"
word = "x"
sweep.mishap = ["none", "error"]

[stages.survivors]
run = "list"
from = "broken"
`
	local, p := newProject(t, sweepOf("a", 6)+science), newProject(t, sweepOf("a", 6)+science)
	local.run(exitFailed)
	output := p.run(exitFailed, append(onSlurm, "--slurm-batch", "5")...)
	if !strings.Contains(output, "broken [broken.mishap=error]: as asked") {
		t.Error(output)
	}
	p.requireOutputs(local.outputs())
	if got, want := len(p.journal()), len(local.journal()); got > want {
		t.Errorf("%d steps, want %d", got, want)
	}
}

func TestSlurmBatchesShortJobs(t *testing.T) {
	needCluster(t)
	local, p := newProject(t, sweepOf("a", 30)), newProject(t, sweepOf("a", 30))
	local.run(0)
	p.run(0, onSlurm...)
	p.requireOutputs(local.outputs())
	if started, _ := filepath.Glob(p.path("cache/*/batches/*/model-*.log")); len(started) == 0 || len(started) > 30 {
		t.Errorf("%d tasks started for 60 jobs", len(started))
	}
}

// gated waits in its second point until a file appears.
const gated = `
[stages.job]
run = "exec"
command = ["sh", "-c", "echo {n} >> journal; while [ {n} = 2 -a ! -e gate ]; do sleep 0.05; done; echo {n} > {out}/n"]
sweep.params.n = [1, 2]

[stages.summary]
run = "list"
from = "job"
`

func TestSlurmOutlivesTheTerminal(t *testing.T) {
	needCluster(t)
	local, p := newProject(t, gated), newProject(t, gated)
	check(t, os.WriteFile(local.path("gate"), nil, 0o666))
	local.run(0)

	cmd, output := p.command(append([]string{"run", "sweep.toml"}, onSlurm...)...)
	ended := start(t, cmd)
	await(t, "both tasks", func() bool { return len(p.journal()) == 2 || isClosed(ended) })
	await(t, "the last job", func() bool {
		return isClosed(ended) || strings.Count(ask(t, "squeue", "--noheader", "--states=PENDING", "--format=%Z"), p.dir) == 2
	})
	check(t, cmd.Process.Signal(syscall.SIGHUP))
	<-ended
	again := p.run(0, append(onSlurm, "--detach")...)
	if !strings.Contains(again, "Slurm still has") {
		t.Fatalf("%s\nthen\n%s", output, again)
	}
	// Workers keep the experiment as it was submitted.
	check(t, os.WriteFile(p.path("sweep.toml"), []byte("half an edit"), 0o666))
	check(t, os.WriteFile(p.path("gate"), nil, 0o666))
	awaitEmpty(t, queueName(again))
	p.requireOutputs(local.outputs())
	if len(p.journal()) != len(local.journal()) {
		t.Errorf("ran %q", p.journal())
	}
}

func TestSlurmResumesAfterACancelledTask(t *testing.T) {
	needCluster(t)
	p := newProject(t, gated)
	queue := queueName(p.run(0, append(onSlurm, "--detach", "--slurm-batch", "1")...))
	await(t, "both tasks", func() bool { return len(p.journal()) == 2 })
	array := ask(t, "squeue", "--noheader", "--name="+queue, "--states=RUNNING", "--format=%F")
	ask(t, "scancel", strings.Fields(array)[0]+"_1")
	awaitEmpty(t, queue)
	if table := p.outputs()["results/sweep/summary.csv"]; !strings.Contains(table, "n=1;,1\n") || !strings.Contains(table, "n=2;,missing") {
		t.Fatalf("after the cancellation:\n%s", table)
	}
	check(t, os.WriteFile(p.path("gate"), nil, 0o666))
	if output := p.run(0, onSlurm...); !strings.Contains(output, "2 ran, 1 cached") {
		t.Error(output)
	}
	if table := p.outputs()["results/sweep/summary.csv"]; !strings.Contains(table, "n=2;,2\n") {
		t.Errorf("after resuming:\n%s", table)
	}
}

func TestCtrlCCancelsASubmission(t *testing.T) {
	needCluster(t)
	p := newProject(t, gated)
	cmd, output := p.command(append([]string{"run", "sweep.toml"}, onSlurm...)...)
	ended := start(t, cmd)
	await(t, "both tasks", func() bool { return len(p.journal()) == 2 || isClosed(ended) })
	check(t, cmd.Process.Signal(syscall.SIGINT))
	if <-ended; cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Fatal(output)
	}
	await(t, "Slurm", func() bool { return !strings.Contains(ask(t, "sh", "-c", "sleep 0.2; squeue --format=%Z"), p.dir) })
	if len(p.outputs()) > 0 {
		t.Errorf("the last job ran: %v", p.outputs())
	}
}

func TestLateSubmissionKeepsNewerResults(t *testing.T) {
	needCluster(t)
	p := newProject(t, gated)
	queue := queueName(p.run(0, append(onSlurm, "--detach")...))
	p.run(0, "--set", "job.params.n=3")
	newer := p.outputs()
	check(t, os.WriteFile(p.path("gate"), nil, 0o666))
	awaitEmpty(t, queue)
	p.requireOutputs(newer)
}

// One submission meets several things that sites and users configure: a hidden
// partition, a MaxArraySize below its number of jobs, memory asked for per CPU, and
// variables that filter squeue. Root sees hidden partitions, so it runs as nobody.
func TestSlurmAsSitesConfigureIt(t *testing.T) {
	needCluster(t)
	const nobody = 65534
	dir, err := os.MkdirTemp("", "diffeolab-site-") // t.TempDir is inside a private folder
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	self, err := os.Executable()
	check(t, err)
	local, p := newProject(t, sweepOf("a", 30)), project{t, dir}
	local.run(0)
	ask(t, "cp", local.path("sweep.toml"), dir)
	ask(t, "install", "-m", "755", self, p.path("diffeolab"))
	check(t, os.Chown(dir, nobody, nobody))

	cmd, output := p.command("run", "sweep.toml", "--executor", "slurm", "--slurm-partition", "lab",
		"--slurm-option=--mem-per-cpu=500M")
	cmd.Path = p.path("diffeolab")
	cmd.Env = append(cmd.Env, "SQUEUE_STATES=SUSPENDED", "SQUEUE_PARTITION=test", "SBATCH_WAIT=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	p.requireOutputs(local.outputs())
}

func TestSlurmForcesEachJobOnce(t *testing.T) {
	needCluster(t)
	p := newProject(t, gated)
	check(t, os.WriteFile(p.path("gate"), nil, 0o666))
	p.run(0)
	if output := p.run(0, append(onSlurm, "--force", "job")...); len(p.journal()) != 5 { // the summary ran only at first
		t.Errorf("ran %q\n%s", p.journal(), output)
	}
}
