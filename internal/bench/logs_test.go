package bench

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"example.com/diffeolab/internal/frame"
)

// encoders write a frame in each format but PNG, by its extension.
var encoders = map[string]func(io.Writer, frame.Image) error{
	".jpg":  func(w io.Writer, im frame.Image) error { return jpeg.Encode(w, im.Standard(), nil) },
	".bmp":  func(w io.Writer, im frame.Image) error { return bmp.Encode(w, im.Standard()) },
	".tiff": func(w io.Writer, im frame.Image) error { return tiff.Encode(w, im.Standard(), nil) },
	".ppm": func(w io.Writer, im frame.Image) error {
		_, err := fmt.Fprintf(w, "P6 %d %d 255\n%s", im.Width, im.Height, im.WithChannels(3).Pix)
		return err
	},
}

// asImages copies a folder of PNG frames in another format.
func asImages(b *testing.B, folder, extension string) string {
	table, err := os.ReadFile(filepath.Join(folder, "log.csv"))
	must(b, err)
	out := filepath.Dir(write(b, "log.csv", strings.ReplaceAll(string(table), ".png", extension)))
	must(b, os.Mkdir(filepath.Join(out, "frames"), 0o777))
	paths, err := filepath.Glob(filepath.Join(folder, "frames", "*.png"))
	must(b, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(b, err)
		im, err := frame.Decode(data)
		must(b, err)
		var file bytes.Buffer
		must(b, encoders[extension](&file, im))
		must(b, os.WriteFile(filepath.Join(out, "frames", strings.TrimSuffix(filepath.Base(path), ".png")+extension), file.Bytes(), 0o666))
	}
	return out
}

// asVideo copies a folder as an H.264 video with a row of its table per frame.
func asVideo(b *testing.B, folder string) string {
	table, err := os.ReadFile(filepath.Join(folder, "log.csv"))
	must(b, err)
	video := strings.TrimSuffix(write(b, "log.csv", string(table)), ".csv") + ".mp4"
	program(b, "ffmpeg", "-v", "error", "-r", "1", "-i", filepath.Join(folder, "frames", "%06d.png"), "-pix_fmt", "yuv420p", video)
	return video
}

// asArrays has NumPy copy a folder as .npy files, or as a compressed .npz file.
func asArrays(b *testing.B, folder, name string) string {
	out := filepath.Join(b.TempDir(), name)
	python(b, "arrays.py", folder, out)
	return out
}

// asTrajectory copies a folder in TUM's layout: frames named by their times, and poses at ten times their rate.
func asTrajectory(b *testing.B, folder string) string {
	const start, posesPerFrame = 1_400_000_000, 10
	paths, err := filepath.Glob(filepath.Join(folder, "frames", "*.png"))
	must(b, err)
	poses := []byte("# timestamp tx ty tz qx qy qz qw\n")
	for i := range posesPerFrame * len(paths) {
		seconds := float64(i) / posesPerFrame
		sin, cos := math.Sincos(math.Sin(seconds/5) / 2)
		poses = fmt.Appendf(poses, "%.4f %.4f 0 1 0 0 %.6f %.6f\n", start+seconds, seconds/10, sin, cos)
	}
	out := filepath.Dir(write(b, "groundtruth.txt", string(poses)))
	must(b, os.Mkdir(filepath.Join(out, "rgb"), 0o777))
	for k, path := range paths {
		must(b, os.Link(path, filepath.Join(out, "rgb", fmt.Sprintf("%d.0.png", start+k))))
	}
	return out
}

// BenchmarkConvertLog times whole processes that turn a recording into Parquet frames of 160x120.
func BenchmarkConvertLog(b *testing.B) {
	for _, c := range []struct{ size, pairs string }{{"160x120", "1000"}, {"640x480", "300"}} {
		for _, format := range []struct {
			name string
			path func(*testing.B, simulated) string
		}{
			{"png", func(_ *testing.B, log simulated) string { return log.folder }},
			{"jpeg", func(b *testing.B, log simulated) string { return asImages(b, log.folder, ".jpg") }},
			{"bmp", func(b *testing.B, log simulated) string { return asImages(b, log.folder, ".bmp") }},
			{"tiff", func(b *testing.B, log simulated) string { return asImages(b, log.folder, ".tiff") }},
			{"ppm", func(b *testing.B, log simulated) string { return asImages(b, log.folder, ".ppm") }},
			{"npy", func(b *testing.B, log simulated) string { return asArrays(b, log.folder, "log.arrays") }},
			{"npz", func(b *testing.B, log simulated) string { return asArrays(b, log.folder, "log.npz") }},
			{"poses", func(b *testing.B, log simulated) string { return asTrajectory(b, log.folder) }},
			{"video", func(b *testing.B, log simulated) string { return asVideo(b, log.folder) }},
			{"converted", func(_ *testing.B, log simulated) string { return log.converted }},
		} {
			b.Run(c.size+"/"+format.name, func(b *testing.B) {
				path := format.path(b, simulate(b, "size = '"+c.size+"'", "pairs = "+c.pairs))
				out := filepath.Join(b.TempDir(), "peer.parquet")
				race(b,
					func() float64 { return cold(b, "learn", path, "--until", "log", "--size", "160x120") },
					func() float64 {
						defer func() { must(b, os.Remove(out)) }()
						return python(b, "log.py", path, "160x120", out).seconds
					})
			})
		}
	}
}
