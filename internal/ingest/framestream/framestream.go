// Package framestream turns a recording's image stream into frames of one size and
// 8 bits, decoding on all cores in constant memory.
package framestream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
)

// mostPixels is the largest frame that is kept as it is unless a size is given.
// Exhaustive search grows with the square of it.
const mostPixels = 320 * 240

// Stream is an image stream with the shape that its frames are given.
type Stream struct {
	// Header has the frames' size, channels and sensor, and nothing about commands.
	robotlog.Header
	// Recorded is the size of the stream's own frames.
	Recorded frame.Size
	// Scaled says that readings of more than 8 bits are scaled by the sensor's range.
	Scaled bool

	recording recording.Recording
	stream    recording.Stream
	first     string     // where the frame that set the size is
	usual     frame.Size // what the frames are given unless the user chooses
	spool     *spool
}

// Open looks at a stream's first frame. The size may be zero, to have one chosen.
func Open(ctx context.Context, r recording.Recording, stream recording.Stream, size frame.Size) (*Stream, error) {
	f := &Stream{recording: r, stream: stream}
	picture, where, err := First(ctx, r, stream.Name)
	if err != nil {
		return nil, err
	}
	images := stream.Images
	f.first, f.Recorded, f.Scaled = where, picture.Size, picture.Readings != nil
	f.usual = WorkingSize(f.Recorded)
	if images.Draw != nil {
		f.usual = images.DrawSize
	}
	f.Header = robotlog.Header{
		Size: cmp.Or(size, f.usual), Channels: picture.Channels, Sensor: images.Sensor,
		WrapX: images.WrapX, Masked: images.Masked || images.Sensor.Kind == robotlog.Depth,
	}
	return f, nil
}

// First decodes a stream's first frame, and says where it is.
func First(ctx context.Context, r recording.Recording, stream string) (picture recording.Picture, where string, err error) {
	err = r.Frames(ctx, stream, []int{0}, func(found recording.Frame) (err error) {
		where = found.Where
		picture, err = decode(source{Frame: found}, recording.Full)
		return err
	})
	if err == nil && where == "" && picture.IsZero() {
		err = fmt.Errorf("the stream %q has no frames", stream)
	}
	return picture, where, err
}

// WorkingSize shrinks a large frame by the least whole factor that makes it quick to learn from.
func WorkingSize(recorded frame.Size) frame.Size {
	for factor := 1; ; factor++ {
		size := frame.Size{Width: max(1, (recorded.Width+factor/2)/factor), Height: max(1, (recorded.Height+factor/2)/factor)}
		if size.Pixels() <= mostPixels {
			return size
		}
	}
}

// ChooseRange sets the sensor's range from a sample of the given messages. All
// but the most extreme of their readings fit in it.
func (f *Stream) ChooseRange(ctx context.Context, messages []int) error {
	const frames, perFrame = 48, 4000 // enough for the extreme thousandth to hold over a hundred readings
	var wanted []int
	for i := 0; i < len(messages); i += len(messages)/frames + 1 {
		wanted = append(wanted, messages[i])
	}
	var valid []float32
	decodeFully := func(found source) (recording.Picture, error) { return decode(found, recording.Full) }
	err := inOrder(ctx, f.found(wanted), decodeFully, func(_ int, p recording.Picture) error {
		for i := 0; i < len(p.Readings); i += ((len(p.Readings) / perFrame) | 1) * p.Channels {
			valid = append(valid, lists.Where(p.Readings[i:][:p.Channels], isReading)...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(valid) == 0 {
		return fmt.Errorf("%s: the training frames of %q have no valid reading", f.first, f.stream.Name)
	}
	slices.Sort(valid)
	tail := len(valid) / 1000
	if f.Sensor.Kind == robotlog.Scan {
		tail = len(valid) / 100 // each row of the image costs time, and the longest beams are few
	}
	// Millimetres make the range short to print and exact to type.
	f.Sensor.Far = math.Ceil(float64(valid[len(valid)-1-tail]*1000)) / 1000
	if f.Sensor.Kind != robotlog.Camera || valid[tail] < 0 {
		f.Sensor.Near = math.Floor(float64(valid[tail]*1000)) / 1000
	}
	if f.Sensor.Far <= f.Sensor.Near {
		f.Sensor.Far = f.Sensor.Near + 1
	}
	return nil
}

func isReading(v float32) bool { return v > -math.MaxFloat32 && v < math.MaxFloat32 }

// decode turns a decoder's panic on a damaged image into an error, and names the place in both.
func decode(found source, detail recording.Detail) (picture recording.Picture, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the image cannot be read: %v", r)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", found.Where, err)
		}
	}()
	return found.DecodeIn(detail)
}

// surveyDetail does not depend on the size that the user chose. Invalid readings must not be averaged with others.
func (f *Stream) surveyDetail() recording.Detail {
	if !f.Masked && f.shrinksBy(2, f.usual) {
		return recording.Half
	}
	return recording.Full
}

// detail is that of the log's frames. Halving by means of four aliases more than Resize
// does, so they are halved only if Resize then halves them again.
func (f *Stream) detail() recording.Detail {
	if f.shrinksBy(4, f.Size) {
		return f.surveyDetail()
	}
	return recording.Full
}

func (f *Stream) shrinksBy(factor int, size frame.Size) bool {
	return factor*size.Width <= f.Recorded.Width && factor*size.Height <= f.Recorded.Height
}

// shape decodes a frame and gives it the stream's size and channels.
func (f *Stream) shape(found source) (frame.Image, error) {
	picture, err := decode(found, f.detail())
	if err != nil || found.shaped {
		return picture.Image, err
	}
	return f.resize(found, picture, f.Size)
}

func (f *Stream) resize(found source, picture recording.Picture, size frame.Size) (frame.Image, error) {
	switch {
	case f.stream.Images.Draw != nil:
		return f.stream.Images.Draw(picture, f.Sensor, size), nil
	case picture.Recorded() != f.Recorded:
		return frame.Image{}, fmt.Errorf("%s: the frame is %v, but the first (%s) is %v: all must have one size", found.Where, picture.Recorded(), f.first, f.Recorded)
	case f.Scaled != (picture.Readings != nil):
		return frame.Image{}, fmt.Errorf("%s: the frame has another bit depth than the first (%s)", found.Where, f.first)
	case f.Scaled:
		picture.Image = f.scale(picture)
	}
	if f.Masked {
		return resizeMasked(picture.WithChannels(f.Channels), size), nil
	}
	return picture.WithChannels(f.Channels).Resize(size), nil
}

// scale maps the sensor's range onto 0 to 255, or 1 to 255 where 0 means no reading.
func (f *Stream) scale(p recording.Picture) frame.Image {
	im, lowest := frame.New(p.Size, p.Channels), float32(0)
	if f.Masked {
		lowest = 1
	}
	near, gain := float32(f.Sensor.Near), (255-lowest)/float32(f.Sensor.Far-f.Sensor.Near)
	for i, v := range p.Readings {
		if isReading(v) {
			im.Pix[i] = uint8(min(255, max(lowest, lowest+(v-near)*gain+0.5)))
		}
	}
	return im
}

// resizeMasked averages valid readings only, and leaves 0 where they are the minority.
func resizeMasked(im frame.Image, size frame.Size) frame.Image {
	if size == im.Size {
		return im
	}
	mask := frame.New(im.Size, im.Channels)
	for i, v := range im.Pix {
		if v != 0 {
			mask.Pix[i] = 255
		}
	}
	out := im.Resize(size)
	for i, weight := range mask.Resize(size).Pix {
		if w := int(weight); w < 128 {
			out.Pix[i] = 0
		} else {
			out.Pix[i] = uint8(min(255, max(1, (255*int(out.Pix[i])+w/2)/w)))
		}
	}
	return out
}

// found yields the wanted messages: from the spool where it has them, and else from the recording.
func (f *Stream) found(wanted []int) producer {
	spooled := f.spool.sources(wanted)
	isSpooled := func(message int) bool { return spooled[message].shaped }
	return func(ctx context.Context, yield func(source) error) error {
		next := 0
		yieldSpooled := func() error {
			for ; next < len(wanted) && isSpooled(wanted[next]); next++ {
				if err := yield(spooled[wanted[next]]); err != nil {
					return err
				}
			}
			return nil
		}
		err := yieldSpooled()
		if rest := slices.DeleteFunc(slices.Clone(wanted), isSpooled); err == nil && len(rest) > 0 {
			err = f.recording.Frames(ctx, f.stream.Name, rest, func(found recording.Frame) error {
				next++
				if next > len(wanted) {
					return errors.New("the recording yields more frames than were asked for")
				}
				if err := yield(source{Frame: found}); err != nil {
					return err
				}
				return yieldSpooled()
			})
		}
		if err == nil && next < len(wanted) {
			err = fmt.Errorf("the stream %q ends before its frame %d", f.stream.Name, wanted[next])
		}
		return err
	}
}
