package simcamera

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/store/robotlog"
)

// batchBytes is how much is drawn between writes, unless there are more cores than such a batch has frames.
const batchBytes = 4 << 20

// Header describes the log. A frame follows every second, as in the paper.
func (s *Simulator) Header() robotlog.Header {
	header := robotlog.Header{Size: s.Size, Channels: s.Channels(), StateNames: s.Joints(), Interval: 1, Simulated: true}
	header.Commands = slices.DeleteFunc(s.Commands(), func(command string) bool { return len(s.Pairs(command)) == 0 })
	for _, joint := range s.Joints() {
		header.ValueNames = append(header.ValueNames, joint+"_step")
	}
	return header
}

// LogSteps returns the steps as a log stores them, with the last episodes held out.
func (s *Simulator) LogSteps(holdout, validation float64) []robotlog.Step {
	steps := make([]robotlog.Step, len(s.Steps))
	for i, step := range s.Steps {
		steps[i] = robotlog.Step{Command: step.Command, State: step.State, Episode: step.Episode, Time: float64(i)}
		if step.Command != "" {
			steps[i].Values = step.Values
		}
	}
	robotlog.AssignSplit(steps, holdout, validation)
	return steps
}

// WriteLog draws every frame and stores the log at path. One batch is written while the next is drawn.
func (s *Simulator) WriteLog(ctx context.Context, path string, holdout, validation float64) error {
	header, steps := s.Header(), s.LogSteps(holdout, validation)
	w, err := robotlog.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()

	length := max(batchBytes/header.FrameBytes(), runtime.GOMAXPROCS(0))
	drawing, written := make([]frame.Image, length), make([]frame.Image, length)
	var writing errgroup.Group
	for first := 0; first < len(steps); first += length {
		batch := drawing[:min(length, len(steps)-first)]
		drawErr := parallel.For(ctx, len(batch), func(i int) error {
			if batch[i].Pix == nil {
				batch[i] = frame.New(s.Size, header.Channels)
			}
			s.Render(first+i, batch[i].Pix)
			return nil
		})
		if err := cmp.Or(writing.Wait(), drawErr); err != nil {
			return err
		}
		writing.Go(func() error {
			for i, im := range batch {
				if err := w.Append(steps[first+i], im); err != nil {
					return err
				}
			}
			return nil
		})
		drawing, written = written, drawing
	}
	if err := writing.Wait(); err != nil {
		return err
	}
	return w.Close()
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
