package warpmodel

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// MaxFrames bounds the frames that a model is learned from.
	MaxFrames = 3000
	// MaxDecodePixels bounds the size at which it draws them.
	MaxDecodePixels = 160 * 120
)

// A sequence is frames of a log in order, with a row for each.
type sequence struct {
	frames   []int
	commands []int // from each row to the next, or noCommand
	pictures [][]uint8
	probed   [][]uint8 // each picture's probes
}

const noCommand = -1

// newSequence lists the frames of the pairs given for each command. Of a long log it keeps stretches spread evenly.
func newSequence(pairs [][]int) *sequence {
	const stretch = 5 * Horizon // so that most frames of a stretch can start a whole plan
	commandAt := map[int]int{}
	for c, ks := range pairs {
		for _, k := range ks {
			commandAt[k] = c
		}
	}
	var frames []int
	for k := range commandAt {
		frames = append(frames, k, k+1)
	}
	slices.Sort(frames)
	frames = slices.Compact(frames)
	if all := frames; len(all) > MaxFrames {
		frames = nil
		for i := range MaxFrames / stretch {
			frames = append(frames, all[i*len(all)/(MaxFrames/stretch):][:stretch]...)
		}
	}
	s := &sequence{frames: frames, commands: slices.Repeat([]int{noCommand}, len(frames))}
	for i, k := range frames {
		if c, paired := commandAt[k]; paired && i+1 < len(frames) && frames[i+1] == k+1 {
			s.commands[i] = c
		}
	}
	return s
}

// load reads the pictures, with invalid readings filled in.
func (s *sequence) load(ctx context.Context, log *robotlog.Log, size frame.Size) error {
	s.pictures, s.probed = make([][]uint8, len(s.frames)), make([][]uint8, len(s.frames))
	return parallel.For(ctx, len(s.frames), func(i int) error {
		im, err := log.Image(s.frames[i])
		if log.Masked {
			im = predict.PictureOf(im, true).Image(im.Channels)
		}
		s.pictures[i] = im.Resize(size).Pix
		s.probed[i] = probe(s.pictures[i])
		return err
	})
}

// readings returns the pictures, which are of size from, shrunk to another.
func (s *sequence) readings(from, to frame.Size, channels int) *mat.Dense {
	readings := mat.NewDense(len(s.frames), to.Pixels()*channels, nil)
	parallel.Each(len(s.frames), func(i int) {
		widen(readings.RawRowView(i), frame.Image{Size: from, Channels: channels, Pix: s.pictures[i]}.Resize(to).Pix)
	})
	return readings
}

// series presents the first n rows to warping.
func (s *sequence) series(components *mat.Dense, n int, names []string) warping.Series {
	series := warping.Series{Readings: linalg.RowSpan(components, linalg.Span{End: n}), Episode: make([]int, n), Commands: make([]string, n)}
	for i, c := range s.commands[:n-1] {
		series.Episode[i+1] = series.Episode[i]
		if c == noCommand {
			series.Episode[i+1]++
		} else {
			series.Commands[i] = names[c]
		}
	}
	return series
}

// within shrinks a size, keeping its shape, until it has about the given number of pixels or fewer.
func within(size frame.Size, pixels int) frame.Size {
	small := size
	for divisor := 2; small.Pixels() > pixels; divisor++ {
		small = frame.Size{Width: (size.Width + divisor - 1) / divisor, Height: (size.Height + divisor - 1) / divisor}
	}
	return small
}
