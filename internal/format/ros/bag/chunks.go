package bag

import (
	"bytes"
	"compress/bzip2"
	"fmt"
	"hash/crc32"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"example.com/diffeolab/internal/numeric/lists"
)

var zstdMagic = []byte{0x28, 0xB5, 0x2F, 0xFD}

// The cache keeps about this much of idle chunks, and no more than cacheChunks of them.
const cacheBytes = 256 << 20

// trustedSize is the most that is allocated on a header's word alone.
const trustedSize = 8 << 20

// cacheChunks leaves room for a chunk being read and one being prepared on each
// core, and for a few streams whose chunks were written out of order.
func cacheChunks() int { return 2*runtime.GOMAXPROCS(0) + 6 }

// chunkCache decompresses chunks in the background and keeps the latest few.
type chunkCache struct {
	mutex  sync.Mutex
	chunks []*cachedChunk // least recently used first
}

type cachedChunk struct {
	file  *recordFile
	index int
	users int
	ready chan struct{} // closed once data or err is set
	data  []byte
	err   error
}

// acquire returns a chunk that may still be loading. It stays until released.
func (c *chunkCache) acquire(file *recordFile, index int) *cachedChunk {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i := slices.IndexFunc(c.chunks, func(k *cachedChunk) bool { return k.file == file && k.index == index }); i >= 0 {
		chunk := c.chunks[i]
		chunk.users++
		c.chunks = append(slices.Delete(c.chunks, i, i+1), chunk)
		return chunk
	}
	buffer := c.evict()
	chunk := &cachedChunk{file: file, index: index, users: 2, ready: make(chan struct{})} // the caller and the loader
	c.chunks = append(c.chunks, chunk)
	go func() {
		chunk.data, chunk.err = loadChunk(file.file, file.spans[index], buffer)
		close(chunk.ready)
		c.release(chunk)
	}()
	return chunk
}

func (c *chunkCache) release(chunk *cachedChunk) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	chunk.users--
}

// evict makes room for one more chunk, and returns a buffer to reuse if that frees one.
func (c *chunkCache) evict() (buffer []byte) {
	count, size := len(c.chunks), int64(0)
	for _, chunk := range c.chunks {
		size += chunk.file.spans[chunk.index].size
	}
	c.chunks = slices.DeleteFunc(c.chunks, func(chunk *cachedChunk) bool {
		if chunk.users > 0 || (count < cacheChunks() && size <= cacheBytes) {
			return false
		}
		count, size, buffer = count-1, size-chunk.file.spans[chunk.index].size, chunk.data
		return true
	})
	return buffer
}

// loadChunk returns a chunk's records; of a cut chunk, as many bytes as can be had.
func loadChunk(file io.ReaderAt, s span, buffer []byte) ([]byte, error) {
	if s.codec == "" {
		buffer = lists.Resized(buffer, int(s.length))
		if _, err := file.ReadAt(buffer, s.offset); err != nil {
			return nil, err
		}
	} else {
		var err error
		buffer, err = decompress(s.codec, io.NewSectionReader(file, s.offset, s.length), s.size, buffer)
		if err != nil && !s.cut {
			return nil, fmt.Errorf("%s: %w", s.codec, err)
		}
	}
	switch {
	case s.cut:
	case int64(len(buffer)) != s.size:
		return nil, fmt.Errorf("its content is not the %d bytes that it declares", s.size)
	case s.crc != 0 && crc32.ChecksumIEEE(buffer) != s.crc:
		return nil, fmt.Errorf("its content does not match its checksum")
	}
	return buffer, nil
}

// checkChunk refuses a chunk before anything is allocated for it.
func checkChunk(codec string, size uint64) error {
	if !slices.Contains([]string{"", "bz2", "lz4", "zstd"}, codec) {
		return fmt.Errorf("a chunk has the unknown compression %q", codec)
	}
	if size > MaxRecord {
		return fmt.Errorf("a chunk of %d bytes is over the limit of %d", size, MaxRecord)
	}
	return nil
}

var (
	lz4Readers  = sync.Pool{New: func() any { return lz4.NewReader(nil) }}
	zstdReaders = sync.Pool{New: func() any {
		reader, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20)) // only bad options fail
		return reader
	}}
)

// decompress reads up to one byte more than size, so that an excess shows.
// Memory grows with the bytes that really come out, not with the size declared.
func decompress(codec string, packed io.Reader, size int64, buffer []byte) ([]byte, error) {
	var plain io.Reader
	switch codec {
	case "bz2":
		plain = bzip2.NewReader(packed)
	case "lz4":
		reader := lz4Readers.Get().(*lz4.Reader)
		defer lz4Readers.Put(reader)
		reader.Reset(packed)
		plain = reader
	case "zstd":
		reader := zstdReaders.Get().(*zstd.Decoder)
		if err := reader.Reset(packed); err != nil {
			return nil, err
		}
		defer zstdReaders.Put(reader)
		plain = reader
	}
	out := bytes.NewBuffer(buffer[:0])
	if size <= trustedSize {
		out.Grow(int(size) + bytes.MinRead)
	}
	_, err := out.ReadFrom(io.LimitReader(plain, size+1))
	return out.Bytes(), err
}

// unpack decompresses a message that rosbag2 compressed on its own.
func unpack(packed []byte) ([]byte, error) {
	var header zstd.Header
	if err := header.Decode(packed); err != nil {
		return nil, fmt.Errorf("zstd: %w", err)
	}
	if err := checkChunk("zstd", header.FrameContentSize); err != nil {
		return nil, err
	}
	size := int64(MaxRecord)
	if header.HasFCS {
		size = int64(header.FrameContentSize)
	}
	data, err := decompress("zstd", bytes.NewReader(packed), size, nil)
	if err != nil {
		return nil, fmt.Errorf("zstd: %w", err)
	}
	return data, checkChunk("zstd", uint64(len(data)))
}
