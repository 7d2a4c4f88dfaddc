package bench

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"example.com/diffeolab/internal/table"
)

const evaluation = `
[stages.log]
run = "convert"
path = %q
holdout = 0

[stages.model]
run = "learn"
from = "log"
method = "rddl"

[stages.errors]
run = "evaluate"
from = ["model", "log"]
baselines = ["copy"]
chaining = "in-view" # as the peer does
`

// BenchmarkEvaluate scores every window of a log at horizons 1, 2, 4 and 8, beside a script on cv2.remap. Our time
// is the whole process with the log and the model cached; the peer's leaves out starting and reading its files.
func BenchmarkEvaluate(b *testing.B) {
	for _, size := range []string{"160x120", "320x240"} {
		b.Run(size, func(b *testing.B) {
			log, dir := simulate(b, fmt.Sprintf("size = %q", size)), b.TempDir()
			experiment := write(b, "evaluation.toml", fmt.Sprintf(evaluation, log.converted))
			diffeolab(b, dir, "run", experiment, "--until", "model")
			results := filepath.Join(dir, "results", "evaluation")

			horizons, peer := "1,2,4,8", outcome{}
			race(b, func() float64 {
				horizons += ",1" // a repeat changes the job's key, but not its work
				return diffeolab(b, dir, "run", experiment, "--set", "errors.horizons=["+horizons+"]").seconds
			}, func() float64 {
				peer = python(b, "evaluate.py", log.folder, filepath.Join(results, "model.parquet"), "1", "2", "4", "8")
				return peer.lastNumber(b)
			})
			requireSameScores(b, filepath.Join(results, "errors.parquet"), peer.output)
		})
	}
}

// requireSameScores checks that both did the same work. The peer rounds its predictions to whole grey levels.
func requireSameScores(b *testing.B, path, printed string) {
	ours, err := table.Read(path)
	must(b, err)
	rmse, weighted := ours.Columns[ours.Index("rmse")].Floats(), ours.Columns[ours.Index("weighted_rmse")].Floats()
	for row, line := range strings.Split(printed, "\n")[:4] {
		var horizon int
		var peer [3]float64
		_, err := fmt.Sscan(line, &horizon, &peer[0], &peer[1], &peer[2])
		must(b, err)
		for i, want := range []float64{rmse[row], weighted[row], rmse[4+row]} {
			if !(math.Abs(peer[i]/want-1) < 0.01) {
				b.Errorf("at horizon %d the peer scores %v where we score %v", horizon, peer[i], want)
			}
		}
	}
}
