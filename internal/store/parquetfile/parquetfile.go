// Package parquetfile stores rows as Parquet files whose footer names their
// format and its version, and holds a JSON header.
package parquetfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/snappy"

	"example.com/diffeolab/internal/store/parquetfile/vet"
)

// The footer's keys.
const (
	formatKey  = "diffeolab.format"
	versionKey = "diffeolab.version"
	headerKey  = "diffeolab.header"
)

// ErrForeign means that a Parquet file has no diffeolab footer: another program wrote it.
var ErrForeign = errors.New("not written by diffeolab")

// Format is a kind of stored file, such as a model, with the type of its header.
type Format[Header any] struct {
	Name    string
	Version int
}

// Footer returns the writer options that mark a file as being of this format.
// They leave out the library's version, so that equal rows give equal bytes.
func (f Format[Header]) Footer(header Header) ([]parquet.WriterOption, error) {
	text, err := json.Marshal(header)
	if err != nil {
		return nil, fmt.Errorf("encoding a %s's header: %w", f.Name, err)
	}
	return []parquet.WriterOption{
		parquet.CreatedBy("diffeolab", strconv.Itoa(f.Version), f.Name),
		parquet.KeyValueMetadata(formatKey, f.Name),
		parquet.KeyValueMetadata(versionKey, strconv.Itoa(f.Version)),
		parquet.KeyValueMetadata(headerKey, string(text)),
	}, nil
}

// Header checks the file's format and version, and decodes its header.
func (f Format[Header]) Header(file *File) (Header, error) {
	var header Header
	name, ok := file.Lookup(formatKey)
	if !ok {
		return header, fmt.Errorf("%s: %w", file.Path, ErrForeign)
	}
	if name != f.Name {
		return header, fmt.Errorf("%s holds a %s, not a %s", file.Path, name, f.Name)
	}
	text, _ := file.Lookup(versionKey)
	if version, err := strconv.Atoi(text); err != nil || version < 1 || version > f.Version {
		return header, fmt.Errorf("%s has %s format version %q, but this diffeolab reads up to version %d: upgrade it", file.Path, f.Name, text, f.Version)
	}
	text, _ = file.Lookup(headerKey)
	if err := json.Unmarshal([]byte(text), &header); err != nil {
		return header, fmt.Errorf("%s: damaged footer: %w", file.Path, err)
	}
	return header, nil
}

// File is an open Parquet file.
type File struct {
	*parquet.File
	Path string
	// OS is the file itself, for reading at known offsets.
	OS *os.File
}

// Open opens a Parquet file, whoever wrote it.
func Open(path string) (_ *File, err error) {
	defer vet.Recover(path, &err)
	if err := vet.File(path); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	parsed, err := parquet.OpenFile(file, info.Size(), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s is not a whole Parquet file: %w", path, err), file.Close())
	}
	return &File{parsed, path, file}, nil
}

// Close releases a file that was only read, which cannot lose data.
func (f *File) Close() { _ = f.OS.Close() }

// QuickSnappy writes ordinary Snappy. The library's own encoder searches harder, and takes longer.
type QuickSnappy struct{ snappy.Codec }

// Encode implements compress.Codec.
func (*QuickSnappy) Encode(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst, src), nil }

// Write stores the batches of rows that fill hands to its argument.
func Write[Row, Header any](path string, format Format[Header], header Header, fill func(write func([]Row) error) error,
	options ...parquet.WriterOption) (err error) {
	footer, err := format.Footer(header)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	// Bounded row groups keep the writer's memory flat.
	writer := parquet.NewGenericWriter[Row](file, append(slices.Concat(footer, options), parquet.MaxRowsPerRowGroup(1<<20))...)
	if err := fill(func(rows []Row) error { _, err := writer.Write(rows); return err }); err != nil {
		return err
	}
	return writer.Close()
}

// Scan passes the file's rows to visit, in batches that are valid only during the call.
func Scan[Row any](file *File, visit func([]Row) error) (err error) {
	defer vet.Recover(file.Path, &err)
	reader := parquet.NewGenericReader[Row](file.File)
	defer func() { err = errors.Join(err, reader.Close()) }()
	batch := make([]Row, 1024)
	for {
		n, readErr := reader.Read(batch)
		if readErr != nil && readErr != io.EOF {
			return fmt.Errorf("%s: %w", file.Path, readErr)
		}
		if err := visit(batch[:n]); err != nil || readErr == io.EOF {
			return err
		}
	}
}

// Copy copies a stored file as it is, within the kernel where the system can.
func Copy(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
