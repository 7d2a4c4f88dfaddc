package simcamera

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

func TestLogAndExportHoldTheSameFrames(t *testing.T) {
	// Large enough for more than one batch.
	s := simulate(t, func(c *Config) {
		c.Platform, c.Size, c.Pairs, c.Episodes = YouBotB4W, frame.Size{Width: 320, Height: 240}, 15, 5
	})
	folder := t.TempDir()
	path := filepath.Join(folder, "log.parquet")
	if err := s.WriteLog(t.Context(), path, 0.2, 0); err != nil {
		t.Fatal(err)
	}
	if err := s.Export(t.Context(), folder); err != nil {
		t.Fatal(err)
	}
	log, err := robotlog.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	rows, err := csv.NewReader(bytes.NewReader(read("log.csv"))).ReadAll()
	if err != nil || len(rows) != 21 || !strings.HasPrefix(strings.Join(rows[0], ","), "image,command,episode,time,base,joint4,wrist,") {
		t.Fatalf("log.csv: %v, %v", rows, err)
	}
	for i, row := range rows[1:] {
		stored, err := log.Image(i)
		if err != nil {
			t.Fatal(err)
		}
		exported, err := frame.Decode(read(row[0]))
		if err != nil {
			t.Fatal(err)
		}
		if step := log.Steps[i]; !bytes.Equal(stored.Pix, exported.Pix) || step.Command != row[1] || (step.Split == robotlog.Test) != (i >= 16) {
			t.Errorf("frame %d: step %+v and row %v", i, step, row)
		}
	}
}
