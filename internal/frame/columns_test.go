package frame

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// Grey images are resized without vectors across, so they check those.
func TestEachColourIsResizedAsGreyIs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	plane := func(im Image, channel int) Image {
		grey := New(im.Size, 1)
		for i := range grey.Pix {
			grey.Pix[i] = im.Pix[3*i+channel]
		}
		return grey
	}
	for range 300 {
		im, size := New(Size{1 + random.IntN(40), 3}, 3), Size{1 + random.IntN(40), 2}
		for i := range im.Pix {
			im.Pix[i] = uint8(min(255, random.IntN(400)))
		}
		for channel := range 3 {
			if !bytes.Equal(plane(im.Resize(size), channel).Pix, plane(im, channel).Resize(size).Pix) {
				t.Fatalf("from %v to %v, channel %d differs", im.Size, size, channel)
			}
		}
	}
}
