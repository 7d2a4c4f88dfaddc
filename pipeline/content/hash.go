// Package content identifies files and folders by what they hold.
//
// The hash is XXH3-128, which runs at the speed of memory. It tells honest
// files apart; it is no defence against someone who can write to the cache.
package content

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/zeebo/xxh3"

	"example.com/diffeolab/internal/numeric/parallel"
)

// A file longer than one chunk is hashed as the list of its chunks' hashes, so
// that all cores can share it. A chunk fits in a core's own cache.
const chunkSize = 256 << 10

const hashSize = 16

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

func text(h xxh3.Uint128) string {
	digest := h.Bytes()
	return hex.EncodeToString(digest[:])
}

// String returns the hash of s.
func String(s string) string { return text(xxh3.HashString128(s)) }

// Bytes returns the hash of b, which equals that of a file only if b is short.
func Bytes(b []byte) string { return text(xxh3.Hash128(b)) }

// File returns a file's hash and the stamp that it had beforehand.
func File(ctx context.Context, path string) (string, Stamp, error) { return Copy(ctx, nil, path) }

// Copy is File that also writes what it reads to dst, unless that is nil.
func Copy(ctx context.Context, dst io.WriterAt, path string) (string, Stamp, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", Stamp{}, err
	}
	defer f.Close() //nolint:errcheck // only read
	info, err := f.Stat()
	if err != nil {
		return "", Stamp{}, err
	}
	hash, err := copyChunks(ctx, dst, f, info.Size())
	return hash, stampOf(info), err
}

// AsFile returns the hash of a file that holds data.
func AsFile(ctx context.Context, data []byte) (string, error) {
	return copyChunks(ctx, nil, bytes.NewReader(data), int64(len(data)))
}

func copyChunks(ctx context.Context, dst io.WriterAt, src io.ReaderAt, size int64) (string, error) {
	count := max(1, int((size+chunkSize-1)/chunkSize))
	hashes := make([]byte, count*hashSize)
	err := parallel.For(ctx, count, func(i int) error {
		buffer := chunks.Get().(*[chunkSize]byte)
		defer chunks.Put(buffer)
		offset := int64(i) * chunkSize
		n, err := src.ReadAt(buffer[:min(chunkSize, size-offset)], offset)
		// A file that shrank gets the hash of what is left, and so is seen to differ.
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		hash := xxh3.Hash128(buffer[:n]).Bytes()
		copy(hashes[i*hashSize:], hash[:])
		if dst != nil {
			_, err := dst.WriteAt(buffer[:n], offset)
			return err
		}
		return nil
	})
	if count == 1 {
		return hex.EncodeToString(hashes), err
	}
	return text(xxh3.Hash128Seed(hashes, uint64(size))), err
}
