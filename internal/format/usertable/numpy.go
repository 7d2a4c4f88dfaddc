package usertable

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/diffeolab/internal/format/numpy"
	"example.com/diffeolab/internal/naming"
)

// HoldsNumPyFrames reports whether path is an .npy or .npz file, or a folder of them, with an array of frames.
func HoldsNumPyFrames(path string) bool {
	if !numpy.IsFile(path) && numpy.Files(path, ".npy") == nil && numpy.Files(path, ".npz") == nil {
		return false
	}
	arrays, err := numpy.Open(append(numpy.Files(path, ".npz"), path)[0])
	// A damaged file is opened too, for the sake of its error.
	return err != nil && numpy.IsFile(path) || slices.ContainsFunc(arrays, numpy.Array.HoldsFrames)
}

// readNumPy reads a file, a folder with an .npy file for each array, or a folder with an .npz file for each episode.
func readNumPy(path string) (*Table, error) {
	paths := numpy.Files(path, ".npz")
	if paths == nil {
		paths = []string{path}
	}
	t, err := readArrays(paths[0])
	if err != nil {
		return nil, err
	}
	t.Path = path
	var firstRows []int
	for _, path := range paths[1:] {
		firstRows = append(firstRows, t.rows)
		next, err := readArrays(path)
		if err == nil {
			err = t.extend(next)
		}
		if err != nil {
			return nil, err
		}
	}
	t.numberEpisodes(firstRows)
	return t, nil
}

// readArrays makes a column of each array of frames, and of each place in the rows of the other arrays.
func readArrays(path string) (*Table, error) {
	arrays, err := numpy.Open(path)
	if err != nil {
		return nil, err
	}
	t, length := &Table{Path: path}, commonLength(arrays)
	var kept []numpy.Array
	var leftOut []string
	t.rows = length
	for _, a := range arrays {
		// Commands that lie between frames are one fewer.
		isShort := len(a.Shape) > 0 && a.Shape[0] == length-1 && !a.HoldsFrames() && length > 2
		if a.Type.Size == 0 || len(a.Shape) == 0 || a.RowBytes() == 0 || a.Shape[0] != length && !isShort {
			leftOut = append(leftOut, a.Name)
			continue
		}
		kept = append(kept, a)
		if a.Whole < a.Shape[0] {
			t.rows = min(t.rows, a.Whole)
			t.Notes = append(t.Notes, fmt.Sprintf("The array %q is cut off: %d of its %d rows are left.", a.Name, a.Whole, a.Shape[0]))
		}
	}
	for _, a := range kept {
		if err := t.addArray(a); err != nil {
			return nil, err
		}
	}
	return t, t.leaveOut(leftOut, "hold no numbers, text or image for each row")
}

// commonLength is the length of the longest array of frames, or else that of the array with most values.
func commonLength(arrays []numpy.Array) int {
	frames, length, most := 0, 0, 0
	for _, a := range arrays {
		if a.HoldsFrames() {
			frames = max(frames, a.Shape[0])
		} else if a.Whole > 0 && a.Whole*numpy.Count(a.Shape[1:]) > most {
			length, most = a.Shape[0], a.Whole*numpy.Count(a.Shape[1:])
		}
	}
	return cmp.Or(frames, length)
}

func (t *Table) addArray(a numpy.Array) error {
	name := clean(a.Name)
	if a.HoldsFrames() {
		if t.rows > MaxCells {
			return fmt.Errorf("%s is past the limit of %d cells", t.Path, MaxCells)
		}
		blobs := func(wanted []int, visit func(int, []byte) error) error { return a.Rows(wanted, a.RowHeader(), visit) }
		t.Columns = append(t.Columns, &Column{Name: name, Binary: true, table: t, blobs: []blobPart{{0, blobs}}})
		return nil
	}
	if key := naming.Key(name); key == "times" || key == "timestamps" {
		name = "time"
	}
	var columns []*Column
	for range numpy.Count(a.Shape[1:]) {
		if err := t.checkRoom(len(columns) + 1); err != nil {
			return fmt.Errorf("%s, array %q: %w", t.Path, a.Name, err)
		}
		c := t.newColumn(a.Type.IsText(), a.Type.Size == 8 && a.Type.Kind != 'f')
		c.unit, c.unsigned = a.Type.Unit, a.Type.Kind == 'u'
		columns = append(columns, c)
	}
	t.addList(name, columns)
	return a.Each(func(row, place int, value []byte) {
		switch c := columns[place]; {
		case row >= t.rows:
		case a.Type.IsText():
			c.text[row] = clean(a.Type.Text(value))
		default:
			c.setNumber(row, a.Type.Number(value), int64(a.Type.Bits(value)))
		}
	})
}
