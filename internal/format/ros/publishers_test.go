package ros

import (
	"testing"
	"time"

	"example.com/diffeolab/internal/format/ros/bagtest"
	"example.com/diffeolab/internal/frame"
)

func TestAJointKeepsItsValueUntilItsPublisherFallsSilent(t *testing.T) {
	var messages []bagtest.Message
	for i, name := range []string{"pan", "finger", "pan", "finger", "finger", "finger", "finger", "finger", "finger", "finger"} {
		messages = append(messages, bagtest.Joints("/joints", time.Second+time.Duration(i)*100*time.Millisecond, []string{name}, float64(i)))
	}
	inEachContainer(t, messages, func(t *testing.T, r *Recording) {
		expect(t, "pan", read(t, r, "/joints", "/joints.position.pan").Columns[0].Numbers, "[0 0 2 2 2 2 2 2 2 NaN]")
	})
}

func TestImagesWithoutDataAreNotFrames(t *testing.T) {
	image := func(topic string, second time.Duration, data ...byte) bagtest.Message {
		return bagtest.RawImage(topic, second*time.Second, frame.Size{Width: 1, Height: 1}, "mono8", data)
	}
	messages := []bagtest.Message{image("/a", 1), image("/b", 1), image("/b", 2, 7), image("/b", 3), image("/b", 4, 9)}
	inEachContainer(t, messages, func(t *testing.T, r *Recording) {
		streams := r.Streams()
		all, err := pictures(t, r, streams[1])
		if err != nil || streams[0].Images != nil || len(all) != 2 || all[1].Pix[0] != 9 {
			t.Errorf("streams %v, pictures %v, %v", streams, all, err)
		}
		expect(t, "notes", r.Notes(), "[2 messages of /b hold no image, and were left out.]")
	})
}
