package tolog

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/ros/bagtest"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

func TestSnapshotOfAScanIsTheLogsFrame(t *testing.T) {
	var messages []bagtest.Message
	for k := range 40 {
		at := time.Second + time.Duration(k)*100*time.Millisecond
		messages = append(messages, bagtest.Scan("/scan", at, -1, 0.5, []float32{1, 2, float32(1 + k%7), 4, 5}),
			bagtest.Image("/camera", at, frame.New(frame.Size{Width: 4, Height: 4}, 1)))
	}
	path := bagtest.Save(t, "a.bag", bagtest.ROS1(messages, bagtest.Options{PerChunk: 10}))
	c, err := Prepare(t.Context(), Options{Path: path, Scratch: t.TempDir(), Settings: Settings{Camera: "/scan", Pairing: Unpaired}})
	if err != nil {
		t.Fatal(err)
	}
	var frames []frame.Image
	if err := c.Frames(t.Context(), func(_ int, im frame.Image) error { frames = append(frames, im); return nil }); err != nil || c.Close() != nil {
		t.Fatal(err)
	}
	got, err := Snapshot(t.Context(), path, "", 3, c.Header.Size, c.Header.Sensor)
	if err != nil || !bytes.Equal(got.Pix, frames[3].Pix) || bytes.Equal(got.Pix, frames[2].Pix) {
		t.Errorf("the snapshot is not frame 3: %v", err)
	}
	if _, err := Snapshot(t.Context(), path, "/camera", 3, c.Header.Size, c.Header.Sensor); err == nil || !strings.Contains(err.Error(), "another kind of sensor") {
		t.Errorf("got %v", err)
	}
}

func TestStateAtIsTheNearestReading(t *testing.T) {
	var messages []bagtest.Message
	for k := range 10 {
		at := time.Second + time.Duration(k)*100*time.Millisecond
		messages = append(messages, bagtest.Image("/camera", at, frame.New(frame.Size{Width: 4, Height: 4}, 1)),
			bagtest.Twist("/speed", at+10*time.Millisecond, float64(k), float64(-k)))
	}
	path := bagtest.Save(t, "a.bag", bagtest.ROS1(messages, bagtest.Options{PerChunk: 10}))
	got, err := StateAt(t.Context(), path, "", 7, robotlog.Sensor{}, []string{"/speed.angular.z", "/speed.linear.x"})
	if err != nil || !slices.Equal(got, []float64{-7, 7}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := StateAt(t.Context(), path, "", 7, robotlog.Sensor{}, []string{"wrist"}); err == nil || !strings.Contains(err.Error(), "wrist") {
		t.Errorf("got %v", err)
	}
}
