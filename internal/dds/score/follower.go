package score

import (
	"errors"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// A Replay is a Rollout that hands back what another program predicted, and so must be told its place in the log.
type Replay interface {
	predict.Rollout
	// Seek says that the plan just started begins at that frame.
	Seek(start int)
}

// A follower takes a rollout along the log. It shows it the frames that it asks for up to the start, and no later one.
// Skipping the windows that a model cannot follow would let it choose its own test, so a command that it lacks counts
// as no motion, after which it is sure of nothing.
type follower struct {
	inputs  predict.Inputs
	rollout predict.Rollout
	actions []predict.Action
	frames  *frameCache
	shown   *predict.Picture
	start   int // the frame last shown, or -1
	lost    string
	unsure  []texel.Texel
}

func newFollower(p predict.Predictor, actions []predict.Action, frames *frameCache) *follower {
	shown := predict.NewPicture(frames.size)
	return &follower{inputs: p.Inputs(), rollout: p.NewRollout(), actions: actions, frames: frames, shown: shown, start: -1}
}

// begin starts a plan at a frame. The rollout keeps what it has seen if that leads up to this frame.
func (f *follower) begin(start int) error {
	oldest := start
	for oldest > max(0, start-f.inputs.Earlier) && robotlog.IsPair(f.frames.log.Steps, oldest-1) {
		oldest--
	}
	if f.start < oldest || f.start >= start {
		if err := f.frames.readPicture(f.shown, oldest); err != nil {
			return err
		}
		f.rollout.Start(f.shown)
		f.start = oldest
	}
	for ; f.start < start; f.start++ {
		if err := f.frames.readPicture(f.shown, f.start+1); err != nil {
			return err
		}
		if err := f.forgive(predict.Observe(f.rollout, f.actions[f.start], f.shown)); err != nil {
			return err
		}
	}
	if replay, ok := f.rollout.(Replay); ok {
		replay.Seek(start)
	}
	f.lost = ""
	return nil
}

func (f *follower) step(k int) error {
	action := f.actions[k]
	if f.inputs.StateOptional && k > f.start {
		action.State = nil // it was measured after the start, and would give the motion away
	}
	return f.forgive(f.rollout.Step(action))
}

// forgive notes an unknown command, and returns any other error.
func (f *follower) forgive(err error) error {
	if unknown, ok := errors.AsType[*predict.UnknownCommandError](err); ok {
		f.lost, err = unknown.Command, nil
	}
	return err
}

func (f *follower) picture() []texel.Texel {
	pixels := f.rollout.Picture().Pixels
	if f.lost == "" {
		return pixels
	}
	f.unsure = append(f.unsure[:0], pixels...)
	for i := range f.unsure {
		f.unsure[i][texel.Certainty] = 0
	}
	return f.unsure
}
