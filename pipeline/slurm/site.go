package slurm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// interfering starts the names of variables that would hide jobs from squeue and
// scancel, hold sbatch up, or come from an array that the user is working in.
var interfering = []string{"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ARRAY_INX=", "SLURM_ARRAY_"}

// environment returns this process's, as Slurm's commands should see it.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(assignment string) bool {
		return slices.ContainsFunc(interfering, func(start string) bool { return strings.HasPrefix(assignment, start) })
	})
}

// option returns the value of the last of the user's options that has one of the names.
func (r Resources) option(names ...string) (value string, given bool) {
	for i, word := range r.Options {
		name, attached, hasValue := strings.Cut(word, "=")
		if !strings.HasPrefix(word, "--") && len(word) > 2 { // as in -Mother
			name, attached, hasValue = word[:2], word[2:], true
		}
		if !slices.Contains(names, name) {
			continue
		}
		value, given = attached, true
		if !hasValue && i+1 < len(r.Options) {
			value = r.Options[i+1]
		}
	}
	return value, given
}

// Cluster names the cluster that sbatch will submit to, or is "" for the local one.
func (r Resources) Cluster() string {
	cluster, _ := r.option("--clusters", "--cluster", "-M")
	return cmp.Or(cluster, os.Getenv("SBATCH_CLUSTERS"), os.Getenv("SLURM_CLUSTERS"))
}

// leavesMemoryToUser reports whether memory is asked for in sbatch's own terms,
// of which it accepts only one.
func (r Resources) leavesMemoryToUser() bool {
	_, byOption := r.option("--mem", "--mem-per-cpu", "--mem-per-gpu")
	byVariable := cmp.Or(os.Getenv("SBATCH_MEM_PER_NODE"), os.Getenv("SBATCH_MEM_PER_CPU"), os.Getenv("SBATCH_MEM_PER_GPU"))
	return byOption || byVariable != "" && r.Memory == 0
}

// Check refuses options under which the jobs could not be ordered or followed.
func (r Resources) Check() error {
	for _, names := range [][]string{
		{"--job-name", "-J"}, {"--array", "-a"}, {"--dependency", "-d"}, {"--chdir", "-D"},
		{"--wait", "-W"}, {"--quiet", "-Q"}, {"--wrap"}, {"--test-only"},
	} {
		if _, given := r.option(names...); given {
			return fmt.Errorf("--slurm-option: with %s, diffeolab could not order and follow its jobs; leave it out", names[0])
		}
	}
	if cluster := r.Cluster(); cluster == "all" || strings.Contains(cluster, ",") {
		return fmt.Errorf("the jobs wait for each other, so they need one cluster, not %q; "+
			"choose it with --slurm-option=--clusters=NAME", cluster)
	}
	return nil
}

var arrayLimits = regexp.MustCompile(`(?i)\b(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)`)

// arrayLimit returns the most tasks that the site allows in an array: 0 if it allows no arrays.
func (q Queue) arrayLimit(ctx context.Context) int {
	config, _ := q.call(ctx, "", "scontrol", "show", "config") // without it, sbatch is the judge
	limit := maxTasks
	for _, match := range arrayLimits.FindAllStringSubmatch(config, -1) {
		if n, err := strconv.Atoi(match[1]); err == nil {
			limit = min(limit, n)
		}
	}
	return limit
}

// grantedMemory returns the bytes that Slurm has given this task, or 0 if it does not say.
func grantedMemory() int64 {
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(os.Getenv(name), 10, 64)
		return n
	}
	return cmp.Or(number("SLURM_MEM_PER_NODE"), number("SLURM_MEM_PER_CPU")*number("SLURM_CPUS_ON_NODE")) << 20
}
