// Package numpy reads NumPy's arrays a row at a time: from an .npy file, an .npz
// archive or a folder of .npy files. npyio reads their headers.
package numpy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/klauspost/compress/zip"

	"example.com/diffeolab/internal/naming"
)

// Magic starts an .npy file.
const Magic = "\x93NUMPY"

// The limits on a header, and on the bytes of one row.
const maxHeaderBytes, maxRowBytes = 1 << 16, 1 << 30

// Array is a stored array, whose rows lie along its first axis.
type Array struct {
	Header
	// Name is the array's key, or its file's name without the extension.
	Name string
	// Whole is the number of rows that a crash has left.
	Whole int

	path, entry string // entry is its name in an archive
}

// Header describes an array.
type Header struct {
	Type  Type
	Shape []int
	// Fortran says that the first index changes fastest.
	Fortran bool
}

// RowBytes is the size of one row.
func (h Header) RowBytes() int { return h.Type.Size * Count(h.Shape[min(1, len(h.Shape)):]) }

// Count is the number of values in an array of a shape.
func Count(shape []int) int {
	count := 1
	for _, n := range shape {
		count *= n
	}
	return count
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

// IsFile reports whether a file is named like an array or an archive of them.
func IsFile(path string) bool { return hasExtension(path, ".npy") || hasExtension(path, ".npz") }

// Files lists a folder's files with an extension in natural order, without hidden ones.
func Files(folder, extension string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); hasExtension(name, extension) && name[0] != '.' {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	slices.SortFunc(paths, naming.CompareNatural)
	return paths
}

// Open lists the arrays in a file or folder.
func Open(path string) ([]Array, error) {
	var arrays []Array
	if hasExtension(path, ".npz") {
		archive, err := zip.OpenReader(path)
		if err != nil {
			return nil, fmt.Errorf("%s is not a whole .npz archive: %w", path, err)
		}
		defer func() { _ = archive.Close() }()
		for _, file := range archive.File {
			if name, ok := strings.CutSuffix(file.Name, ".npy"); ok {
				arrays = append(arrays, Array{Name: name, path: path, entry: file.Name})
			}
		}
	} else {
		files := Files(path, ".npy")
		if files == nil {
			files = []string{path}
		}
		for _, file := range files {
			arrays = append(arrays, Array{Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), path: file})
		}
	}
	for i := range arrays {
		a := &arrays[i]
		err := a.read(func(header Header, _ io.Reader, size int) error {
			a.Header = header
			if len(a.Shape) > 0 && a.RowBytes() > 0 {
				a.Whole = min(a.Shape[0], size/a.RowBytes())
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return arrays, nil
}

// read hands visit the array's header, and its values with their size in bytes.
func (a Array) read(visit func(header Header, values io.Reader, size int) error) error {
	file, err := os.Open(a.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	content, size := io.Reader(file), int(info.Size())
	if a.entry != "" {
		if content, size, err = openEntry(file, info.Size(), a.entry); err != nil {
			return a.wrap(err)
		}
	}
	header, length, err := ReadHeader(content)
	if err != nil {
		return a.wrap(err)
	}
	return visit(header, content, max(0, size-length))
}

func openEntry(file io.ReaderAt, size int64, name string) (io.Reader, int, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, 0, err
	}
	i := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == name })
	// No byte inflates to more than this many, so a short archive cannot claim a huge array.
	const mostInflation = 1032
	if i < 0 || archive.File[i].UncompressedSize64/mostInflation > uint64(size) {
		return nil, 0, zip.ErrFormat
	}
	content, err := archive.File[i].Open()
	return content, int(archive.File[i].UncompressedSize64), err
}

func (a Array) wrap(err error) error { return fmt.Errorf("%s, array %q: %w", a.path, a.Name, err) }

var errHeader = errors.New("this does not start as a NumPy array does")

// ReadHeader reads up to an array's values, and returns how many bytes that took.
func ReadHeader(r io.Reader) (header Header, length int, err error) {
	defer func() {
		if recover() != nil { // npyio panics on a header with parts missing
			err = errHeader
		}
	}()
	// The magic is followed by two bytes of version, and the length of the rest: two bytes in version 1, else four.
	start := make([]byte, len(Magic)+6)
	if _, err := io.ReadFull(r, start); err != nil || !bytes.HasPrefix(start, []byte(Magic)) {
		return header, 0, errHeader
	}
	version, lengthBytes := &start[len(Magic)], start[len(Magic)+2:]
	length = len(start) + int(binary.LittleEndian.Uint32(lengthBytes))
	switch *version {
	case 1:
		length = len(start) - 2 + int(binary.LittleEndian.Uint16(lengthBytes))
	case 3: // version 2 in UTF-8
		*version = 2
	}
	if length > maxHeaderBytes {
		return header, 0, errHeader
	}
	parsed, err := npy.NewReader(io.MultiReader(bytes.NewReader(start), r))
	if err != nil {
		return header, 0, errors.Join(errHeader, err)
	}
	described := parsed.Header.Descr
	header = Header{typeOf(described.Type), described.Shape, described.Fortran}
	size := float64(max(1, header.Type.Size))
	for axis, n := range header.Shape {
		if axis > 0 {
			size *= float64(max(1, n))
		}
		if n < 0 || size > maxRowBytes {
			return header, 0, fmt.Errorf("the shape %v is impossible, or past the limit of %d MiB a row", header.Shape, maxRowBytes>>20)
		}
	}
	return header, length, nil
}

// RowHeader returns what makes an .npy file of one row's bytes.
func (h Header) RowHeader() []byte {
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(h.Shape[1:]), "[]"), " ", ",")
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s,), }\n", h.Type.code, shape)
	return append(binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(text))), text...)
}

// Rows streams the wanted rows, which ascend. Visit owns the bytes, which start with prefix.
func (a Array) Rows(wanted []int, prefix []byte, visit func(row int, data []byte) error) error {
	if a.Fortran {
		return a.wrap(errors.New("frames in Fortran order cannot be read one by one: save numpy.ascontiguousarray of them"))
	}
	return a.read(func(_ Header, values io.Reader, _ int) error {
		next, size := 0, a.RowBytes()
		for _, row := range wanted {
			data := append(make([]byte, 0, len(prefix)+size), prefix...)[:len(prefix)+size]
			err := skip(values, int64((row-next)*size))
			if err == nil {
				_, err = io.ReadFull(values, data[len(prefix):])
			}
			if err != nil {
				return a.wrap(fmt.Errorf("row %d: %w", row+1, err))
			}
			if err := visit(row, data); err != nil {
				return err
			}
			next = row + 1
		}
		// An archive's checksum is compared at an array's end, which costs little once most of it has been read.
		if a.entry != "" && 2*next > a.Whole {
			if _, err := io.Copy(io.Discard, values); err != nil {
				return a.wrap(err)
			}
		}
		return nil
	})
}

func skip(r io.Reader, count int64) (err error) {
	if file, ok := r.(io.Seeker); ok {
		_, err = file.Seek(count, io.SeekCurrent)
	} else {
		_, err = io.CopyN(io.Discard, r, count)
	}
	return err
}

// Each streams the values of the whole rows, with each one's place in its row. The bytes are valid only during the call.
func (a Array) Each(visit func(row, place int, value []byte)) error {
	if a.Fortran && a.Whole < a.Shape[0] {
		return a.wrap(io.ErrUnexpectedEOF)
	}
	return a.read(func(_ Header, values io.Reader, _ int) error {
		r, value, width := bufio.NewReader(values), make([]byte, a.Type.Size), Count(a.Shape[1:])
		for i := range a.Whole * width {
			if _, err := io.ReadFull(r, value); err != nil {
				return a.wrap(err)
			}
			at := a.Position(i)
			visit(at/width, at%width, value)
		}
		if _, err := io.Copy(io.Discard, r); err != nil { // an archive's checksum is compared at the end
			return a.wrap(err)
		}
		return nil
	})
}

// Position returns where the ith stored value belongs when the last index changes fastest.
func (h Header) Position(i int) int {
	if !h.Fortran {
		return i
	}
	position := 0
	for _, n := range h.Shape {
		position, i = position*n+i%n, i/n
	}
	return position
}
