package simcamera

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/sim/simlog"
	"example.com/diffeolab/internal/store/robotlog"
)

// Header describes the log. A frame follows every second, as in the paper.
func (s *Simulator) Header() robotlog.Header {
	header := robotlog.Header{Size: s.Size, Channels: s.Channels(), StateNames: s.Joints(), Interval: 1, Simulated: true}
	header.Commands = slices.DeleteFunc(s.Commands(), func(command string) bool { return len(s.Pairs(command)) == 0 })
	for _, joint := range s.Joints() {
		header.ValueNames = append(header.ValueNames, joint+"_step")
	}
	return header
}

// WriteLog draws every frame and stores the log at path, with the last episodes held out.
func (s *Simulator) WriteLog(ctx context.Context, path string, holdout, validation float64) error {
	steps := make([]robotlog.Step, len(s.Steps))
	for i, step := range s.Steps {
		steps[i] = robotlog.Step{Command: step.Command, Values: step.Values, State: step.State, Episode: step.Episode, Time: float64(i)}
	}
	return simlog.Log{Header: s.Header(), Steps: steps, Draw: s.Render}.Write(ctx, path, holdout, validation)
}

// Export writes the log into a folder as log.csv and a PNG file per frame.
func (s *Simulator) Export(ctx context.Context, folder string) error {
	if err := os.MkdirAll(filepath.Join(folder, "frames"), 0o755); err != nil {
		return err
	}
	name := func(i int) string { return fmt.Sprintf("frames/%06d.png", i) }
	err := parallel.For(ctx, len(s.Steps), func(i int) error {
		var png bytes.Buffer
		if err := s.Frame(i).EncodePNG(&png); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(folder, name(i)), png.Bytes(), 0o644)
	})
	if err != nil {
		return err
	}

	header := s.Header()
	rows := [][]string{slices.Concat([]string{"image", "command", "episode", "time"}, header.StateNames, header.ValueNames)}
	for i, step := range s.Steps {
		row := []string{name(i), step.Command, strconv.Itoa(step.Episode), strconv.Itoa(i)}
		for _, v := range slices.Concat(step.State, step.Values) {
			row = append(row, strconv.FormatFloat(v, 'f', -1, 64))
		}
		rows = append(rows, row)
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "log.csv"), text.Bytes(), 0o644)
}
