package parquetfile

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// CopyWithHeader copies a file of this format, or another program's, with a new header. The rows keep their bytes.
func (f Format[Header]) CopyWithHeader(from, to string, header Header) (err error) {
	source, err := Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	options, err := f.Footer(header)
	if err != nil {
		return err
	}
	config := parquet.DefaultWriterConfig()
	config.Apply(options...)
	metadata, ours := *source.Metadata(), config.KeyValueMetadata
	metadata.KeyValueMetadata = slices.DeleteFunc(slices.Clone(metadata.KeyValueMetadata), func(pair format.KeyValue) bool {
		return ours[pair.Key] != ""
	})
	for _, key := range slices.Sorted(maps.Keys(ours)) {
		metadata.KeyValueMetadata = append(metadata.KeyValueMetadata, format.KeyValue{Key: key, Value: ours[key]})
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &metadata)
	if err != nil {
		return err
	}

	// A file ends with its footer, the footer's length, and "PAR1".
	var end [8]byte
	if _, err := source.OS.ReadAt(end[:], source.Size()-int64(len(end))); err != nil {
		return err
	}
	body := source.Size() - int64(len(end)) - int64(binary.LittleEndian.Uint32(end[:]))
	binary.LittleEndian.PutUint32(end[:], uint32(len(footer)))
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	if _, err := io.Copy(target, io.NewSectionReader(source.OS, 0, body)); err != nil {
		return err
	}
	_, err = target.Write(append(footer, end[:]...))
	return err
}
