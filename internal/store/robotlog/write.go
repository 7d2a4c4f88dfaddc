package robotlog

import (
	"errors"
	"fmt"
	"os"

	"github.com/parquet-go/parquet-go"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/parquetfile"
)

var logFormat = parquetfile.Format[Header]{Name: "log", Version: 1}

// stepRow is a row of the file without its pixels.
type stepRow struct {
	Episode int64     `parquet:"episode"`
	Time    float64   `parquet:"time"`
	Command string    `parquet:"command,dict"`
	Split   string    `parquet:"split,dict"`
	Values  []float64 `parquet:"values,list"`
	State   []float64 `parquet:"state,list"`
}

// row is a row of the file.
type row struct {
	stepRow
	Pixels []byte `parquet:"pixels,plain"`
}

const (
	pixelsColumn = "pixels"
	// A row group is buffered whole, so its size sets the writer's memory.
	rowGroupBytes = 4 << 20
	// Large frames still share a row group, so that the footer stays small.
	leastRowsPerGroup = 16
	// A page of this size stays in the CPU's cache while it is encoded.
	pageBytes = 128 << 10
	// A compressed page is decoded whole for each frame that is read, so it holds few.
	compressedPageBytes = 4 << 10
	// Frames are compressed if the first shrinks to this share. A camera's noise usually
	// prevents that, and then a frame is one read at a known offset.
	worthCompressing = 0.75
)

// Writer writes a log frame by frame, in constant memory.
type Writer struct {
	header  Header
	options []parquet.WriterOption
	file    *os.File
	rows    *parquet.GenericWriter[row] // nil before the first frame
	closed  bool
}

// Create starts a log at path. The caller ends it with Close or Discard.
func Create(path string, header Header) (*Writer, error) {
	options, err := logFormat.Footer(header)
	if err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	options = append(options,
		parquet.MaxRowsPerRowGroup(int64(max(leastRowsPerGroup, rowGroupBytes/max(1, header.FrameBytes())))),
		parquet.PageBufferSize(pageBytes),
		parquet.SkipPageBounds(pixelsColumn),
		parquet.SkipPageStatistics(pixelsColumn))
	return &Writer{header: header, options: options, file: file}, nil
}

// begin chooses the layout from the first frame.
func (w *Writer) begin(pix []uint8) {
	codec := new(parquetfile.QuickSnappy)
	compressed, err := codec.Encode(nil, pix)
	if err == nil && float64(len(compressed)) <= worthCompressing*float64(len(pix)) {
		w.options = append(w.options, parquet.Compression(codec), parquet.PageBufferSize(compressedPageBytes))
	}
	w.rows = parquet.NewGenericWriter[row](w.file, w.options...)
}

// Append adds a frame. It keeps neither the step's slices nor the image's.
func (w *Writer) Append(step Step, im frame.Image) error {
	if im.Size != w.header.Size || len(im.Pix) != w.header.FrameBytes() {
		return fmt.Errorf("a frame of %v with %d channels does not fit a log of %v with %d",
			im.Size, im.Channels, w.header.Size, w.header.Channels)
	}
	if step.Command == "" {
		step.Values = nil
	}
	if w.rows == nil {
		w.begin(im.Pix)
	}
	_, err := w.rows.Write([]row{{
		stepRow{int64(step.Episode), step.Time, step.Command, step.Split.String(), step.Values, step.State},
		im.Pix,
	}})
	return err
}

// Close finishes the file, or removes it if that fails.
func (w *Writer) Close() error {
	if w.rows == nil {
		w.begin(nil)
	}
	if err := errors.Join(w.rows.Close(), w.file.Close()); err != nil {
		return errors.Join(err, os.Remove(w.file.Name()))
	}
	w.closed = true
	return nil
}

// Discard removes the unfinished file. It does nothing after Close, so it can be deferred.
func (w *Writer) Discard() {
	if !w.closed {
		_ = w.file.Close()
		_ = os.Remove(w.file.Name())
	}
}
