package model

import (
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"example.com/diffeolab/internal/frame"
)

func TestModelRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := &Model{Header: Header{Kind: KindMaps, Size: frame.Size{Width: 7, Height: 5}, WrapX: true}}
	for _, command := range []string{"=left", "höger, \"fort\""} {
		motion := Motion{command, Identity(want.Size, true), Identity(want.Size, true)}
		for _, field := range [][]float32{motion.Forward.X, motion.Inverse.Y, motion.Forward.Certainty, motion.Inverse.Error, motion.Inverse.Residual} {
			for i := range field {
				field[i] = random.Float32()
			}
		}
		want.Motions = append(want.Motions, motion)
	}
	path := filepath.Join(t.TempDir(), "model.parquet")
	if err := want.Write(path); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("the model changed (%v)", err)
	}
}

// pandasRow has the types that pandas writes by default.
type pandasRow struct {
	Command   *string  `parquet:"command"`
	Direction *string  `parquet:"direction"`
	X         *int64   `parquet:"x"`
	Y         *int64   `parquet:"y"`
	PhiX      *float64 `parquet:"phi_x"`
	PhiY      *float64 `parquet:"phi_y"`
	Certainty *float64 `parquet:"certainty"`
}

func TestReadForeignFiles(t *testing.T) {
	at := func(x int64, certainty float64) pandasRow {
		return pandasRow{new("go"), new("forward"), &x, new(int64(0)), new(float64(x) + 0.5), new(0.0), &certainty}
	}
	read := func(rows ...pandasRow) (*Model, error) {
		path := filepath.Join(t.TempDir(), "model.parquet")
		if err := parquet.WriteFile(path, rows); err != nil {
			t.Fatal(err)
		}
		return Read(path)
	}
	m, err := read(at(1, 1), at(0, 1))
	if err != nil || !reflect.DeepEqual(m.Motion("go").Forward.X, []float32{0.5, 1.5}) || m.Motion("go").Inverse.Certainty[0] != 0 {
		t.Fatalf("got %+v, %v", m, err)
	}
	for want, rows := range map[string][]pandasRow{
		"listed twice": {at(0, 1), at(0, 1)},
		"too few":      {at(5, 1)},
		"from 0 to 1":  {at(0, 2)},
	} {
		if _, err := read(rows...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
