package history

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/edsrzf/mmap-go"

	"example.com/diffeolab/internal/numeric/simd"
)

// A file is an uncompressed Arrow IPC stream of one record batch, with a row per
// pixel in one fixed-size binary column. Arrow's reader would copy the column to
// the heap, so it is sliced from the mapping instead: it ends where the stream's
// closing marker begins.
const closingMarkerBytes = 8

// writeFile stores histories of the given stride, starting on a cache line.
func writeFile(path string, histories []byte, stride int) error {
	var unpadded byteCounter
	if err := writeStream(&unpadded, histories, stride, 0); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	start := int(unpadded) - closingMarkerBytes - len(histories)
	return errors.Join(writeStream(file, histories, stride, -start&(simd.Align-1)), file.Close())
}

func writeStream(w io.Writer, histories []byte, stride, padding int) error {
	kind, rows := &arrow.FixedSizeBinaryType{ByteWidth: stride}, len(histories)/stride
	metadata := arrow.NewMetadata([]string{"padding"}, []string{strings.Repeat(" ", padding)})
	schema := arrow.NewSchema([]arrow.Field{{Name: "history", Type: kind}}, &metadata)
	column := array.NewFixedSizeBinaryData(array.NewData(kind, rows, []*memory.Buffer{nil, memory.NewBufferBytes(histories)}, nil, 0, 0))
	writer := ipc.NewWriter(w, ipc.WithSchema(schema))
	if err := writer.Write(array.NewRecord(schema, []arrow.Array{column}, int64(rows))); err != nil {
		return err
	}
	return writer.Close()
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// mapFile maps a file that holds length bytes of histories, and returns those too.
func mapFile(path string, length int) (mmap.MMap, []byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	mapping, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("mapping %s: %w", path, err)
	}
	start := len(mapping) - closingMarkerBytes - length
	if start < 0 || start%simd.Align != 0 {
		return nil, nil, errors.Join(fmt.Errorf("%s is not the pixel history that was expected", path), mapping.Unmap())
	}
	return mapping, mapping[start:][:length], nil
}
