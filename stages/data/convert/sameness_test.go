package convert_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/format/ros/bagtest"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/data/convert"
	"example.com/diffeolab/stages/model/learn"
	"example.com/diffeolab/stages/model/learn/pooled"
)

// modelFrom converts a recording with no settings, and returns the path of the model learned from it.
func modelFrom(t *testing.T, path string) string {
	t.Helper()
	log, err := stagetest.Run(t, convert.Kind, func(s *convert.Settings) { s.Path = pipeline.Path(path) }, nil)
	if err != nil {
		t.Fatal(err)
	}
	learned, err := stagetest.RunTable(t, learn.Kind(pooled.Method), nil, stagetest.Inputs{"log": {log.Input}})
	if err != nil {
		t.Fatal(err)
	}
	return learned.Input.Path(artifact.ModelFile)
}

func TestOneRecordingGivesOneModelInEveryFormat(t *testing.T) {
	config := simcamera.Default()
	config.Size, config.Pairs, config.Episodes, config.Scenes = frame.Size{Width: 32, Height: 24}, 120, 1, []string{"courtyard"}
	robot, err := simcamera.New(config)
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	if err := robot.Export(t.Context(), folder); err != nil {
		t.Fatal(err)
	}
	reference := modelFrom(t, folder)
	learned, err := model.Read(reference)
	if err != nil || len(learned.Motions) != 4 {
		t.Fatal(err)
	}
	truth, _ := robot.Truth()
	for _, motion := range learned.Motions {
		if distance := motion.Forward.MeanDistance(&truth.Motion(motion.Command).Forward); !(distance < 0.3) {
			t.Fatalf("%s is %.2f px from the truth", motion.Command, distance)
		}
	}
	same := func(t *testing.T, path string) {
		other, err := model.Read(modelFrom(t, path))
		if err != nil {
			t.Fatal(err)
		}
		other.Training = learned.Training // which has the format's own fields and times
		rewritten := filepath.Join(t.TempDir(), artifact.ModelFile)
		if err := other.Write(rewritten); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(bagtest.Load(t, rewritten), bagtest.Load(t, reference)) {
			t.Error("the model differs from the folder's")
		}
	}

	// Each command is sent a little after the frame that it follows.
	const epoch, period, delay = 1_700_000_000 * time.Second, 100 * time.Millisecond, 3 * time.Millisecond
	var stream, triples []bagtest.Message
	commands := []byte("time,command\n")
	for k, step := range robot.Steps {
		since := time.Duration(k) * period
		at := epoch + since
		stream = append(stream, bagtest.Image("/camera/image_raw", at, robot.Frame(k)))
		if step.Command != "" {
			stream = append(stream, bagtest.Text("/command", at+delay, step.Command))
			triples = append(triples, bagtest.Image("Y0", at, robot.Frame(k)), bagtest.Text("U0", at, step.Command), bagtest.Image("Y1", at, robot.Frame(k+1)))
			commands = fmt.Appendf(commands, "%.3f,%s\n", (since + delay).Seconds(), step.Command)
		}
	}
	for name, content := range map[string][]byte{
		"lz4.bag":     bagtest.ROS1(stream, bagtest.Options{PerChunk: 25, Compression: "lz4"}),
		"triples.bag": bagtest.ROS1(triples, bagtest.Options{PerChunk: 25}),
		"zstd.mcap":   bagtest.MCAP(stream, bagtest.Options{PerChunk: 25, Compression: "zstd"}),
		"sqlite.db3":  bagtest.SQLiteBytes(t, stream, bagtest.Options{}),
	} {
		t.Run(name, func(t *testing.T) { same(t, bagtest.Save(t, name, content)) })
	}
	t.Run("video", func(t *testing.T) {
		if _, err := exec.LookPath("ffmpeg"); err != nil {
			t.Skip(err)
		}
		video := filepath.Join(t.TempDir(), "run.mkv")
		frames := filepath.Join(folder, "frames", "%06d.png")
		if output, err := exec.Command("ffmpeg", "-framerate", "10", "-i", frames, "-c:v", "ffv1", "-pix_fmt", "bgr0", video).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		if err := os.WriteFile(filepath.Join(filepath.Dir(video), "run.csv"), commands, 0o644); err != nil {
			t.Fatal(err)
		}
		same(t, video)
	})
}
