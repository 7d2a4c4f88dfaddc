package convert

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/artifact"
)

var frameSize = frame.Size{Width: 8, Height: 6}

// numbered is a frame whose first byte is its number.
func numbered(n int) frame.Image {
	im := frame.New(frameSize, 3)
	for i := range im.Pix {
		im.Pix[i] = uint8(n + 7*i)
	}
	return im
}

func png(t testing.TB, im frame.Image) string {
	var file bytes.Buffer
	if err := im.EncodePNG(&file); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

// files maps paths to contents.
type files map[string]string

func (f files) write(t testing.TB, folder string) string {
	for name, content := range f {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

// commandAt is the command that follows frame n.
func commandAt(n int) string { return []string{"=left", "à droite"}[n/2%2] }

// plainLog is a folder of 20 frames, numbered from 1.
func plainLog(t testing.TB) files {
	f := files{"log.csv": "image,command,time,pan\n"}
	for n := 1; n <= 20; n++ {
		f[fmt.Sprintf("vidéo/%d.png", n)] = png(t, numbered(n))
		f["log.csv"] += fmt.Sprintf("vidéo/%d.png,%s,%.1f,%.2f\n", n, commandAt(n), float64(n)/10, float64(n)/4)
	}
	return f
}

func convert(t testing.TB, path string, change func(*Settings)) (stagetest.Result, error) {
	return stagetest.Run(t, Kind, func(s *Settings) {
		if s.Path = pipeline.Path(path); change != nil {
			change(s)
		}
	}, nil)
}

// converted is a log with the number that each frame shows.
type converted struct {
	*robotlog.Log
	stagetest.Result
	numbers []int
	bytes   []byte
}

func mustConvert(t *testing.T, path string, change func(*Settings)) converted {
	t.Helper()
	result, err := convert(t, path, change)
	if err != nil {
		t.Fatal(err)
	}
	log, err := robotlog.Open(filepath.Join(result.Dir, artifact.LogFile))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(log.Close)
	c := converted{Log: log, Result: result}
	for k := range log.Steps {
		im, err := log.Image(k)
		if err != nil {
			t.Fatal(err)
		}
		c.numbers = append(c.numbers, int(im.Pix[0]))
	}
	if c.bytes, err = os.ReadFile(log.Path()); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c converted) said(text string) bool { return strings.Contains(fmt.Sprint(c.Notes), text) }

// pairs lists the log's pairs as "FROM>TO" by the frames' numbers.
func (c converted) pairs() string {
	var pairs []string
	for k, step := range c.Steps {
		if step.Command != "" {
			pairs = append(pairs, fmt.Sprintf("%d>%d", c.numbers[k], c.numbers[k+1]))
		}
	}
	return strings.Join(pairs, " ")
}

// asGiven turns off the automatic choices, and puts every command in one bin.
func asGiven(s *Settings) {
	s.Lag, s.Interval.Frames, s.Meaning, s.Holdout, s.Clusters = new(0), 1, "rate", 0, 1
}

// losslessVideo holds the numbered frames from first on, ten a second.
func losslessVideo(t *testing.T, first, count int) string {
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("ffmpeg is not installed")
	}
	var pixels bytes.Buffer
	for n := range count {
		pixels.Write(numbered(first + n).Pix)
	}
	ffmpeg := exec.Command("ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", frameSize.String(), "-r", "10", "-i", "-", "-c:v", "ffv1", "-f", "matroska", "-")
	ffmpeg.Stdin = &pixels
	video, err := ffmpeg.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(video)
}
