package robotlog

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/split"
)

func TestRoundTripAcrossPagesAndRowGroups(t *testing.T) {
	for trial, size := range slices.Repeat([]frame.Size{{Width: 3, Height: 2}, {Width: 20, Height: 15}, {Width: 160, Height: 120}}, 2) {
		noisyRows := size.Height
		if trial >= 3 {
			noisyRows = size.Height / 4
		}
		header := Header{Size: size, Channels: 3, Commands: []string{"=a", "ü"}, ValueNames: []string{"v"}, StateNames: []string{"p", "q"}}
		path := filepath.Join(t.TempDir(), "log.parquet")
		writer, err := Create(path, header)
		if err != nil {
			t.Fatal(err)
		}
		random := rand.NewChaCha8([32]byte{})
		steps, images := make([]Step, 155), make([]frame.Image, 155)
		for k := range steps {
			steps[k] = Step{State: []float64{1, float64(k)}, Episode: k / 50, Time: float64(k) / 10, Split: Split(k / 60)}
			if k%7 != 0 {
				steps[k].Command, steps[k].Values = header.Commands[k%2], []float64{float64(-k)}
			}
			images[k] = frame.New(size, 3)
			_, _ = random.Read(images[k].Pix[:3*size.Width*noisyRows])
			if err := writer.Append(steps[k], images[k]); err != nil {
				t.Fatal(err)
			}
		}
		if err := writer.Close(); err != nil {
			t.Fatal(err)
		}
		writer.Discard()
		log, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(log.Header, header) || !reflect.DeepEqual(log.Steps, steps) {
			t.Errorf("%v: the header or steps changed", size)
		}
		for k, want := range images {
			if got, err := log.Image(k); err != nil || !bytes.Equal(got.Pix, want.Pix) {
				t.Fatalf("%v: frame %d changed (%v)", size, k, err)
			}
		}
		if raw := int64(len(images) * header.FrameBytes()); trial > 3 && log.file.Size() > raw/2 {
			t.Errorf("%v: %d bytes of mostly black frames take %d", size, raw, log.file.Size())
		}
		log.Close()
	}
}

func TestDiscardLeavesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.parquet")
	writer, err := Create(path, Header{Size: frame.Size{Width: 2, Height: 2}, Channels: 1})
	if err != nil {
		t.Fatal(err)
	}
	if writer.Append(Step{}, frame.New(frame.Size{Width: 4, Height: 1}, 1)) == nil {
		t.Error("a frame of another size was accepted")
	}
	writer.Discard()
	if _, err := os.Stat(path); !os.IsNotExist(err) {
		t.Errorf("the file remains: %v", err)
	}
}

func TestAssignSplit(t *testing.T) {
	for _, c := range []struct {
		episodes            string
		holdout, validation float64
		want                string
	}{
		{"0000000000", 0.2, 0, "0000000022"},
		{"0000000000", 0.2, 0.3, "0000011122"},
		{"0000111222", 0, 0, "0000000000"},
		{"0000111222", 0.2, 0, "0000000222"},
		{"0000011111", 0.2, 0, "0000000022"},
		{"0011111111", 0.2, 0, "0000000022"},
		{"0000000001", 0.4, 0, "0000002222"},
		{"0011223344", 0.4, 0.2, "0000112222"},
	} {
		steps := make([]Step, len(c.episodes))
		for k := range steps {
			steps[k] = Step{Command: "a", Episode: int(c.episodes[k])}
		}
		AssignSplit(steps, c.holdout, c.validation, split.Near)
		var got strings.Builder
		for _, step := range steps {
			got.WriteByte('0' + byte(step.Split))
		}
		if got.String() != c.want {
			t.Errorf("%+v: got %s", c, &got)
		}
		for _, split := range []Split{Train, Validation, Test} {
			for _, k := range Pairs(steps, []string{"a"}, split)[0] {
				if steps[k+1].Split != split || c.episodes[k] != c.episodes[k+1] {
					t.Errorf("%+v: pair %d crosses a cut or an episode", c, k)
				}
			}
		}
	}
}

func TestBins(t *testing.T) {
	edges := Bins{Names: []string{"low", "mid", "high"}, Edges: []float64{-1, 1}}
	for v, want := range map[float64]string{-2: "low", -1: "mid", 0.99: "mid", 1: "high"} {
		if got, _ := edges.Name([]float64{v}); got != want {
			t.Errorf("%v is in %q, want %q", v, got, want)
		}
	}
	clusters := Bins{Names: []string{"a", "b"}, Centres: [][]float64{{0, 0}, {100, 1}}, Scales: []float64{100, 1}}
	if got, _ := clusters.Name([]float64{40, 1}); got != "b" {
		t.Errorf("scales were ignored: got %q", got)
	}
	if _, err := clusters.Name([]float64{1}); err == nil {
		t.Error("one value was accepted for two dimensions")
	}
}
