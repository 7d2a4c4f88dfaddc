// Package recording is the one shape that every log format is read into: named
// streams of timed messages, which hold images, fields or both. The formats
// themselves are listed in package format.
package recording

import (
	"context"
	"errors"
	"time"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

// ErrUnknown means that a path is not a log at all, as a table without images is not.
var ErrUnknown = errors.New("not a log of a known format")

// MaxRecordBytes bounds one record, message or decompressed chunk. Every reader checks it before it allocates.
const MaxRecordBytes = 1 << 30

// Recording is an open log of any format. Its methods are called one at a
// time, any number of times.
//
// Conversion calls Read once, and then Frames a few times: for a first frame,
// for a survey to base its automatic choices on, and for those that it could
// not keep from the survey. Neither may hold more than a few images in memory.
type Recording interface {
	// Streams lists what the recording holds, in a repeatable order.
	Streams() []Stream
	// Read returns the times and fields of every message of each requested
	// stream, in recorded order, without decoding images. A stream may be
	// requested more than once.
	Read(ctx context.Context, requests ...Request) ([]Samples, error)
	// Frames yields the wanted images of a stream in order, and stops at the
	// last of them or at yield's first error. Wanted ascends, and counts
	// messages as Read does.
	Frames(ctx context.Context, stream string, wanted []int, yield func(Frame) error) error
	// Notes tells of anything that the user should know about what has been
	// read so far, such as the bytes lost to a crash.
	Notes() []string
	// Files lists the files, perhaps outside its path, that it has read or looked for so far.
	Files() []string
	Close() error
}

// Stream is a sequence of messages of one type, such as a topic or a table.
type Stream struct {
	Name string
	// Type is the format's own name for the messages, such as "sensor_msgs/Image".
	Type  string
	Count int
	// Images is nil unless each message holds an image or a scan.
	Images *Images
	Fields []Field
	// Clock is shared by streams whose messages correspond one to one, such as
	// a data set's cameras and its table. Their commands are paired with frames
	// by position, as are the fields of an image stream itself. All others are
	// paired by time.
	Clock string
}

// Images describes a stream's frames.
type Images struct {
	// Sensor's Near and Far are chosen from the training frames if Far is 0.
	Sensor robotlog.Sensor
	// WrapX and Masked are as in robotlog.Header. Depth is always masked.
	WrapX, Masked bool
	// Paired says that the recording already holds explicit pairs, as in the
	// Y0, U0, Y1 layout: each frame pairs with the next under this stream's
	// own command fields, except at Samples.Breaks, with no lag or interval.
	Paired bool
	// Usual marks the one of several equally good cameras that is read unless the user chooses.
	Usual bool
	// Draw, if set, makes the image from a picture's Readings in place of
	// scaling and resizing them, at DrawSize unless the user gives a size. It
	// must be safe for concurrent use.
	Draw     func(p Picture, sensor robotlog.Sensor, size frame.Size) frame.Image
	DrawSize frame.Size
}

// Field is a number or a piece of text in each message of a stream.
type Field struct {
	// Path is what users type, and is unique in the recording:
	// "/cmd_vel.angular.z", "/joints.position[2]", "user/angle". A path cut off
	// before a "." or "[" stands for all the fields below it.
	Path string
	// Alias is another name for the field, such as a joint's.
	Alias string
	Text  bool
	Role  Role
	// Meaning matters when the field is used as a command.
	Meaning Meaning
	// Exact says that the format defines the field as what the robot did
	// between this frame and the next, so discrete values are taken as they are.
	Exact bool
}

// Role is what a field is used for when the user does not say.
type Role uint8

const (
	// Other fields, such as a header's sequence number, are used only on request.
	Other Role = iota
	// Command fields of one stream together are the command. If several
	// streams have them, the user is asked to choose.
	Command
	// Fallback fields serve as the command if no stream has Command fields,
	// as odometry does.
	Fallback
	// State fields are stored beside each frame.
	State
	// Value fields hold the numbers behind a named command of their stream.
	Value
	// Candidate fields may be the command of a table that names none. Those
	// that are not, and hold numbers, are State.
	Candidate
)

// Meaning says how a numeric command acts over time.
type Meaning uint8

const (
	// Unknown is taken for Rate or Target, whichever explains the motion better.
	Unknown Meaning = iota
	// Rate holds until the next message, and is averaged over a pair.
	Rate
	// Change is the movement from this message to the next, and is summed over a pair.
	Change
	// Target is a position, and a pair's command is its difference.
	Target
	// Pose fields together are a position and an orientation, and become steps in the body's frame.
	Pose
)

// Request asks for a stream's times, and for some of its fields by Path.
type Request struct {
	Stream string
	Fields []string
}

// Samples answers a Request. Every slice that is not nil has an entry per message.
type Samples struct {
	Count int
	// Times share one origin across the recording. They are nil if the format has none.
	Times []time.Duration
	// Delay is how long after their Times messages were usually recorded: in transport, or by another clock.
	Delay time.Duration
	// Episodes change where a new episode starts. They are nil if there is only one.
	Episodes []int
	// Breaks marks the messages that must not be paired with the next one. It may be nil.
	Breaks []bool
	// Columns has an entry per requested field.
	Columns []Column
}

// Column holds a field's values: Text for a text field, else Numbers. A
// message that lacks the field has "" or NaN.
type Column struct {
	Numbers []float64
	Text    []string
}

// Frame is an image that has been found but not decoded.
type Frame struct {
	// Where names the file and position for error messages. It is prefixed to Decode's errors.
	Where string
	// DecodeIn is called at most once, on any goroutine, possibly after yield
	// has returned: it must own the bytes that it reads.
	DecodeIn func(Detail) (Picture, error)
}

// Decode returns the picture with all its pixels.
func (f Frame) Decode() (Picture, error) { return f.DecodeIn(Full) }

// Detail says how much of a picture is needed.
type Detail uint8

const (
	// Full is every pixel.
	Full Detail = iota
	// Half lets a decoder give half the width and height, if that is quicker.
	Half
)

// Picture is a decoded frame. Nothing writes to its slices.
type Picture struct {
	// Image has 1 or 3 channels.
	frame.Image
	// Readings replaces Pix, in its layout, for values of over 8 bits: metres for
	// depth images and scans (a single row), counts for 16-bit cameras. NaN is
	// an invalid reading.
	Readings []float32
	// Halved says that the recorded frame is twice as wide and high.
	Halved bool
}

// Recorded is the size of the frame in the recording.
func (p Picture) Recorded() frame.Size {
	if p.Halved {
		return frame.Size{Width: 2 * p.Width, Height: 2 * p.Height}
	}
	return p.Size
}
