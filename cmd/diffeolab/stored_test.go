package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

// The files in testdata/stored were written by the first release, from simulated
// data, and must open in every later one. Add to them; never write them again.
func storedProject(t *testing.T) project {
	p := newProject(t, "")
	check(t, os.CopyFS(p.dir, os.DirFS("testdata/stored/v1")))
	return p
}

func (p project) succeed(args ...string) {
	p.t.Helper()
	if cmd, output := p.command(args...); cmd.Run() != nil {
		p.t.Fatalf("%s:\n%s", cmd, output)
	}
}

func TestStoredModelsStillPredictTheStoredLog(t *testing.T) {
	t.Parallel()
	p := storedProject(t)
	log, err := robotlog.Open(p.path("log.parquet"))
	check(t, err)
	defer log.Close()
	const heldOut = 70
	if len(log.Steps) != 81 || log.Steps[heldOut].Split != robotlog.Test {
		t.Fatalf("the log has %d frames", len(log.Steps))
	}
	now, err := log.Image(heldOut)
	check(t, err)
	next, err := log.Image(heldOut + 1)
	check(t, err)
	miss := func(im frame.Image) (sum float64) {
		for i, value := range next.Pix {
			sum += math.Abs(float64(value) - float64(im.Pix[i]))
		}
		return sum
	}
	step := log.Steps[heldOut]
	for _, kind := range []string{"pooled", "state", "warping", "hybrid"} {
		args := []string{"predict", kind + ".parquet", "log.parquet", step.Command, "--frame", fmt.Sprint(heldOut), "--name", kind}
		if kind == "state" {
			args = append(args, "--state", fmt.Sprint("pan=", step.State[0]))
		}
		p.succeed(args...)
		file, err := os.ReadFile(p.path(kind + "-frame.png"))
		check(t, err)
		predicted, err := frame.Decode(file)
		check(t, err)
		if miss(predicted) > 0.6*miss(now) {
			t.Errorf("%s misses by %v, and copying by %v", kind, miss(predicted), miss(now))
		}
	}
}

func TestStoredFitStillGivesItsCoordinates(t *testing.T) {
	t.Parallel()
	p := storedProject(t)
	p.succeed("embed", "series.csv", "--model", "fit.parquet", "--name", "again", "--until", "embedding")
	rows := strings.Split(p.outputs()["results/again/embedding.csv"], "\n")
	for sample, want := range []float64{16.642278, 4.754252} {
		row := rows[1+sample]
		if got, err := strconv.ParseFloat(row[strings.LastIndex(row, ",")+1:], 64); err != nil || math.Abs(got-want) > 1e-4 {
			t.Errorf("the row is %q, want x1 = %v", row, want)
		}
	}
}
