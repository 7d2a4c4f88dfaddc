package history

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/pages"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/simd"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// blockBytes bounds one side of a block, unless frames are so large that a
	// single group of pairs exceeds it. It fits 64 pairs at 1280×960.
	blockBytes = 230 << 20
	// frameBytes bounds the frames that are transposed together.
	frameBytes = 64 << 20
)

// A Builder makes histories from one log. It is not safe for concurrent use.
type Builder struct {
	Header robotlog.Header
	// Frame reads a frame's pixels, and is safe for concurrent use.
	Frame func(i int, pix []uint8) error
	// TempDir makes a folder for histories that do not fit in memory.
	TempDir func() (string, error)

	// These are reused from command to command, since fresh memory costs page faults.
	frames, spare []byte
}

// Memory returns the most bytes that building and reading the histories of so
// many frames keeps resident.
func Memory(size frame.Size, channels, frames int) int64 {
	if size.Pixels()*channels == 0 {
		return 0
	}
	header := robotlog.Header{Size: size, Channels: channels}
	side := int64(layout(header, min(frames, blockPairs(header))).Stride) * int64(header.Size.Pixels())
	all := 2 * int64(frames+simd.Align) * int64(header.FrameBytes())
	return min(all, frameBytes) + min(all, max(residentBytes, 2*side))
}

// blockPairs is the number of pairs in a full block.
func blockPairs(header robotlog.Header) int {
	stride := min(simd.MaxLength, blockBytes/header.Size.Pixels()) &^ (simd.Align - 1)
	return max(stride, simd.Align) / header.Channels &^ (simd.TransposeRows - 1)
}

func layout(header robotlog.Header, pairs int) Block {
	lanes := roundUp(pairs, simd.TransposeRows)
	return Block{Count: pairs, Lanes: lanes, Stride: roundUp(lanes*header.Channels, simd.Align)}
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// Open returns the histories of the pairs (k, k+1) for each k in starts, with
// the earlier frames as sources. Invalid readings take their neighbours' values.
func (b *Builder) Open(ctx context.Context, starts []int) (*Pairs, error) {
	return b.open(ctx, starts, residentBytes)
}

// open keeps histories of more than inMemory bytes on disk.
func (b *Builder) open(ctx context.Context, starts []int, inMemory int) (*Pairs, error) {
	h := b.Header
	if h.Size.Pixels()*simd.Align > math.MaxInt32 {
		return nil, fmt.Errorf("frames of %v are too large to learn from: give the log a smaller size", h.Size)
	}
	p := &Pairs{Size: h.Size, Channels: h.Channels, WrapX: h.WrapX, Camera: h.Sensor.Kind == robotlog.Camera, Count: len(starts)}
	chunks := slices.Collect(slices.Chunk(starts, blockPairs(h)))
	total := 0
	for _, chunk := range chunks {
		p.Blocks = append(p.Blocks, layout(h, len(chunk)))
		total += 2 * p.Blocks[len(p.Blocks)-1].Stride * h.Size.Pixels()
	}
	p.bulky = total > inMemory
	var err error
	if p.bulky {
		err = b.fillOnDisk(ctx, p, chunks)
	} else {
		err = b.fillInMemory(ctx, p, chunks, total)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// sides returns a block's sources and targets, each at the offset of its frames from the pairs' starts.
func (b *Block) sides() [2]*[]byte { return [2]*[]byte{&b.Sources, &b.Targets} }

func (b *Builder) fillInMemory(ctx context.Context, p *Pairs, chunks [][]int, total int) error {
	memory := resized(b.spare, total)
	b.spare = nil
	p.onClose = append(p.onClose, func() error {
		b.spare = memory
		return nil
	})
	rest := memory
	for i := range p.Blocks {
		block := &p.Blocks[i]
		length := block.Stride * p.Pixels()
		for shift, side := range block.sides() {
			*side, rest = rest[:length:length], rest[length:]
			if err := b.transpose(ctx, *side, block, chunks[i], shift); err != nil {
				return err
			}
		}
	}
	return nil
}

// fillOnDisk maps each side of each block from a file, which lasts until p is closed.
func (b *Builder) fillOnDisk(ctx context.Context, p *Pairs, chunks [][]int) error {
	dir, err := b.TempDir()
	if err != nil {
		return err
	}
	p.onClose = append(p.onClose, func() error { return os.RemoveAll(dir) })
	defer func() {
		// Reading will need the memory that building took.
		b.frames, b.spare = nil, nil
		debug.FreeOSMemory()
	}()
	for i := range p.Blocks {
		block := &p.Blocks[i]
		b.spare = resized(b.spare, block.Stride*p.Pixels())
		for shift, side := range block.sides() {
			path := filepath.Join(dir, fmt.Sprintf("history-%d-%d.arrows", i, shift))
			if err := b.transpose(ctx, b.spare, block, chunks[i], shift); err != nil {
				return err
			}
			if err := writeFile(path, b.spare, block.Stride); err != nil {
				return err
			}
			mapping, histories, err := mapFile(path, len(b.spare))
			if err != nil {
				return err
			}
			*side, p.onClose = histories, append(p.onClose, mapping.Unmap)
		}
	}
	return nil
}

// transpose fills histories from the frames starts[k]+shift.
func (b *Builder) transpose(ctx context.Context, histories []byte, block *Block, starts []int, shift int) error {
	const rows = simd.TransposeRows
	size, channels, pitch := b.Header.Size, b.Header.Channels, b.Header.FrameBytes()
	rowBytes, rowHistories := size.Width*channels, size.Width*block.Stride
	offsets := make([]int32, rowBytes)
	for i := range offsets {
		offsets[i] = int32(i/channels*block.Stride + i%channels*block.Lanes)
	}
	// All lanes at once, if they fit, means that each row of histories is fetched once.
	group := min(block.Lanes, max(rows, frameBytes/pitch&^(rows-1)))
	b.frames = resized(b.frames, group*pitch)
	for first := 0; first < block.Lanes; first += group {
		lanes := min(group, block.Lanes-first)
		err := parallel.For(ctx, lanes, func(lane int) error {
			pix := b.frames[lane*pitch:][:pitch]
			if first+lane >= len(starts) {
				clear(pix)
				return nil
			}
			err := b.Frame(starts[first+lane]+shift, pix)
			if b.Header.Masked {
				frame.Image{Size: size, Channels: channels, Pix: pix}.FillBlack()
			}
			return err
		})
		if err != nil {
			return err
		}
		parallel.Each(size.Height, func(y int) {
			row := histories[y*rowHistories:][:rowHistories]
			if first == 0 && block.Stride > channels*block.Lanes {
				clear(row)
			}
			for lane := 0; lane < lanes; lane += rows {
				simd.Transpose(row[first+lane:], offsets, b.frames[lane*pitch+y*rowBytes:], pitch)
			}
		})
	}
	return nil
}

func resized(buffer []byte, length int) []byte {
	if cap(buffer) < length {
		// Commands have similar numbers of pairs, and untouched spare room costs nothing.
		return pages.Large(length + length/4)[:length]
	}
	return buffer[:length]
}

// With calls use with the histories that Open returns, and then closes them.
func (b *Builder) With(ctx context.Context, starts []int, use func(*Pairs) error) (err error) {
	p, err := b.Open(ctx, starts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	return use(p)
}
