package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/stages/artifact"
)

func TestPredictShiftsTheImageAndKeepsUsersFiles(t *testing.T) {
	size, dir := frame.Size{Width: 4, Height: 2}, t.TempDir()
	shift := model.Identity(size, false)
	for i := range shift.X {
		shift.X[i]++
	}
	m := model.Model{
		Header:  model.Header{Kind: model.KindMaps, Size: size, Bins: &robotlog.Bins{Names: []string{"left", "right"}, Edges: []float64{0}}},
		Motions: []model.Motion{{Command: "left", Forward: shift, Inverse: shift}},
	}
	// The user's image has the name that the output would get.
	var png bytes.Buffer
	given := filepath.Join(dir, "prediction.png")
	im := frame.Image{Size: size, Channels: 1, Pix: []uint8{10, 20, 30, 40, 50, 60, 70, 80}}
	if err := errors.Join(m.Write(filepath.Join(dir, artifact.ModelFile)), im.EncodePNG(&png), os.WriteFile(given, png.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	predict := func(code int, want string, args ...string) {
		t.Helper()
		var output strings.Builder
		if got := execute(t.Context(), append([]string{"predict", dir, given}, args...), &output, &output); got != code || !strings.Contains(output.String(), want) {
			t.Fatalf("%q exits with %d and prints %q", args, got, &output)
		}
	}
	requirePixels := func(name string, want ...uint8) {
		t.Helper()
		if got, err := readImage(filepath.Join(dir, name), m.Header); err != nil || !slices.Equal(got.Pix, want) {
			t.Errorf("%s holds %v, %v; want %v", name, got.Pix, err, want)
		}
	}

	predict(0, "After left ×2, the model is sure of 50%", "-0.4", "--out", dir, "left")
	requirePixels("prediction-2-frame.png", 30, 40, 40, 40, 70, 80, 80, 80)
	requirePixels("prediction-2-certainty.png", 255, 255, 0, 0, 255, 255, 0, 0)
	predict(exitRefused, "exists already", "left", "--out", dir, "--name", "prediction")
	requirePixels("prediction.png", im.Pix...)
	predict(0, "75%", "--force", "-1", "--out", dir, "--name", "prediction-2")
	requirePixels("prediction-2-frame.png", 20, 30, 40, 40, 60, 70, 80, 80)
	predict(exitRefused, "unknown flag", "left", "--outt")
}
