package bench

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/ros/bagtest"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/simcamera"
)

// simulatedBag writes a ROS 1 bag of a camera at 30 Hz and a Twist at 90 Hz, in chunks of rosbag's usual size.
func simulatedBag(b *testing.B, size frame.Size, frames int, compression string) string {
	config := simcamera.Default()
	config.Size, config.Pairs, config.Episodes = size, frames-1, 1
	robot, err := simcamera.New(config)
	must(b, err)
	const epoch, period, perFrame = 1_700_000_000 * time.Second, time.Second / 30, 3
	var messages []bagtest.Message
	for k, step := range robot.Steps {
		at := epoch + time.Duration(k)*period
		messages = append(messages, bagtest.Image("/camera/image_raw", at, robot.Frame(k)))
		for i := range time.Duration(perFrame) {
			messages = append(messages, bagtest.Twist("/cmd_vel", at+i*period/perFrame, 0, step.Values[0]))
		}
	}
	perChunk := (1 + perFrame) * (1 + 768<<10/(3*size.Pixels()))
	return bagtest.Save(b, "simulated.bag", bagtest.ROS1(messages, bagtest.Options{Compression: compression, PerChunk: perChunk}))
}

// BenchmarkConvertBag times whole processes that turn a bag into Parquet frames of 160x120 under binned commands.
func BenchmarkConvertBag(b *testing.B) {
	for _, c := range []struct {
		name, compression string
		size              frame.Size
		frames            int
		readers           []string
	}{
		{"160x120", "", frame.Size{Width: 160, Height: 120}, 4000, []string{"rosbag", "struct"}},
		{"640x480", "", frame.Size{Width: 640, Height: 480}, 500, []string{"rosbag", "struct"}},
		{"640x480-lz4", "lz4", frame.Size{Width: 640, Height: 480}, 500, []string{"struct"}}, // rosbag's lz4 is built for one version of Python
	} {
		b.Run(c.name, func(b *testing.B) {
			bag := simulatedBag(b, c.size, c.frames, c.compression)
			for _, reader := range c.readers {
				b.Run(reader, func(b *testing.B) {
					out := filepath.Join(b.TempDir(), "peer.parquet")
					race(b, func() float64 {
						return cold(b, "learn", bag, "--until", "log", "--size", "160x120",
							"--command", "/cmd_vel.angular.z", "--bins=-0.5,0.5", "--lag", "0", "--interval", "1f")
					}, func() float64 {
						defer func() { must(b, os.Remove(out)) }()
						return python(b, "bag.py", reader, bag, "160x120", out).seconds
					})
				})
			}
		})
	}
}
