//go:build unix

package imagefile

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/sampledata"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

// BenchmarkPNG reports the CPU time of image/png over that of Decode. The two
// take turns, so that a busy machine slows both alike.
func BenchmarkPNG(b *testing.B) {
	for name, pattern := range map[string]string{
		"grey":   filepath.Join(sampledata.Path(b, "kitti-odometry"), "image_l", "*.png"),
		"colour": filepath.Join(sampledata.Path(b, "donkey-warehouse"), "images", "*.jpg"),
	} {
		b.Run(name, func(b *testing.B) { besideLibrary(b, asPNG(b, pattern), recording.Full) })
	}
}

// BenchmarkJPEG is the same for image/jpeg, which can only decode at full size, over decoding at half size.
func BenchmarkJPEG(b *testing.B) {
	paths, _ := filepath.Glob(filepath.Join(sampledata.Path(b, "udacity-simulator"), "IMG", "*.jpg"))
	var files [][]byte
	for _, path := range paths[:20] {
		data, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		files = append(files, data)
	}
	besideLibrary(b, files, recording.Half)
}

func besideLibrary(b *testing.B, files [][]byte, detail recording.Detail) {
	var ours, library time.Duration
	for b.Loop() {
		ours += cpuTime(b, files, func(data []byte) error { _, err := DecodeFor(data, robotlog.Camera, detail); return err })
		library += cpuTime(b, files, func(data []byte) error { _, err := frame.Decode(data); return err })
	}
	b.ReportMetric(float64(library)/float64(ours), "speedup")
}

// asPNG loads the first few images that match a pattern, and encodes those that are not PNG.
func asPNG(b *testing.B, pattern string) [][]byte {
	paths, _ := filepath.Glob(pattern)
	var files [][]byte
	for _, path := range paths[:min(len(paths), 20)] {
		data, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		if filepath.Ext(path) != ".png" {
			im, err := frame.Decode(data)
			var encoded bytes.Buffer
			if err != nil || png.Encode(&encoded, im.Standard()) != nil {
				b.Fatalf("%s cannot be made a PNG (%v)", path, err)
			}
			data = encoded.Bytes()
		}
		files = append(files, data)
	}
	return files
}

// cpuTime is the time that the whole process spends on decoding the files.
func cpuTime(b *testing.B, files [][]byte, decode func([]byte) error) time.Duration {
	now := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	start := now()
	for _, data := range files {
		if err := decode(data); err != nil {
			b.Fatal(err)
		}
	}
	return now() - start
}
