// Package history transposes a command's pairs of frames, so that each pixel's
// values over all pairs and channels lie side by side. The dissimilarity of two
// pixels (eq. 6) is then the L1 distance between two strings of bytes.
//
// A command's histories live in memory if they fit. Larger ones are mapped from
// temporary Arrow IPC files, so that a log may be far larger than the memory.
package history

import (
	"errors"
	"slices"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/pages"
)

// residentBytes is the most that one command's histories may keep in memory.
// Larger ones give up their pages after each use.
const residentBytes = 512 << 20

// Pairs holds the histories of one command's pairs of frames. A learner looks
// for the pixel of the sources that each pixel of the targets came from.
type Pairs struct {
	frame.Size
	Channels int
	WrapX    bool
	// Camera says that the values are intensities, which exposure scales.
	Camera bool
	Count  int
	Blocks []Block

	bulky   bool
	onClose []func() error
}

// A Block holds some of the pairs. Channel c of pixel i in the block's pair k
// is at i*Stride + c*Lanes + k, and all other bytes are zero.
type Block struct {
	Count, Lanes, Stride int
	Sources, Targets     []byte
}

// Values is the number of values in one pixel's whole history.
func (p *Pairs) Values() int { return p.Count * p.Channels }

// MeanDifference turns a distance between histories into a mean absolute difference from 0 to 1.
func (p *Pairs) MeanDifference(distance uint64) float64 {
	return float64(distance) / float64(255*p.Values())
}

// Swapped returns a view with the two frames of each pair exchanged, from which φ⁻¹ is learned.
func (p *Pairs) Swapped() *Pairs {
	return p.view(func(b *Block) { b.Sources, b.Targets = b.Targets, b.Sources })
}

// TargetsOnly returns a view that pairs each target frame with itself.
func (p *Pairs) TargetsOnly() *Pairs { return p.view(func(b *Block) { b.Sources = b.Targets }) }

// Holding returns a view whose only block is one that the caller has made in memory.
func (p *Pairs) Holding(block Block) *Pairs {
	return &Pairs{Size: p.Size, Channels: p.Channels, WrapX: p.WrapX, Camera: p.Camera, Count: block.Count, Blocks: []Block{block}}
}

func (p *Pairs) view(change func(*Block)) *Pairs {
	view := *p
	view.Blocks, view.onClose = slices.Clone(p.Blocks), nil
	for i := range view.Blocks {
		change(&view.Blocks[i])
	}
	return &view
}

// Batch is how many pixels to work on in one pass over the blocks: few, to stay
// in the CPU's caches, unless each pass has to fetch its pages again.
func (p *Pairs) Batch() int {
	if p.bulky {
		return 4096
	}
	return 64
}

// Visit calls use with each block in turn, and its number. It is safe for concurrent use.
func (p *Pairs) Visit(use func(number int, block *Block)) {
	for i := range p.Blocks {
		use(i, &p.Blocks[i])
		if p.bulky {
			pages.Release(p.Blocks[i].Sources)
			pages.Release(p.Blocks[i].Targets)
		}
	}
}

// Column returns the column that x stands for, and whether there is one.
func (p *Pairs) Column(x int) (int, bool) {
	if uint(x) < uint(p.Width) {
		return x, true
	}
	return (x%p.Width + p.Width) % p.Width, p.WrapX
}

// Pixel returns the index of the pixel that (x, y) stands for, and whether it is in view.
func (p *Pairs) Pixel(x, y int) (uint32, bool) {
	x, ok := p.Column(x)
	return uint32(y*p.Width + x), ok && uint(y) < uint(p.Height)
}

// Shortest returns the horizontal step that equals dx, going the short way round if the frame wraps.
func (p *Pairs) Shortest(dx int) int {
	switch {
	case p.WrapX && 2*dx > p.Width:
		return dx - p.Width
	case p.WrapX && 2*dx <= -p.Width:
		return dx + p.Width
	}
	return dx
}

// Close gives up the histories. Neither p nor its views may be used afterwards.
func (p *Pairs) Close() (err error) {
	for _, undo := range slices.Backward(p.onClose) {
		err = errors.Join(err, undo())
	}
	p.Blocks, p.onClose = nil, nil
	return err
}
