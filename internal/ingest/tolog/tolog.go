// Package tolog turns a recording of any format into a log: it chooses the
// streams, pairs frames under commands, and names the commands. It reports each
// choice that it makes, and bases them on the training frames alone.
package tolog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"example.com/diffeolab/internal/format"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/storedlog"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/framestream"
	"example.com/diffeolab/internal/store/robotlog"
)

// Options say what to read, and how.
type Options struct {
	// Path is the recording's file or folder.
	Path string
	// Commands is the table that goes with a video or a folder of frames, if it is not found there.
	Commands string
	// Scratch is a folder in which to keep decoded frames. Without it they are decoded twice.
	Scratch string
	// Like, if set, is a log whose choices stand for all those that the settings leave open.
	Like *robotlog.Header
	Settings
}

// Conversion is a log that is planned, but whose frames are still in the recording.
type Conversion struct {
	Header robotlog.Header
	Steps  []robotlog.Step
	// Format names the recording's format.
	Format string
	// Choices lists what was chosen automatically, and Warnings what the user should know first.
	Choices  []Choice
	Warnings []string

	notes     []string
	options   Options
	recording recording.Recording
	images    *framestream.Stream
	messages  []int // each step's position in the image stream
	// stored is set if the recording is a log that keeps its pairs, and unchanged if it keeps everything.
	stored    *robotlog.Log
	unchanged bool
}

// Choice is a decision that a flag overrides.
type Choice struct {
	// Text is a sentence without its full stop.
	Text string
	// Flag is the flag's name, and Value what would make the same choice.
	Flag, Value string
}

// Argument returns the flag as it would be typed into a shell.
func (c Choice) Argument() string {
	if strings.HasPrefix(c.Value, "-") || c.Flag == "bins" {
		return "--" + c.Flag + "=" + shellescape.Quote(c.Value)
	}
	return "--" + c.Flag + " " + shellescape.Quote(c.Value)
}

func (c Choice) String() string { return c.Text + " (" + c.Argument() + ")." }

func (c *Conversion) chose(flag, value, format string, args ...any) {
	c.Choices = append(c.Choices, Choice{fmt.Sprintf(format, args...), flag, value})
}

func (c *Conversion) warnf(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// errorf names the recording in a message about its content.
func (c *Conversion) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", c.options.Path, fmt.Errorf(format, args...))
}

// Prepare is Open and Plan. The caller closes the result.
func Prepare(ctx context.Context, options Options) (*Conversion, error) {
	c, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := c.Plan(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Open opens the recording. The caller closes the result.
func Open(ctx context.Context, options Options) (*Conversion, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	opened, format, err := format.Open(ctx, options.Path, format.Options{Commands: options.Commands, Start: options.Start})
	if err != nil {
		return nil, err
	}
	return &Conversion{Format: format, options: options, recording: opened}, nil
}

// Recording returns what is being converted.
func (c *Conversion) Recording() recording.Recording { return c.recording }

// Plan makes every choice, and fills in Header and Steps.
func (c *Conversion) Plan(ctx context.Context) error {
	var err error
	if like := c.options.Like; like != nil {
		c.options.Size = cmp.Or(c.options.Size, like.Size)
	}
	stored, isStored := c.recording.(*storedlog.Recording)
	if isStored && !c.options.pairsAgain() {
		err = c.planStored(ctx, stored.Log)
	} else {
		err = c.planRecording(ctx)
	}
	if isStored && c.stored == nil {
		c.Header.Simulated = stored.Log.Simulated
		c.Header.Lag += stored.Log.Lag
		c.Header.Reading = nil // it would speak of the stored log, not of the recording
	}
	if err != nil || c.options.Pairing == Unpaired {
		return err
	}
	return c.checkAlphabet()
}

// Notes tells what has been found so far, such as a recording that was cut off.
func (c *Conversion) Notes() []string { return slices.Concat(c.recording.Notes(), c.notes) }

// Files lists the files, perhaps outside the recording's path, that have been read or looked for.
func (c *Conversion) Files() []string { return c.recording.Files() }

// Frames hands visit the frame of each step, in order. Visit may keep the image, but not change it.
func (c *Conversion) Frames(ctx context.Context, visit func(step int, im frame.Image) error) error {
	return c.images.Each(ctx, c.messages, visit)
}

// Write stores the log at path, or leaves nothing there.
func (c *Conversion) Write(ctx context.Context, path string) error {
	if c.stored != nil {
		return c.writeStored(ctx, path)
	}
	return c.write(path, func(add func(int, frame.Image) error) error { return c.Frames(ctx, add) })
}

func (c *Conversion) write(path string, frames func(add func(step int, im frame.Image) error) error) error {
	writer, err := robotlog.Create(path, c.Header)
	if err != nil {
		return err
	}
	defer writer.Discard()
	if err := frames(func(k int, im frame.Image) error { return writer.Append(c.Steps[k], im) }); err != nil {
		return err
	}
	return writer.Close()
}

// Close releases the recording and any temporary files.
func (c *Conversion) Close() error {
	err := c.recording.Close()
	if c.images != nil {
		err = errors.Join(err, c.images.Close())
	}
	return err
}
