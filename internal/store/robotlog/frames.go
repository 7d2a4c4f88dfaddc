package robotlog

import (
	"context"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/parquetcolumn"
	"example.com/diffeolab/internal/store/parquetfile/vet"
)

// A place is where a frame's pixels are: at a byte of the file, or in a row of a compressed chunk.
type place struct {
	compressed parquet.ColumnChunk
	at         int64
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
		chunk := group.ColumnChunks()[column.ColumnIndex]
		metadata := l.file.Metadata().RowGroups[g].Columns[column.ColumnIndex].MetaData
		pages, err := chunk.OffsetIndex()
		compressed := metadata.Codec == format.Snappy
		if err != nil || !compressed && metadata.Codec != format.Uncompressed || metadata.DictionaryPageOffset != 0 {
			return ErrRewritten
		}
		for p := range pages.NumPages() {
			first, next := pages.FirstRowIndex(p), group.NumRows()
			if p+1 < pages.NumPages() {
				next = pages.FirstRowIndex(p + 1)
			}
			room, end := pages.CompressedPageSize(p), pages.Offset(p)+pages.CompressedPageSize(p)
			if compressed {
				const snappyMostGain = 22 // three bytes stand for at most 64
				room *= snappyMostGain
			}
			if pages.Offset(p) < 0 || end > l.file.Size() || next-first > room/stride {
				return fmt.Errorf("the page at byte %d is too short for its frames", pages.Offset(p))
			}
			if compressed && (next-first-1)*stride > compressedPageBytes {
				return ErrRewritten
			}
			for row := first; row < next; row++ {
				where := place{at: end - (next-row)*stride + 4}
				if compressed {
					where = place{chunk, row}
				}
				l.places = append(l.places, where)
			}
		}
	}
	return nil
}

// Frame reads frame i into pix, whose length is FrameBytes. It is safe for concurrent use.
func (l *Log) Frame(i int, pix []uint8) (err error) {
	where, pix := l.places[i], pix[:l.FrameBytes()]
	if where.compressed == nil {
		_, err = l.file.OS.ReadAt(pix, where.at)
	} else {
		err = where.decompress(pix)
	}
	if err != nil {
		return fmt.Errorf("%s, frame %d: %w", l.file.Path, i, err)
	}
	return nil
}

func (p place) decompress(pix []uint8) (err error) {
	defer vet.Recover("its page", &err)
	pages := p.compressed.Pages()
	defer pages.Close() //nolint:errcheck // only read
	if err := pages.SeekToRow(p.at); err != nil {
		return err
	}
	page, err := pages.ReadPage()
	if err != nil {
		return err
	}
	defer parquet.Release(page)
	var values [1]parquet.Value
	if n, _ := page.Values().ReadValues(values[:]); n == 0 || len(values[0].ByteArray()) != len(pix) {
		return errors.New("its pixels do not match the footer's size")
	}
	copy(pix, values[0].ByteArray())
	return nil
}

// Image is Frame into a new image.
func (l *Log) Image(i int) (frame.Image, error) {
	im := frame.New(l.Size, l.Channels)
	return im, l.Frame(i, im.Pix)
}

// Verify checks every frame against its page's checksum, which Frame may not.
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
