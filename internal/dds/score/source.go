package score

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// A source presents a log in the terms of a model, which may have been learned from another.
type source struct {
	log                   *robotlog.Log
	size                  frame.Size
	actions, judgeActions []predict.Action
}

func newSource(log *robotlog.Log, p predict.Predictor) (*source, error) {
	size := p.Header().Size
	if size != log.Size && (log.Masked || !predict.SameShape(size, log.Size)) {
		return nil, fmt.Errorf("the model is for frames of %s pixels, and the log's are %s: convert the log at the model's size", size, log.Size)
	}
	actions, err := Actions(log, p)
	return &source{log: log, size: size, actions: actions}, err
}

func (s *source) addJudge(judge predict.Predictor) (err error) {
	if size := judge.Header().Size; size != s.size {
		return fmt.Errorf("the judge is for frames of %s pixels, and the model for %s", size, s.size)
	}
	if s.judgeActions, err = Actions(s.log, judge); err != nil {
		return fmt.Errorf("the judge: %w", err)
	}
	return nil
}

// Actions returns the action after each frame of a log as a predictor reads it: with the values and states that it
// names, and with continuous commands in its own bins.
func Actions(log *robotlog.Log, p predict.Predictor) ([]predict.Action, error) {
	inputs, bins := p.Inputs(), p.Header().Bins
	values, err := positions("continuous command", inputs.ValueNames, log.ValueNames)
	if err != nil && !p.Header().HasMapPerCommand() { // which can go by the commands' names
		return nil, err
	}
	state, err := positions("state", inputs.StateNames, log.StateNames)
	if err != nil && !inputs.StateOptional {
		return nil, err
	}
	actions := make([]predict.Action, len(log.Steps))
	shared := len(inputs.Commands) == 0
	for k, step := range log.Steps {
		if step.Command == "" {
			continue
		}
		actions[k] = predict.Action{Command: step.Command, Values: pick(step.Values, values), State: pick(step.State, state)}
		if bins != nil && len(step.Values) == bins.Dimensions() {
			if actions[k].Command, err = bins.Name(step.Values); err != nil {
				return nil, fmt.Errorf("frame %d: %w", k, err)
			}
		}
		shared = shared || slices.Contains(inputs.Commands, actions[k].Command)
	}
	if !shared {
		return nil, fmt.Errorf("the model has none of the log's commands: it has %q, and the log has %q", inputs.Commands, log.Commands)
	}
	return actions, nil
}

func positions(what string, wanted, offered []string) ([]int, error) {
	at := make([]int, len(wanted))
	for i, name := range wanted {
		at[i] = slices.Index(offered, name)
		if at[i] < 0 {
			return nil, fmt.Errorf("the model needs the %s %q, but the log has only [%s]", what, name, strings.Join(offered, ", "))
		}
	}
	return at, nil
}

func pick(values []float64, at []int) []float64 {
	picked := make([]float64, len(at))
	for i, j := range at {
		picked[i] = values[j]
	}
	return picked
}

// cacheBytes bounds the frames that one worker keeps.
const cacheBytes = 64 << 20

// A frameCache keeps the frames that a worker read last. Frame k has slot k modulo their number.
type frameCache struct {
	*source
	raw   frame.Image
	slots []slot
}

type slot struct {
	frame    int
	readings []texel.Reading
}

func (s *source) newCache(frames int) *frameCache {
	slots := max(1, min(frames, cacheBytes/(4*s.size.Pixels())))
	return &frameCache{s, frame.New(s.log.Size, s.log.Channels), make([]slot, slots)}
}

// read returns frame k, which is valid until the next call.
func (c *frameCache) read(k int) ([]texel.Reading, error) {
	s := &c.slots[k%len(c.slots)]
	if s.readings != nil && s.frame == k {
		return s.readings, nil
	}
	if err := c.log.Frame(k, c.raw.Pix); err != nil {
		return nil, err
	}
	s.frame = k
	s.readings = lists.Resized(s.readings, c.size.Pixels())
	predict.Read(s.readings, c.raw.Resize(c.size), c.log.Masked)
	return s.readings, nil
}

// readPicture fills p with frame k.
func (c *frameCache) readPicture(p *predict.Picture, k int) error {
	readings, err := c.read(k)
	if err == nil {
		texel.Widen(p.Pixels, readings)
	}
	return err
}

// A PairReader reads a log's pairs in a model's terms, for one goroutine.
type PairReader struct {
	frames        *frameCache
	before, after *predict.Picture
}

// PairReaders returns a function that makes readers.
func PairReaders(log *robotlog.Log, p predict.Predictor) (func() *PairReader, error) {
	s, err := newSource(log, p)
	return func() *PairReader {
		return &PairReader{s.newCache(2), predict.NewPicture(s.size), predict.NewPicture(s.size)}
	}, err
}

// Read returns frames k and k + 1, which are valid until the next call, and the action between them.
func (r *PairReader) Read(k int) (before *predict.Picture, did predict.Action, after *predict.Picture, err error) {
	err = errors.Join(r.frames.readPicture(r.before, k), r.frames.readPicture(r.after, k+1))
	return r.before, r.frames.actions[k], r.after, err
}
