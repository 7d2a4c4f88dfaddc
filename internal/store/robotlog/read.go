package robotlog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/parquetcolumn"
	"example.com/diffeolab/internal/store/parquetfile"
)

// Log is an open log. Its steps are in memory, and its frames stay on disk.
type Log struct {
	Header
	Steps []Step

	file    *parquetfile.File
	offsets []int64 // where each frame's pixels start
}

// ErrRewritten means that another program has saved the log again, in a layout
// whose frames cannot be read in place. Converting it restores the layout.
var ErrRewritten = errors.New("its pixels are not stored plainly")

// ReadHeader returns a log's header and its number of frames, from the footer alone.
func ReadHeader(path string) (Header, int, error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return Header{}, 0, err
	}
	defer file.Close()
	header, err := readHeader(file)
	return header, int(file.NumRows()), err
}

func readHeader(file *parquetfile.File) (Header, error) {
	header, err := logFormat.Header(file)
	if err == nil && (header.Size.Check() != nil || header.Channels != 1 && header.Channels != 3) {
		err = fmt.Errorf("%s: damaged footer: frames of %q with %d channels", file.Path, header.Size, header.Channels)
	}
	return header, err
}

// Open opens the log at path.
func Open(path string) (_ *Log, err error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	log := &Log{file: file}
	if log.Header, err = readHeader(file); err != nil {
		return nil, err
	}
	if err := log.locateFrames(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return log, log.readSteps()
}

// locateFrames finds every frame from the page index. A plain page of a
// required column ends with its values, each after its four-byte length.
func (l *Log) locateFrames() error {
	column, ok := l.file.Schema().Lookup(pixelsColumn)
	if !ok || column.MaxDefinitionLevel > 0 {
		return ErrRewritten
	}
	stride := int64(4 + l.FrameBytes())
	for g, group := range l.file.RowGroups() {
		chunk := l.file.Metadata().RowGroups[g].Columns[column.ColumnIndex].MetaData
		pages, err := group.ColumnChunks()[column.ColumnIndex].OffsetIndex()
		if err != nil || chunk.Codec != format.Uncompressed || chunk.DictionaryPageOffset != 0 {
			return ErrRewritten
		}
		for p := range pages.NumPages() {
			nextRow := group.NumRows()
			if p+1 < pages.NumPages() {
				nextRow = pages.FirstRowIndex(p + 1)
			}
			rows, end := nextRow-pages.FirstRowIndex(p), pages.Offset(p)+pages.CompressedPageSize(p)
			if pages.Offset(p) < 0 || end > l.file.Size() || rows > pages.CompressedPageSize(p)/stride {
				return fmt.Errorf("the page at byte %d is too short for its frames", pages.Offset(p))
			}
			for ; rows > 0; rows-- {
				l.offsets = append(l.offsets, end-rows*stride+4)
			}
		}
	}
	return nil
}

func (l *Log) readSteps() error {
	l.Steps = make([]Step, 0, len(l.offsets))
	err := parquetfile.Scan(l.file, func(rows []stepRow) error {
		for _, r := range rows {
			step := Step{Episode: int(r.Episode), Time: r.Time, Values: own(r.Values), State: own(r.State)}
			err := step.Split.UnmarshalText([]byte(r.Split))
			if c := slices.Index(l.Commands, r.Command); c >= 0 {
				step.Command = l.Commands[c]
			} else if r.Command != "" {
				err = fmt.Errorf("the command %q is not in the footer", r.Command)
			}
			if len(step.State) != len(l.StateNames) || step.Command != "" && len(step.Values) != len(l.ValueNames) {
				err = errors.New("its values or state do not match the footer's names")
			}
			if err != nil {
				return fmt.Errorf("%s, row %d: %w", l.file.Path, len(l.Steps)+1, err)
			}
			l.Steps = append(l.Steps, step)
		}
		return nil
	})
	if err == nil && len(l.Steps) != len(l.offsets) {
		err = fmt.Errorf("%s has %d rows but %d frames", l.file.Path, len(l.Steps), len(l.offsets))
	}
	return err
}

// own copies values out of the reader's buffer.
func own(values []float64) []float64 { return append([]float64(nil), values...) }

// Frame reads frame i into pix, whose length is FrameBytes. It is safe for concurrent use.
func (l *Log) Frame(i int, pix []uint8) error {
	if _, err := l.file.OS.ReadAt(pix[:l.FrameBytes()], l.offsets[i]); err != nil {
		return fmt.Errorf("%s, frame %d: %w", l.file.Path, i, err)
	}
	return nil
}

// Image is Frame into a new image.
func (l *Log) Image(i int) (frame.Image, error) {
	im := frame.New(l.Size, l.Channels)
	return im, l.Frame(i, im.Pix)
}

// Verify checks every frame against its page's checksum, which Frame does not.
func (l *Log) Verify(ctx context.Context) error {
	column, _ := l.file.Schema().Lookup(pixelsColumn)
	row := 1
	err := parquetcolumn.Each(l.file.File, column.ColumnIndex, func(parquet.Value) error {
		row++
		return ctx.Err()
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s, row %d: %w", l.file.Path, row, err)
	}
	return err
}

// Path is the log's file.
func (l *Log) Path() string { return l.file.Path }

// Pairs lists, for each of the header's Commands, the k for which frames k and
// k+1 are a pair in the given split.
func (l *Log) Pairs(split Split) [][]int { return Pairs(l.Steps, l.Commands, split) }

// Close releases the file.
func (l *Log) Close() { l.file.Close() }
