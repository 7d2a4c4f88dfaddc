package bench

import (
	"fmt"
	"path/filepath"
	"testing"

	"example.com/diffeolab/internal/table"
)

const timedBaseline = `
[stages.series]
run = "series"
path = %q

[stages.embedding]
run = "embed"
from = "series"
method = %q
%s
timed = 1

[stages.times]
run = "timings"
from = "embedding"
`

// BenchmarkBaselines is an exact fit of 2,000 samples beside scikit-learn's. "process" times both programs whole,
// from a CSV file, less the peer's second fit. "stage" sets the embed stage, with the reading and writing of its
// files, against the peer's fit alone.
func BenchmarkBaselines(b *testing.B) {
	for _, method := range []string{"pca", "kpca", "isomap"} {
		flags, setting := []string{"--method", method, "--until", "embedding"}, ""
		if method == "isomap" { // the peer's number of neighbours
			flags, setting = append(flags, "--set", "embedding.neighbours=10"), "neighbours = 10"
		}
		b.Run(method+"/process", func(b *testing.B) {
			series := simulatedSeries(b, "even", 2000)
			race(b, func() float64 {
				return cold(b, append([]string{"embed", series}, flags...)...)
			}, func() float64 {
				peer := python(b, "manifold.py", method, series, "2")
				return peer.seconds - peer.lastNumber(b)
			})
		})
		b.Run(method+"/stage", func(b *testing.B) {
			series := simulatedSeries(b, "even", 2000)
			race(b, func() float64 {
				dir := b.TempDir()
				diffeolab(b, dir, "run", write(b, "baseline.toml", fmt.Sprintf(timedBaseline, series, method, setting)))
				times, err := table.Read(filepath.Join(dir, "results", "baseline", "times.parquet"))
				must(b, err)
				return times.Columns[times.Index("seconds")].Floats()[0]
			}, func() float64 { return python(b, "manifold.py", method, series, "2").lastNumber(b) })
		})
	}
}
