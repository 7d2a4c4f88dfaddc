package history

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/edsrzf/mmap-go"
	"github.com/zeebo/xxh3"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/simd"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// blockBytes bounds one file, which is built in memory, unless frames are
	// so large that a single group of pairs exceeds it. It fits 64 pairs at 1280×960.
	blockBytes = 230 << 20
	// buildBytes bounds the files being built at one time.
	buildBytes = 384 << 20
	// frameBytes bounds the frames that are transposed together.
	frameBytes = 64 << 20
)

// A Store returns the path of the named file, calling build to write it if need be.
type Store func(ctx context.Context, name string, build func(path string) error) (string, error)

// InFolder returns a Store that builds every file anew in a folder.
func InFolder(folder string) Store {
	return func(_ context.Context, name string, build func(string) error) (string, error) {
		path := filepath.Join(folder, name)
		return path, build(path)
	}
}

// A Builder makes histories from one log. It is not safe for concurrent use.
type Builder struct {
	Header robotlog.Header
	// Frame reads a frame's pixels, and is safe for concurrent use.
	Frame func(i int, pix []uint8) error
	Store Store

	buffers []buffers
}

// buffers are reused from file to file, since fresh memory costs page faults.
type buffers struct{ frames, histories []byte }

// Memory returns the most bytes that building and reading the histories of so
// many frames keeps resident.
func Memory(size frame.Size, channels, frames int) int64 {
	if size.Pixels()*channels == 0 {
		return 0
	}
	header := robotlog.Header{Size: size, Channels: channels}
	file := int64(layout(header, min(frames, blockPairs(header))).Stride) * int64(header.Size.Pixels())
	all := 2 * int64(frames+simd.Align) * int64(header.FrameBytes())
	return min(all, max(buildBytes, file)+2*frameBytes) + min(all, max(residentBytes, 2*file))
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
	p.bulky = total > residentBytes
	p.mappings = make([]mmap.MMap, 2*len(chunks))

	// File 2i holds block i's sources, and file 2i+1 its targets.
	open := func(file int, scratch *buffers) error {
		block, chunk, shift := &p.Blocks[file/2], chunks[file/2], file%2
		name := fmt.Sprintf("history-%x-%d.arrows", xxh3.HashString128(fmt.Sprint(chunk)).Bytes(), shift)
		path, err := b.Store(ctx, name, func(path string) error {
			if err := b.transpose(ctx, scratch, block, chunk, shift); err != nil {
				return err
			}
			return writeFile(path, scratch.histories, block.Stride)
		})
		if err != nil {
			return err
		}
		side := &block.Sources
		if shift == 1 {
			side = &block.Targets
		}
		p.mappings[file], *side, err = mapFile(path, block.Stride*h.Size.Pixels())
		return err
	}
	builders := min(len(p.mappings), max(1, buildBytes/(p.Blocks[0].Stride*h.Size.Pixels())), 2)
	b.buffers = append(b.buffers, make([]buffers, max(0, builders-len(b.buffers)))...)
	err := parallel.For(ctx, builders, func(builder int) error {
		for file := builder; file < len(p.mappings); file += builders {
			if err := open(file, &b.buffers[builder]); err != nil {
				return err
			}
		}
		return nil
	})
	if p.bulky {
		// Reading will need the memory that building took.
		b.buffers = nil
		debug.FreeOSMemory()
	}
	if err != nil {
		p.mappings = slices.DeleteFunc(p.mappings, func(m mmap.MMap) bool { return m == nil })
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// transpose fills scratch.histories from the frames starts[k]+shift.
func (b *Builder) transpose(ctx context.Context, scratch *buffers, block *Block, starts []int, shift int) error {
	const rows = simd.TransposeRows
	size, channels, pitch := b.Header.Size, b.Header.Channels, b.Header.FrameBytes()
	rowBytes := size.Width * channels
	offsets := make([]int32, rowBytes)
	for i := range offsets {
		offsets[i] = int32(i/channels*block.Stride + i%channels*block.Lanes)
	}
	// A cache line of lanes at a time means that each line is written once.
	group := min(block.Lanes, simd.Align, max(rows, frameBytes/pitch&^(rows-1)))
	scratch.frames = resized(scratch.frames, group*pitch)
	scratch.histories = resized(scratch.histories, size.Pixels()*block.Stride)
	if block.Stride > channels*block.Lanes {
		clear(scratch.histories)
	}
	for first := 0; first < block.Lanes; first += group {
		lanes := min(group, block.Lanes-first)
		err := parallel.For(ctx, lanes, func(lane int) error {
			pix := scratch.frames[lane*pitch:][:pitch]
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
			for lane := 0; lane < lanes; lane += rows {
				histories := scratch.histories[y*size.Width*block.Stride+first+lane:]
				simd.Transpose(histories, offsets, scratch.frames[lane*pitch+y*rowBytes:], pitch)
			}
		})
	}
	return nil
}

func resized(buffer []byte, length int) []byte {
	if cap(buffer) < length {
		// Commands have similar numbers of pairs, and untouched spare room costs nothing.
		return make([]byte, length, length+length/4)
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
