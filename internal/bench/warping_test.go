package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/diffeolab/internal/sim/simseries"
	"example.com/diffeolab/internal/table"
)

// simulatedSeries writes a simulator's readings as a CSV file, and returns its path. A world whose name ends
// in "-noisy" has so much noise that auto combines charts, where on the others it keeps warping's map.
func simulatedSeries(b *testing.B, world string, samples int) string {
	b.Helper()
	o := simseries.Options{World: strings.TrimSuffix(world, "-noisy"), Samples: samples, Seed: 301}
	if o.World != world {
		noise := 30.0
		o.Noise = &noise
	}
	s, err := simseries.Simulate(o)
	must(b, err)
	var text strings.Builder
	for i := -1; i < samples; i++ {
		cells := make([]string, s.Readings.RawMatrix().Cols)
		for j := range cells {
			if cells[j] = fmt.Sprint("sensor", j+1); i >= 0 {
				cells[j] = fmt.Sprintf("%.5f", s.Readings.At(i, j))
			}
		}
		text.WriteString(strings.Join(cells, ",") + "\n")
	}
	return write(b, world+".csv", text.String())
}

// BenchmarkWarping is one fit of 2,000 samples, with its selection of settings, beside one fit of
// scikit-learn's Isomap. Our time is the whole process from a CSV file and an empty cache; the peer's is the fit alone.
func BenchmarkWarping(b *testing.B) { besideIsomap(b, "warping", "roll", "even", "uneven") }

// BenchmarkAuto is the same for the default method.
func BenchmarkAuto(b *testing.B) { besideIsomap(b, "auto", "roll", "even", "uneven", "even-noisy") }

func besideIsomap(b *testing.B, method string, worlds ...string) {
	for _, world := range worlds {
		b.Run(world, func(b *testing.B) {
			series := simulatedSeries(b, world, 2000)
			race(b, func() float64 { return cold(b, "embed", series, "--method", method, "--until", "embedding") },
				func() float64 { return python(b, "manifold.py", "isomap", series, "2").lastNumber(b) })
		})
	}
}

const timedFit = `
[stages.series]
run = "series"
path = %q

[stages.embedding]
run = "embed"
from = "series"
method = %q
timed = 1

[stages.times]
run = "timings"
from = "embedding"
`

// BenchmarkWarpingScale compares fits of 10,000 and 100,000 samples, each in a process of its own.
func BenchmarkWarpingScale(b *testing.B) { scale(b, "warping", "even", "uneven") }

// BenchmarkAutoScale is the same for the default method.
func BenchmarkAutoScale(b *testing.B) { scale(b, "auto", "even", "uneven", "even-noisy") }

func scale(b *testing.B, method string, worlds ...string) {
	measure := func(b *testing.B, series string) (seconds, megabytes float64) {
		dir := b.TempDir()
		diffeolab(b, dir, "run", write(b, "scale.toml", fmt.Sprintf(timedFit, series, method)))
		t, err := table.Read(filepath.Join(dir, "results", "scale", "times.parquet"))
		must(b, err)
		return t.Columns[t.Index("seconds")].Floats()[0], t.Columns[t.Index("peak_mb")].Floats()[0]
	}
	for _, world := range worlds {
		b.Run(world, func(b *testing.B) {
			small, large := simulatedSeries(b, world, 10_000), simulatedSeries(b, world, 100_000)
			var growth []float64
			peak := 0.0
			race(b, func() float64 {
				short, _ := measure(b, small)
				long, megabytes := measure(b, large)
				growth, peak = append(growth, long/short), max(peak, megabytes)
				return long
			}, nil)
			b.ReportMetric(median(growth), "×10k")
			b.ReportMetric(peak, "peak-MB")
		})
	}
}
