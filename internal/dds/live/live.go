// Package live follows a running robot with a model: it checks each new frame, and predicts and plans from the last.
package live

import (
	"errors"
	"fmt"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/monitor"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/sequence"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// mostCommands bounds the time of one prediction. Nothing is predictable that far ahead.
const mostCommands = 10_000

// A Session is for one robot and one goroutine. Its memory does not grow with the number of frames, and a call that
// fails changes nothing. Commands and states are text, as package sequence reads it.
type Session struct {
	predictor      predict.Predictor
	lag            int
	rollout, trial predict.Rollout
	monitor        *monitor.Monitor
	planning

	frame    frame.Image // the last one observed, at the model's size
	picture  *predict.Picture
	spare    *predict.Picture // receives the next frame
	readings []texel.Reading
	state    []float64
	underway []predict.Action // sent, but yet to move the image; oldest first
}

// New returns a session in which a command moves the image lag frames after it is sent.
func New(p predict.Predictor, lag int) *Session {
	s := &Session{predictor: p, lag: lag, rollout: p.NewRollout(), trial: p.NewRollout(), monitor: monitor.New(p)}
	s.readings = make([]texel.Reading, p.Header().Size.Pixels())
	return s
}

// Header returns the model's.
func (s *Session) Header() model.Header { return s.predictor.Header() }

// Reset forgets all frames and commands.
func (s *Session) Reset() { s.picture, s.state, s.underway = nil, nil, nil }

var errNoFrame = errors.New("no frame has been observed yet")

// Fit resizes a frame for the model, unless that would stretch it, invent its detail, or blend invalid readings.
func (s *Session) Fit(im frame.Image) (frame.Image, error) {
	size := s.predictor.Header().Size
	if im.Size != size && (s.masked() || !predict.SameShape(im.Size, size) || 2*im.Width < size.Width) {
		return im, fmt.Errorf("the image is %s, which does not fit the model's %s", im.Size, size)
	}
	return im.Resize(size), nil
}

func (s *Session) masked() bool { return s.predictor.Header().Sensor.Kind != robotlog.Camera }

// Observe takes the next frame, with the command sent since the last one and the state now, each of which may be
// empty. It returns no check until it knows which command led to the frame.
func (s *Session) Observe(im frame.Image, command, state string) (*monitor.Check, error) {
	im, err := s.Fit(im)
	if err != nil {
		return nil, err
	}
	measured, err := s.parseState(state)
	if err != nil {
		return nil, err
	}
	if s.spare == nil {
		s.spare = predict.NewPicture(im.Size)
	}
	picture, sent := s.spare, s.underway
	predict.Read(s.readings, im, s.masked())
	texel.Widen(picture.Pixels, s.readings)
	if command != "" {
		action, err := s.parseCommand(command, picture, measured)
		if err != nil {
			return nil, err
		}
		sent = append(slices.Clip(sent), action)
	} else if s.picture != nil {
		return nil, errors.New("every frame but the first needs the command sent before it; reset to start afresh")
	}

	var check *monitor.Check
	if s.picture != nil && len(sent) > s.lag {
		did := sent[0]
		did.State = s.state
		checked, err := s.monitor.Check(s.picture, did, picture)
		if err != nil {
			return nil, err
		}
		if err := predict.Observe(s.rollout, did, picture); err != nil {
			s.rollout.Start(s.picture)
			return nil, err
		}
		check = &checked
	} else {
		s.rollout.Start(picture)
	}
	s.frame, s.picture, s.spare = im, picture, s.picture
	s.state, s.underway = measured, sent[max(0, len(sent)-s.lag):]
	return check, nil
}

// parseState ignores a state that the model does not read, so that a robot's code can stay the same for all models.
func (s *Session) parseState(text string) ([]float64, error) {
	inputs := s.predictor.Inputs()
	switch {
	case len(inputs.StateNames) == 0 || text == "" && inputs.StateOptional:
		return nil, nil
	case text == "":
		return nil, fmt.Errorf("the model needs the robot's state: give %s", naming.List(inputs.StateNames))
	}
	return sequence.ParseState(s.predictor, text)
}

// parseCommand refuses at once what the model would refuse only after the lag.
func (s *Session) parseCommand(text string, from *predict.Picture, state []float64) (predict.Action, error) {
	action, err := sequence.ParseCommand(s.predictor, text)
	if err != nil {
		return action, err
	}
	action.State = state
	if bins := s.predictor.Header().Bins; bins != nil && len(action.Values) == bins.Dimensions() {
		action.Command, err = bins.Name(action.Values) // alarms and plans go by name
	} else if len(action.Values) == 0 && len(s.predictor.Inputs().Commands) == 0 {
		s.trial.Start(from)
		err = s.trial.Step(action)
	}
	return action, err
}

// Predict returns the frame that would be observed with the last of the commands. It is valid until the next call.
// With a lag, the commands underway act first, and as many of the new ones have yet to act. Until enough commands
// have been observed, the oldest known one stands for those before it.
func (s *Session) Predict(commands []string) (*predict.Picture, error) {
	switch {
	case s.picture == nil:
		return nil, errNoFrame
	case len(commands) == 0 || len(commands) > mostCommands:
		return nil, fmt.Errorf("give from 1 to %d commands", mostCommands)
	}
	actions := slices.Clone(s.underway)
	for _, text := range commands {
		action, err := s.parseCommand(text, s.picture, s.state)
		if err != nil {
			return nil, err
		}
		actions = append(actions, action)
	}
	predict.Rewind(s.rollout, s.picture)
	unknown := s.lag - len(s.underway)
	for i := range commands {
		action := actions[max(0, i-unknown)]
		action.State = s.state
		if i > 0 && s.predictor.Inputs().StateOptional {
			action.State = nil
		}
		if err := s.rollout.Step(action); err != nil {
			return nil, err
		}
	}
	return s.rollout.Picture(), nil
}

// Channels returns those of the last frame observed.
func (s *Session) Channels() int { return s.frame.Channels }
