package bench

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/format/sampledata"
	"example.com/diffeolab/internal/store/robotlog"
)

// motionPeer runs peers/motion.py, or the script with the same arguments that
// $DIFFEOLAB_MOTION_PEER names. It returns the seconds spent learning.
func motionPeer(b *testing.B, method string, log simulated, out string) float64 {
	return python(b, cmp.Or(os.Getenv("DIFFEOLAB_MOTION_PEER"), "motion.py"), method, log.folder, out).lastNumber(b)
}

func learnOnly(log simulated, method string) []string {
	return []string{"learn", log.converted, "--method", method, "--delta", "0.35", "--holdout", "0", "--until", "model", "--name", "learned"}
}

func orbit(b *testing.B, size string, pairs int) simulated {
	return simulate(b, "seed = 201", fmt.Sprintf("size = %q", size), fmt.Sprint("pairs = ", pairs))
}

// BenchmarkLearn times our whole process, from a converted log and an empty cache, against the peer's learning alone.
func BenchmarkLearn(b *testing.B) {
	for _, c := range []struct {
		size  string
		pairs int
	}{{"160x120", 1000}, {"80x60", 400}, {"320x240", 400}} {
		for _, rivals := range [][2]string{{"pddl", "numba"}, {"rddl", "dis"}, {"pooled", "dis"}} {
			b.Run(fmt.Sprintf("%s-%d/%s", c.size, c.pairs, rivals[0]), func(b *testing.B) {
				log, out := orbit(b, c.size, c.pairs), filepath.Join(b.TempDir(), "peer.parquet")
				race(b, func() float64 { return cold(b, learnOnly(log, rivals[0])...) }, func() float64 { return motionPeer(b, rivals[1], log, out) })
			})
		}
	}
}

// BenchmarkReport times everything from PNG files to the report, against the peer's learning alone.
func BenchmarkReport(b *testing.B) {
	log, out := orbit(b, "160x120", 1000), filepath.Join(b.TempDir(), "peer.parquet")
	race(b, func() float64 { return cold(b, "learn", log.folder) }, func() float64 { return motionPeer(b, "dis", log, out) })
}

// BenchmarkRealLog times everything from a Donkey Car's tub to the report, against the peer's learning alone.
func BenchmarkRealLog(b *testing.B) {
	tub, dir := sampledata.Path(b, "donkey-warehouse"), b.TempDir()
	diffeolab(b, dir, "learn", tub, "--until", "log", "--name", "converted")
	log := simulated{folder: asFolder(b, filepath.Join(dir, "results", "converted", "log.parquet"))}
	race(b, func() float64 { return cold(b, "learn", tub) }, func() float64 {
		return motionPeer(b, "dis", log, filepath.Join(dir, "peer.parquet"))
	})
}

// asFolder writes a converted log as the peer reads it, with the same pairs and commands.
func asFolder(b *testing.B, converted string) string {
	log, err := robotlog.Open(converted)
	must(b, err)
	defer log.Close()
	dir, rows, episode := b.TempDir(), "image,command,episode\n", 0
	for k, step := range log.Steps {
		im, err := log.Image(k)
		var png bytes.Buffer
		must(b, errors.Join(err, im.EncodePNG(&png), os.WriteFile(filepath.Join(dir, fmt.Sprint(k, ".png")), png.Bytes(), 0o666)))
		rows += fmt.Sprintf("%d.png,%q,%d\n", k, step.Command, episode)
		if !robotlog.IsPair(log.Steps, k) {
			episode++
		}
	}
	must(b, os.WriteFile(filepath.Join(dir, "log.csv"), []byte(rows), 0o666))
	return dir
}

// BenchmarkGrowth times RDDL alone as the frames, and then the pairs, grow.
func BenchmarkGrowth(b *testing.B) {
	for _, c := range []struct {
		size  string
		pairs int
	}{{"160x120", 240}, {"320x240", 240}, {"640x480", 240}, {"1280x960", 240}, {"160x120", 1000}, {"160x120", 4000}, {"160x120", 16000}} {
		b.Run(fmt.Sprintf("%s-%d", c.size, c.pairs), func(b *testing.B) {
			dir := b.TempDir()
			experiment := fmt.Sprintf("[stages.log]\nrun = 'simulate'\nseed = 202\nholdout = 0\nsize = %q\npairs = %d\n", c.size, c.pairs) +
				"[stages.model]\nrun = 'learn'\nfrom = 'log'\nmethod = 'rddl'\ndelta = 0.35\n"
			path := write(b, "growth.toml", experiment)
			race(b, func() float64 {
				must(b, os.RemoveAll(filepath.Join(dir, "cache")))
				diffeolab(b, dir, "run", path, "--until", "log")
				return diffeolab(b, dir, "run", path).seconds
			}, nil)
		})
	}
}

// BenchmarkAccuracy compares the pooled learner's mean error with the flow peer's, in pixels.
func BenchmarkAccuracy(b *testing.B) {
	for _, motions := range []string{"['pan', 'tilt']", "['roll', 'zoom']"} {
		for _, perCommand := range []int{250, 50, 10} {
			b.Run(fmt.Sprintf("%s/%d", motions, perCommand), func(b *testing.B) {
				log, dir := simulate(b, "seed = 203", "motions = "+motions, fmt.Sprint("pairs = ", 4*perCommand)), b.TempDir()
				for b.Loop() {
					diffeolab(b, dir, learnOnly(log, "pooled")...)
					motionPeer(b, "dis", log, filepath.Join(dir, "peer.parquet"))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(meanError(b, filepath.Join(dir, "results", "learned", "model.parquet"), log.truth), "px")
				b.ReportMetric(meanError(b, filepath.Join(dir, "peer.parquet"), log.truth), "peer-px")
			})
		}
	}
}

func meanError(b *testing.B, learnedPath, truthPath string) (mean float64) {
	learned, err := model.Read(learnedPath)
	must(b, err)
	truth, err := model.Read(truthPath)
	must(b, err)
	for _, exact := range truth.Motions {
		for _, direction := range model.Directions {
			mean += learned.Motion(exact.Command).Map(direction).MeanDistance(exact.Map(direction)) / float64(2*len(truth.Motions))
		}
	}
	return mean
}

// BenchmarkStages times single stages that have no peer, with their inputs cached.
func BenchmarkStages(b *testing.B) {
	for _, size := range []string{"160x120", "640x480"} {
		path := write(b, "stages.toml", fmt.Sprintf(`
stages.simulate = { run = "simulate", seed = 204, pairs = 400, size = %q }
stages.model = { run = "learn", from = "simulate", method = "pooled" }
stages.consistency = { run = "uncertainty", from = "model" }
stages.calibrated = { run = "uncertainty", from = ["model", "simulate"] }
stages.maps = { run = "maps", from = "model" }
stages.plot = { run = "plot", from = "model", kind = "bar", x = "command", y = "motion" }
`, size))
		for _, stage := range []string{"simulate", "consistency", "calibrated", "maps", "plot"} {
			b.Run(size+"/"+stage, func(b *testing.B) {
				dir := b.TempDir()
				race(b, func() float64 {
					must(b, os.RemoveAll(filepath.Join(dir, "cache")))
					if stage != "simulate" {
						diffeolab(b, dir, "run", path, "--until", "model")
					}
					return diffeolab(b, dir, "run", path, "--until", stage).seconds
				}, nil)
			})
		}
	}
}
