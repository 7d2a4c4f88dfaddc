package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"example.com/diffeolab/internal/dds/live"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/ingest/pairing"
)

const aboutServe = `Serve answers a running robot. It reads one JSON object per line on standard
input, writes one per line on standard output, and opens no port.

  {"op": "observe", "image": "now.png", "command": "left"}
      → {"residual": 0.03, "alarm": false}
  {"op": "predict", "commands": ["left", "left"], "out": "next.png"}
      → {"sure": 0.8}
  {"op": "plan", "goal": "goal.png"}
      → {"reachable": true, "commands": ["left", "up"], "score": 0.9}
  {"op": "reset"}
      → {}

"command" is what the robot was told since the previous frame; the first frame
has none. An image is a file, or {"width": W, "height": H, "pixels": BASE64}.
Anything wrong gets {"error": "..."} and changes nothing. Serve ends with its
input.`

func serveCommand() *cobra.Command {
	var via, camera string
	var lag uint16
	cmd := &cobra.Command{
		Use:     "serve MODEL",
		Short:   "Check, predict and plan for a running robot, in lines of JSON",
		Long:    aboutServe,
		Example: `  diffeolab serve results/learn-orbit`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := openModel(args[0])
			if err != nil {
				return err
			}
			steps := int(lag)
			if !cmd.Flags().Changed("lag") {
				if steps, err = lagInSteps(p.Header()); err != nil {
					return refuse(err)
				}
			}
			session := live.New(p, steps)
			if err := addWaypoints(cmd.Context(), session, p.Header(), via, camera); err != nil {
				return refuse(err)
			}
			return serve(cmd.Context(), session, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&via, "via", "", "allow the frames of `LOG` as waypoints in plans")
	cmd.Flags().StringVar(&camera, "camera", "", "the `STREAM` to take that log's frames from")
	cmd.Flags().Uint16Var(&lag, "lag", 0, "motion follows a command by `N` observed frames (default: the model's lag)")
	return cmd
}

// lagInSteps converts the model's lag, which counts recorded frames. A step may span several of those.
func lagInSteps(header model.Header) (int, error) {
	interval := pairing.Interval{Frames: 1}
	if reading := header.TrainingLog().Reading; header.Lag > 0 && reading != nil && reading.Interval != "" {
		if err := interval.UnmarshalText([]byte(reading.Interval)); err != nil || interval.Frames == 0 {
			return 0, fmt.Errorf("the model's lag is %d recorded frames and its step is %s: give the lag in steps with --lag",
				header.Lag, reading.Interval)
		}
	}
	return int(math.Round(float64(max(header.Lag, 0)) / float64(interval.Frames))), nil
}

// serve answers each line until the input ends.
func serve(ctx context.Context, session *live.Session, in io.Reader, out io.Writer) error {
	ended := make(chan error, 1)
	go func() { ended <- answerLines(ctx, session, in, out) }() // a read cannot be interrupted
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// longestLine leaves room for the pixels of a 4K frame.
const longestLine = 64 << 20

func answerLines(ctx context.Context, session *live.Session, in io.Reader, out io.Writer) error {
	reader, writer := bufio.NewReaderSize(in, 1<<17), json.NewEncoder(out)
	var line []byte
	for {
		part, unfinished, err := reader.ReadLine()
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(line) <= longestLine {
			line = append(line, part...)
		}
		if unfinished {
			continue
		}
		reply, err := answer(ctx, session, line)
		if err != nil {
			reply = map[string]string{"error": err.Error()}
		}
		if err := writer.Encode(reply); err != nil {
			return err
		}
		line = line[:0]
	}
}
