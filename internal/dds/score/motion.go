package score

import (
	"math"

	"example.com/diffeolab/internal/dds/flow"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// motion follows a window by optical flow: the flow that took place, and the one before the start, repeated.
type motion struct {
	frames  *frameCache
	tracker *flow.Tracker
	tracked int // the frame that the tracker saw last, or -1
	picture *predict.Picture
	// flows holds the last few steps' maps. Step k has slot k modulo their number.
	flows []stepFlow

	still, previous    []texel.Texel
	measured, repeated chain
}

type stepFlow struct {
	step   int
	texels []texel.Texel
}

// A chain is the composition of a window's maps so far.
type chain struct{ texels, spare []texel.Texel }

func (c *chain) extend(phi model.Packed, isFirst bool) {
	c.spare = lists.Resized(c.spare, len(phi.Texels))
	if isFirst {
		copy(c.spare, phi.Texels)
	} else {
		phi.Compose(c.spare, c.texels)
	}
	c.texels, c.spare = c.spare, c.texels
}

func newMotion(frames *frameCache, longest int) *motion {
	const texelBytes = 16
	size := frames.size
	identity := model.Identity(size, false)
	return &motion{
		frames: frames, tracker: flow.NewTracker(size), tracked: -1, picture: predict.NewPicture(size),
		flows: make([]stepFlow, max(1, min(longest+1, cacheBytes/(texelBytes*size.Pixels())))),
		still: identity.Pack(nil).Texels,
	}
}

func (m *motion) packed(texels []texel.Texel) model.Packed {
	return model.Packed{Size: m.frames.size, WrapX: m.frames.log.WrapX, Texels: texels}
}

// flowAt returns the map from frame k + 1 back to frame k, which is valid until the next call.
// Its certainty is 1 where the source is in view, and 0 elsewhere.
func (m *motion) flowAt(k int) ([]texel.Texel, error) {
	slot := &m.flows[k%len(m.flows)]
	if slot.texels != nil && slot.step == k {
		return slot.texels, nil
	}
	for _, next := range []int{k, k + 1} {
		if next == m.tracked {
			continue
		}
		if err := m.frames.readPicture(m.picture, next); err != nil {
			return nil, err
		}
		m.tracker.See(m.picture)
		m.tracked = next
	}
	slot.step, slot.texels = k, append(slot.texels[:0], m.tracker.Map().Texels...)
	view := model.Map{Size: m.frames.size}
	for i := range slot.texels {
		if t := &slot.texels[i]; !view.InView(float64(t[0]), float64(t[1])) {
			t[texel.Certainty] = 0
		}
	}
	return slot.texels, nil
}

// measure adds step k to the flow that took place since start.
func (m *motion) measure(start, k int) error {
	texels, err := m.flowAt(k)
	if err == nil {
		m.measured.extend(m.packed(texels), k == start)
	}
	return err
}

// repeatPrevious predicts step k by the flow that led up to start. Where none did, nothing moves.
func (m *motion) repeatPrevious(start, k int) (err error) {
	if k == start {
		previous := m.still
		if start > 0 && robotlog.IsPair(m.frames.log.Steps, start-1) {
			previous, err = m.flowAt(start - 1)
		}
		m.previous = append(m.previous[:0], previous...)
	}
	if err == nil {
		m.repeated.extend(m.packed(m.previous), k == start)
	}
	return err
}

// move returns what the repeated flow makes of the first frame. It is valid until the next step.
func (m *motion) move(first *predict.Picture) []texel.Texel {
	m.packed(m.repeated.texels).Warp(m.picture.Pixels, first.Pixels)
	return m.picture.Pixels
}

// errorOf is the mean distance in pixels of a map from the measured one, over the pixels that stayed in view.
func (m *motion) errorOf(phi []texel.Texel) float64 {
	var sum, count float64
	for i := range phi {
		if measured := &m.measured.texels[i]; measured[texel.Certainty] >= texel.Sure {
			dx, dy := phi[i][0]-measured[0], phi[i][1]-measured[1]
			sum += math.Sqrt(float64(float32(dx*dx) + float32(dy*dy)))
			count++
		}
	}
	return sum / count
}
