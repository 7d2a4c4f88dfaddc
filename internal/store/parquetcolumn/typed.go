package parquetcolumn

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"

	"example.com/diffeolab/internal/numeric/lists"
)

// ErrUnfit reports a value that a Typed column cannot hold.
var ErrUnfit = errors.New("a value is missing or of the wrong type")

// A Decoder returns the values of a page that has neither nulls nor a dictionary. It reuses the slice that it is given.
type Decoder[T any] func(values []T, page parquet.Page) ([]T, error)

// Typed reads a column that has one value in every row, a page at a time. It is several times as fast as Each.
type Typed[T any] struct {
	pages  parquet.Pages
	decode Decoder[T]
	// entries are those of the last page's dictionary.
	dictionary            parquet.Dictionary
	entries, page, unread []T
}

// NewTyped starts at the top of a leaf column. The caller closes the result.
func NewTyped[T any](column *parquet.Column, decode Decoder[T]) *Typed[T] {
	return &Typed[T]{pages: column.Pages(), decode: decode}
}

// Close releases the page that is being read, which cannot lose data.
func (t *Typed[T]) Close() { _ = t.pages.Close() }

// Read fills values with the next ones.
func (t *Typed[T]) Read(values []T) error {
	for {
		n := copy(values, t.unread)
		if values, t.unread = values[n:], t.unread[n:]; len(values) == 0 {
			return nil
		}
		if err := t.turnPage(); err != nil {
			return err
		}
	}
}

func (t *Typed[T]) turnPage() error {
	page, err := t.pages.ReadPage()
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	defer parquet.Release(page)
	if page.NumNulls() > 0 || page.NumRows() != page.NumValues() {
		return ErrUnfit
	}
	if page.Dictionary() == nil {
		t.page, err = t.decode(t.page, page)
		t.unread = t.page
		return err
	}
	if t.dictionary != page.Dictionary() {
		t.dictionary = page.Dictionary()
		if t.entries, err = t.decode(nil, t.dictionary.Page()); err != nil {
			return err
		}
	}
	data := page.Data()
	t.page = converted(t.page, data.Int32(), func(index int32) T { return t.entries[index] })
	t.unread = t.page
	return nil
}

func converted[T, From any](values []T, from []From, convert func(From) T) []T {
	values = lists.Resized(values, len(from))
	for i, v := range from {
		values[i] = convert(v)
	}
	return values
}

// Numbers is the Decoder of integers and floats of any width.
func Numbers[T int32 | float32](values []T, page parquet.Page) ([]T, error) {
	switch data := page.Data(); page.Type().Kind() {
	case parquet.Float:
		return converted(values, data.Float(), func(v float32) T { return T(v) }), nil
	case parquet.Double:
		return converted(values, data.Double(), func(v float64) T { return T(v) }), nil
	case parquet.Int32:
		return converted(values, data.Int32(), func(v int32) T { return T(v) }), nil
	case parquet.Int64:
		return converted(values, data.Int64(), func(v int64) T { return T(float64(v)) }), nil
	}
	return nil, ErrUnfit
}

// Labels gives each distinct text a number.
type Labels struct {
	Texts   []string
	numbers map[string]int32
}

// Decode is the Decoder of those numbers. It takes values of any type as text.
func (l *Labels) Decode(values []int32, page parquet.Page) ([]int32, error) {
	if l.numbers == nil {
		l.numbers = map[string]int32{}
	}
	all := make([]parquet.Value, page.NumValues())
	n, err := page.Values().ReadValues(all)
	if err != nil && err != io.EOF {
		return nil, err
	}
	return converted(values, all[:n], func(v parquet.Value) int32 {
		number, known := l.numbers[v.String()]
		if !known {
			number = int32(len(l.Texts))
			l.numbers[v.String()], l.Texts = number, append(l.Texts, v.String())
		}
		return number
	}), nil
}
