// Package vet checks the lengths and counts in a user's Parquet file before
// parquet-go allocates by them, so that a damaged byte gives a message and not
// a demand for gigabytes.
package vet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Limits on one page.
const (
	maxPageBytes  = 1 << 30
	maxPageValues = 1 << 28
)

// File checks the footer, the page index and every page's header of the file at path.
func File(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// The file ends with the footer, its length, and "PAR1".
	v := vetter{file: file, size: info.Size(), buffer: bufio.NewReaderSize(nil, 512)}
	var end [8]byte
	if _, err := file.ReadAt(end[:], v.size-8); err != nil || string(end[4:]) != "PAR1" {
		return fmt.Errorf("%s is not a whole Parquet file: it ends without a footer, as if cut off", path)
	}
	if err := v.footer(int64(binary.LittleEndian.Uint32(end[:]))); err != nil {
		return fmt.Errorf("%s is damaged at byte %d: %w", path, v.at, err)
	}
	return nil
}

type vetter struct {
	file   *os.File
	size   int64
	buffer *bufio.Reader
	at     int64 // where the structure last read starts
}

var errImpossible = errors.New("a length or count is impossible")

func (v *vetter) footer(length int64) error {
	var footer format.FileMetaData
	if _, err := decode(v, v.size-8-length, length, &footer); err != nil {
		return err
	}
	for _, element := range footer.Schema {
		if n := element.NumChildren.V; n < 0 || int(n) >= len(footer.Schema) {
			return errImpossible
		}
	}
	rows := int64(0)
	for _, group := range footer.RowGroups {
		rows += group.NumRows
		if group.NumRows < 0 || rows > footer.NumRows {
			return errImpossible
		}
		for _, chunk := range group.Columns {
			if err := v.chunk(chunk); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *vetter) chunk(chunk format.ColumnChunk) (err error) {
	if chunk.ColumnIndexOffset != 0 {
		_, err = decode(v, chunk.ColumnIndexOffset, int64(chunk.ColumnIndexLength), new(format.ColumnIndex))
	}
	if chunk.OffsetIndexOffset != 0 && err == nil {
		_, err = decode(v, chunk.OffsetIndexOffset, int64(chunk.OffsetIndexLength), new(format.OffsetIndex))
	}
	at, left, values := chunk.MetaData.DataPageOffset, chunk.MetaData.TotalCompressedSize, chunk.MetaData.NumValues
	if chunk.MetaData.DictionaryPageOffset != 0 {
		at = chunk.MetaData.DictionaryPageOffset
	}
	for left > 0 && err == nil {
		var page format.PageHeader
		var length int64
		if length, err = decode(v, at, left, &page); err != nil {
			break
		}
		// A Snappy block starts with its own size, which is what the decoder allocates by.
		if chunk.MetaData.Codec == format.Snappy && page.Type != format.DataPageV2 && page.CompressedPageSize > 0 {
			if size, _ := binary.ReadUvarint(v.buffer); size != uint64(page.UncompressedPageSize) {
				return errImpossible
			}
		}
		length += int64(page.CompressedPageSize)
		count := int64(page.DataPageHeader.V.NumValues) + int64(page.DataPageHeaderV2.V.NumValues)
		values -= count
		if page.CompressedPageSize < 0 || length > left || count < 0 || values < 0 ||
			page.DictionaryPageHeader.V.NumValues > page.UncompressedPageSize || !hasSoundLevels(page.DataPageHeaderV2.V, length) {
			return errImpossible
		}
		if page.UncompressedPageSize < 0 || page.UncompressedPageSize > maxPageBytes || count > maxPageValues {
			return fmt.Errorf("the page is past the limit of %d MiB or %d values: write smaller row groups", maxPageBytes>>20, maxPageValues)
		}
		at, left = at+length, left-length
	}
	return err
}

func hasSoundLevels(page format.DataPageHeaderV2, length int64) bool {
	return page.NumNulls >= 0 && page.NumNulls <= page.NumValues && page.NumRows <= page.NumValues &&
		int64(page.DefinitionLevelsByteLength)+int64(page.RepetitionLevelsByteLength) <= length
}

// decode reads a structure that lies within the given bytes, and returns its length.
func decode[T any](v *vetter, at, length int64, into *T) (int64, error) {
	if at < 0 || length < 0 || at > v.size || length > v.size-at {
		return 0, errImpossible
	}
	v.at = at
	section := io.NewSectionReader(v.file, at, length)
	v.buffer.Reset(section)
	err := thrift.NewDecoder(bounded{new(thrift.CompactProtocol).NewReader(v.buffer), length}).Decode(into)
	read, _ := section.Seek(0, io.SeekCurrent)
	return read - int64(v.buffer.Buffered()), err
}

// bounded refuses a list or string with more entries than its structure has bytes.
type bounded struct {
	compact
	limit int64
}

// compact lets bounded embed an interface that has a method of its own name.
type compact = thrift.Reader

func (b bounded) ReadList() (thrift.List, error) {
	list, err := b.compact.ReadList()
	if int64(list.Size) > b.limit {
		return thrift.List{}, errImpossible
	}
	return list, err
}

func (b bounded) ReadBytes() ([]byte, error) {
	length, err := b.ReadLength()
	if err != nil || int64(length) > b.limit {
		return nil, errors.Join(err, errImpossible)
	}
	data := make([]byte, length)
	_, err = io.ReadFull(b.Reader(), data)
	return data, err
}

func (b bounded) ReadString() (string, error) {
	data, err := b.ReadBytes()
	return string(data), err
}

// Recover, when deferred, turns parquet-go's panics on a damaged file into an error.
func Recover(path string, err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%s is damaged: %v", path, r)
	}
}
