// Package bagtest writes bags for tests and benchmarks. It shares no code with the readers.
package bagtest

import (
	"encoding/binary"
	"math"
	"time"

	"example.com/diffeolab/internal/frame"
)

var le = binary.LittleEndian

// Topic declares a topic. Its Definition is that of ROS 1; the header is adapted for ROS 2.
type Topic struct{ Name, Type, Definition string }

// Message is a message that can be serialised for either version of ROS.
type Message struct {
	Topic Topic
	Time  time.Duration
	Write func(*Encoder)
}

// Encoder serialises fields one after another.
type Encoder struct {
	CDR   bool
	Bytes []byte
}

func (m Message) serialise(cdr bool) []byte {
	e := Encoder{CDR: cdr}
	m.Write(&e)
	if cdr {
		return append([]byte{0, 1, 0, 0}, e.Bytes...)
	}
	return e.Bytes
}

func (e *Encoder) align(size int) {
	for e.CDR && len(e.Bytes)%size != 0 {
		e.Bytes = append(e.Bytes, 0)
	}
}

// Uint32 writes numbers.
func (e *Encoder) Uint32(values ...int) {
	for _, v := range values {
		e.align(4)
		e.Bytes = le.AppendUint32(e.Bytes, uint32(v))
	}
}

// Float32 writes numbers.
func (e *Encoder) Float32(values ...float32) {
	for _, v := range values {
		e.Uint32(int(math.Float32bits(v)))
	}
}

// Float64 writes numbers.
func (e *Encoder) Float64(values ...float64) {
	for _, v := range values {
		e.align(8)
		e.Bytes = le.AppendUint64(e.Bytes, math.Float64bits(v))
	}
}

// Text writes a string.
func (e *Encoder) Text(text string) {
	if e.CDR {
		text += "\x00"
	}
	e.Uint32(len(text))
	e.Bytes = append(e.Bytes, text...)
}

// Header writes a std_msgs/Header.
func (e *Encoder) Header(stamp time.Duration) {
	if !e.CDR {
		e.Uint32(0)
	}
	e.Uint32(int(stamp/time.Second), int(stamp%time.Second))
	e.Text("base")
}

const separator = "\n================================================================================\nMSG: "

const (
	ros1Header = separator + "std_msgs/Header\nuint32 seq\ntime stamp\nstring frame_id\n"
	ros2Header = separator + "std_msgs/Header\nbuiltin_interfaces/Time stamp\nstring frame_id" +
		separator + "builtin_interfaces/Time\nint32 sec\nuint32 nanosec\n"
)

// Image returns a sensor_msgs/Image, stamped with its time.
func Image(topic string, at time.Duration, im frame.Image) Message {
	return RawImage(topic, at, im.Size, map[int]string{1: "mono8", 3: "rgb8"}[im.Channels], im.Pix)
}

// RawImage returns a sensor_msgs/Image of any encoding.
func RawImage(topic string, at time.Duration, size frame.Size, encoding string, data []byte) Message {
	const fields = "std_msgs/Header header\nuint32 height\nuint32 width\nstring encoding\nuint8 is_bigendian\nuint32 step\nuint8[] data"
	return Message{Topic{topic, "sensor_msgs/Image", fields}, at, func(e *Encoder) {
		e.Header(at)
		e.Uint32(size.Height, size.Width)
		e.Text(encoding)
		e.Bytes = append(e.Bytes, 0)
		e.Uint32(len(data)/size.Height, len(data))
		e.Bytes = append(e.Bytes, data...)
	}}
}

// Scan returns a sensor_msgs/LaserScan whose ranges are valid from 0.1 to 10 metres.
func Scan(topic string, at time.Duration, first, step float32, ranges []float32) Message {
	const fields = "std_msgs/Header header\nfloat32 angle_min\nfloat32 angle_max\nfloat32 angle_increment\nfloat32 time_increment\n" +
		"float32 scan_time\nfloat32 range_min\nfloat32 range_max\nfloat32[] ranges\nfloat32[] intensities"
	return Message{Topic{topic, "sensor_msgs/LaserScan", fields}, at, func(e *Encoder) {
		e.Header(at)
		e.Float32(first, first+step*float32(len(ranges)-1), step, 0, 0, 0.1, 10)
		e.Uint32(len(ranges))
		e.Float32(ranges...)
		e.Uint32(0)
	}}
}

// Twist returns a geometry_msgs/Twist.
func Twist(topic string, at time.Duration, forward, turn float64) Message {
	const fields = "Vector3 linear\nVector3 angular" + separator + "geometry_msgs/Vector3\nfloat64 x\nfloat64 y\nfloat64 z"
	return Message{Topic{topic, "geometry_msgs/Twist", fields}, at, func(e *Encoder) { e.Float64(forward, 0, 0, 0, 0, turn) }}
}

// Text returns a std_msgs/String.
func Text(topic string, at time.Duration, text string) Message {
	return Message{Topic{topic, "std_msgs/String", "string data"}, at, func(e *Encoder) { e.Text(text) }}
}

// Joints returns a sensor_msgs/JointState with positions only.
func Joints(topic string, at time.Duration, names []string, positions ...float64) Message {
	const fields = "std_msgs/Header header\nstring[] name\nfloat64[] position\nfloat64[] velocity\nfloat64[] effort"
	return Message{Topic{topic, "sensor_msgs/JointState", fields}, at, func(e *Encoder) {
		e.Header(at)
		e.Uint32(len(names))
		for _, name := range names {
			e.Text(name)
		}
		e.Uint32(len(positions))
		e.Float64(positions...)
		e.Uint32(0, 0)
	}}
}
