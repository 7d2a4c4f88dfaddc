package framestream

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

func TestFramesComeInOrderAndFewAreInFlight(t *testing.T) {
	var produced atomic.Int64
	produce := func(_ context.Context, yield func(source) error) error {
		for i := 0; ; i++ {
			produced.Add(1)
			if err := yield(source{Frame: recording.Frame{Where: strconv.Itoa(i)}}); err != nil {
				return err
			}
		}
	}
	work := func(found source) (int, error) {
		i, _ := strconv.Atoi(found.Where)
		if i >= 5000 {
			return 0, fmt.Errorf("frame %d", i)
		}
		return i, nil
	}
	err := inOrder(t.Context(), produce, work, func(i, result int) error {
		if ahead := int(produced.Load()) - i; result != i || ahead > 4*runtime.GOMAXPROCS(0)+10 {
			return fmt.Errorf("frame %d came in place %d, with %d in flight", result, i, ahead)
		}
		return nil
	})
	if err == nil || err.Error() != "frame 5000" {
		t.Errorf("got %v, want the first failure", err)
	}
}

func TestWorkingSize(t *testing.T) {
	for recorded, want := range map[frame.Size]string{
		{Width: 160, Height: 120}: "160x120", {Width: 320, Height: 240}: "320x240", {Width: 256, Height: 256}: "256x256",
		{Width: 640, Height: 480}: "320x240", {Width: 1280, Height: 720}: "320x180", {Width: 1920, Height: 1080}: "320x180",
	} {
		if got := WorkingSize(recorded).String(); got != want {
			t.Errorf("%v gives %s, want %s", recorded, got, want)
		}
	}
}

func TestASingleImageIsScaledByTheSensorsRange(t *testing.T) {
	file, size := []byte("P2 3 1 65535 0 1000 3000"), frame.Size{Width: 3, Height: 1}
	for sensor, want := range map[robotlog.Sensor]string{
		{Kind: robotlog.Depth, Near: 1, Far: 3}: "[0 1 255]",
		{Far: 4000}:                             "[0 64 191]",
		{}:                                      "[]",
	} {
		if got, err := Single(file, size, sensor); fmt.Sprintf("%d", got.Pix) != want || (err != nil) != (want == "[]") {
			t.Errorf("%v gives %v (%v), want %s", sensor, got.Pix, err, want)
		}
	}
}
