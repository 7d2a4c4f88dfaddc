// Package seen records which frames a model was learned from, and finds them again in any log.
package seen

import (
	"bytes"
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// landmarks keep a model's footer to a few kilobytes, and lie 3% of the training frames apart.
	landmarks = 33
	// sameLevel is how many grey levels two thumbnails of one frame can differ by, if made from different sizes.
	sameLevel = 4
)

// thumbnailSize is smaller than any useful frame, so that a thumbnail hardly depends on the log's size.
var thumbnailSize = frame.Size{Width: 8, Height: 6}

// Record describes a log's training frames.
func Record(log *robotlog.Log) (*model.Training, error) {
	var frames []int
	for k, step := range log.Steps {
		if step.Split == robotlog.Train {
			frames = append(frames, k)
		}
	}
	training, count := &model.Training{Log: log.Header}, min(landmarks, len(frames))
	for i := range count {
		k := frames[i*(len(frames)-1)/max(1, count-1)]
		small, err := thumbnail(log, k, frame.New(log.Size, log.Channels))
		if err != nil {
			return nil, err
		}
		landmark := model.Landmark{Frame: k, Episode: log.Steps[k].Episode, Time: log.Steps[k].Time, Thumbnail: small}
		training.Landmarks = append(training.Landmarks, landmark)
	}
	return training, nil
}

func thumbnail(log *robotlog.Log, k int, buffer frame.Image) ([]byte, error) {
	err := log.Frame(k, buffer.Pix)
	return slices.Clone(buffer.Resize(thumbnailSize).WithChannels(3).Pix), err
}

// Frames says of each frame of a log whether it was among the training frames.
func Frames(ctx context.Context, training *model.Training, log *robotlog.Log) ([]bool, error) {
	same, err := isSameRecording(training.Landmarks, log)
	if err != nil {
		return nil, err
	}
	if !same {
		return aroundLandmarks(ctx, training.Landmarks, log)
	}
	last, seen := training.Landmarks[len(training.Landmarks)-1], make([]bool, len(log.Steps))
	for k, step := range log.Steps {
		seen[k] = step.Episode < last.Episode || step.Episode == last.Episode && step.Time < last.Time+sameTime
	}
	return seen, nil
}

// sameTime allows for times, in seconds, that were rounded on their way through a text file.
const sameTime = 1e-4

// isSameRecording reports whether the log shows the landmarks at their own times, at whatever size and interval.
func isSameRecording(landmarks []model.Landmark, log *robotlog.Log) (bool, error) {
	buffer, present, alike := frame.New(log.Size, log.Channels), 0, 0
	for _, landmark := range landmarks {
		k := slices.IndexFunc(log.Steps, func(step robotlog.Step) bool {
			return step.Episode == landmark.Episode && math.Abs(step.Time-landmark.Time) < sameTime
		})
		if k < 0 {
			continue
		}
		small, err := thumbnail(log, k, buffer)
		if err != nil {
			return false, err
		}
		present++
		if slices.EqualFunc(small, landmark.Thumbnail, func(a, b byte) bool { return max(a, b)-min(a, b) <= sameLevel }) {
			alike++
		}
	}
	// One is not enough: every recording of a robot may begin with the view from its dock.
	return alike >= 2 && 4*alike >= 3*present, nil
}

// aroundLandmarks finds training frames in a recording that was cut, or joined to another. Wherever a landmark
// turns up exactly, the frames count as seen as far as the landmarks before and after it would lie.
func aroundLandmarks(ctx context.Context, landmarks []model.Landmark, log *robotlog.Log) ([]bool, error) {
	found := make([]int, len(log.Steps))
	newBuffer := func() frame.Image { return frame.New(log.Size, log.Channels) }
	err := parallel.ForWith(ctx, len(found), newBuffer, func(buffer frame.Image, k int) error {
		small, err := thumbnail(log, k, buffer)
		found[k] = slices.IndexFunc(landmarks, func(l model.Landmark) bool { return bytes.Equal(l.Thumbnail, small) })
		if slices.Max(small)-slices.Min(small) <= sameLevel {
			found[k] = -1 // a blank frame could be from anywhere
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	seen := make([]bool, len(log.Steps))
	for k, i := range found {
		if i < 0 {
			continue
		}
		first := k + landmarks[max(i-1, 0)].Frame - landmarks[i].Frame
		last := k + landmarks[min(i+1, len(landmarks)-1)].Frame - landmarks[i].Frame
		for j := max(first, 0); j <= min(last, len(seen)-1); j++ {
			seen[j] = true
		}
	}
	return seen, nil
}
