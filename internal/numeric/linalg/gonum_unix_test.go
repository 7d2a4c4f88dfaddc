//go:build unix

package linalg

import (
	"syscall"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// compare runs ours and gonum's way of doing one thing. It reports the process's CPU time, which other programs on
// the machine disturb far less than the time on the clock.
func compare(b *testing.B, ours, gonum func() bool) {
	b.Helper()
	for i, run := range []func() bool{ours, gonum} {
		b.Run([]string{"ours", "gonum"}[i], func(b *testing.B) {
			start := cpuMilliseconds(b)
			for b.Loop() {
				if !run() {
					b.Fatal("the computation failed")
				}
			}
			b.ReportMetric((cpuMilliseconds(b)-start)/float64(b.N), "cpu-ms/op")
		})
	}
}

func cpuMilliseconds(b *testing.B) float64 {
	b.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
}

// The sizes of a default warping fit to 2,000 samples.
const benchSamples, benchLandmarks = 2000, 300

func benchmarkMul(b *testing.B, rows, depth, cols int) {
	b.Helper()
	x, y := random(1, rows, depth), random(2, depth, cols)
	compare(b, func() bool { return Mul(x, y) != nil }, func() bool {
		new(mat.Dense).Mul(x, y)
		return true
	})
}

func BenchmarkMulFeatures(b *testing.B) {
	benchmarkMul(b, benchSamples, benchLandmarks, benchLandmarks)
}

// Each step of the descent multiplies the slopes by eight columns.
func BenchmarkMulSlopes(b *testing.B) { benchmarkMul(b, 1000, benchLandmarks, 8) }

func BenchmarkGram(b *testing.B) {
	x := random(1, benchSamples, benchLandmarks)
	compare(b, func() bool { return Gram(x) != nil }, func() bool {
		new(mat.SymDense).SymOuterK(1, x.T())
		return true
	})
}

func BenchmarkInverseCholesky(b *testing.B) {
	a := Gram(random(1, benchSamples, benchLandmarks))
	compare(b, func() bool {
		_, err := InverseCholesky(a, 0)
		return err == nil
	}, func() bool {
		var cholesky mat.Cholesky
		ok := cholesky.Factorize(mat.NewSymDense(benchLandmarks, a.RawMatrix().Data))
		return ok && new(mat.TriDense).InverseTri(cholesky.RawU()) == nil
	})
}

// fading returns samples whose j-th column has deviation 1/(1+j), as the components of images roughly do.
func fading(rows, cols int) *mat.Dense {
	x := random(1, rows, cols)
	x.Apply(func(_, j int, v float64) float64 { return v / float64(1+j) }, x)
	return x
}

func BenchmarkLeadingEigen(b *testing.B) {
	a := Gram(fading(benchSamples, benchLandmarks))
	compare(b, func() bool {
		_, _, err := LeadingEigen(a, 8, 1e-6)
		return err == nil
	}, func() bool {
		return new(mat.EigenSym).Factorize(mat.NewSymDense(benchLandmarks, a.RawMatrix().Data), true)
	})
}

// The predictor of frames keeps 50 components of about 500 pixels.
func BenchmarkPCA(b *testing.B) {
	x := fading(1000, 500)
	compare(b, func() bool {
		_, err := FitPCA(x, 50, 1e-3)
		return err == nil
	}, func() bool { return new(stat.PC).PrincipalComponents(x, nil) })
}
