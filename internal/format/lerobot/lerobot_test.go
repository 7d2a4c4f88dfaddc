package lerobot

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/video"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

func ticks(count int, period float64) []float64 {
	return lists.Map(stats.Indices(count), func(i int) float64 { return float64(i) * period })
}

func TestRowsFindTheirFrames(t *testing.T) {
	end := math.Inf(1)
	for name, c := range map[string]struct {
		frames, rows []float64
		start, end   float64
		want         string
	}{
		"wall clock":                 {ticks(4, 0.1), ticks(4, 0.15), 0, end, "[0 1 2 3]"},
		"faster video":               {ticks(9, 1./30), ticks(3, 0.1), 0, end, "[0 3 6]"},
		"later clip":                 {ticks(9, 0.1), ticks(3, 0.1), 0.3, 0.6, "[3 4 5]"},
		"short clip":                 {ticks(9, 0.1), ticks(4, 0.1), 0.3, 0.5, "[3 4 -1 -1]"},
		"lost frame":                 {[]float64{0, 0.1, 0.3, 0.4}, ticks(5, 0.1), 0, end, "[0 1 -1 2 3]"},
		"lost frame on a wall clock": {ticks(39, 0.1), ticks(40, 0.12), 0, end, "[-1" + strings.Repeat(" -1", 39) + "]"},
	} {
		times := lists.Map(c.frames, func(seconds float64) time.Duration { return time.Duration(seconds * 1e9) })
		clip := clip{start: c.start, end: c.end, video: &video.Index{Times: times}}
		if got := fmt.Sprint(clip.match(c.rows)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestADepthVideoGivesMetres(t *testing.T) {
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("ffmpeg is not installed")
	}
	// Four codes, 0, 300, 2048 and 4095, and then two of chroma for the format that has it.
	const planes = "\x00\x00\x2c\x01\x00\x08\xff\x0f" + "\x00\x08\x00\x08"
	for format, size := range map[string]int{"gray12le": 8, "yuv420p12le": 12} {
		c := &clip{path: filepath.Join(t.TempDir(), "a.nut")}
		ffmpeg := exec.Command("ffmpeg", append(strings.Fields("-v error -f rawvideo -s 2x2 -pix_fmt "+format+" -i - -c:v ffv1"), c.path)...)
		ffmpeg.Stdin, ffmpeg.Stderr = strings.NewReader(planes[:size]), os.Stderr
		if err := ffmpeg.Run(); err != nil {
			t.Fatal(err)
		}
		index, err := video.ReadIndex(t.Context(), c.path)
		if err != nil {
			t.Fatal(err)
		}
		c.video = &index
		var got recording.Picture
		err = feature{Info: cameraInfo{IsDepth: true, PixelFormat: format}}.videoFrames(t.Context(), c, []int{0}, func(f recording.Frame) (err error) {
			got, err = f.Decode()
			return err
		})
		metres := func(code float64) float64 { return math.Exp(code/4095*math.Log(13.5/3.51))*3.51 - 3.5 }
		if want := fmt.Sprintf("[NaN %.4f %.4f 10.0000]", metres(300), metres(2048)); err != nil || fmt.Sprintf("%.4f", got.Readings) != want {
			t.Errorf("%s: got %v, %v; want %s", format, got.Readings, err, want)
		}
	}
}
