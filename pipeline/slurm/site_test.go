//go:build unix

package slurm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// standIns replaces Slurm's commands with scripts that print the given texts, and
// returns the calls made so far. A second cluster needs Slurm's database, which the tests lack.
func standIns(t *testing.T, answers map[string]string) (calls func() string) {
	dir := t.TempDir()
	for name, answer := range answers {
		script := "#!/bin/sh\necho \"" + name + " $*\" >> '" + dir + "/calls'\nprintf '" + answer + "'\n"
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	return func() string {
		text, _ := os.ReadFile(filepath.Join(dir, "calls"))
		return string(text)
	}
}

func TestJobsAreFollowedOnTheirOwnCluster(t *testing.T) {
	for _, options := range []string{"--clusters=other", "--cluster=other", "-Mother", "-M other", ""} {
		calls := standIns(t, map[string]string{"squeue": `CLUSTER: other\n41\n`, "scancel": ""})
		t.Setenv("SBATCH_CLUSTERS", map[bool]string{true: "other", false: "overridden"}[options == ""])
		q := Queue{Name: "q", Cluster: Resources{Options: strings.Fields(options)}.Cluster()}
		if n, err := q.Len(t.Context()); n != 1 || err != nil || q.Cancel(t.Context()) != nil {
			t.Errorf("%q: %d tasks, %v", options, n, err)
		}
		if got := calls(); strings.Count(got, "squeue --clusters=other") != 2 || !strings.HasSuffix(got, "scancel --clusters=other 41\n") {
			t.Errorf("%q made these calls:\n%s", options, got)
		}
	}
}

func TestArrayLimit(t *testing.T) {
	for config, want := range map[string]int{
		"":                             maxTasks,
		"MaxArraySize            = 10": 10,
		"MaxArraySize            = 0":  0,
		`MaxArraySize = 100001\nSchedulerParameters = bf_continue,max_array_tasks=300`: 300,
	} {
		standIns(t, map[string]string{"scontrol": config})
		if got := (Queue{}).arrayLimit(t.Context()); got != want {
			t.Errorf("%q allows %d tasks, want %d", config, got, want)
		}
	}
}

func TestOptionsThatWouldLoseJobsAreRefused(t *testing.T) {
	for option, refused := range map[string]bool{
		"--job-name=mine": true, "-Jmine": true, "--wait": true, "--clusters=a,b": true,
		"--wait-all-nodes=1": false, "--account=lab": false, "-Alab": false,
	} {
		if err := (Resources{Options: []string{option}}).Check(); (err != nil) != refused {
			t.Errorf("%s: %v", option, err)
		}
	}
}
