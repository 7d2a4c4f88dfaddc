package main

import (
	"strings"
	"testing"
)

func TestStoredModelsCanBeMonitored(t *testing.T) {
	t.Parallel()
	p := storedProject(t)
	for _, kind := range []string{"pooled", "state", "warping", "hybrid"} {
		p.succeed("evaluate", kind+".parquet", "log.parquet", "--name", kind, "--until", "steps")
		// The models do not say what they were learned from, and the log has no fault.
		steps := p.outputs()["results/"+kind+"/steps.csv"]
		if rows := strings.Count(steps, "\n") - 1; rows < 70 || strings.Count(steps, ",all,") != rows || strings.Contains(steps, ",true") {
			t.Errorf("%s gives\n%s", kind, steps)
		}
	}
}
