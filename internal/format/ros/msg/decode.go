package msg

import (
	"bytes"
	"errors"
	"fmt"
)

// MaxValues is how many fields, strings and nested messages one message may
// hold. An array of numbers counts as one.
const MaxValues = 1 << 20

// ErrShort says that a message ends before its definition does.
var ErrShort = errors.New("the message is shorter than its definition requires")

// Decoder decodes one message at a time, reusing its memory. The zero value is ready.
type Decoder struct {
	data      []byte
	at        int
	cdr       bool
	bigEndian bool
	values    []Value
	budget    int
}

// Decode returns a view of data that is valid until the decoder's next use.
// With ErrShort, the result still holds the fields that came before the end.
func (d *Decoder) Decode(s *Schema, data []byte) (Value, error) {
	*d = Decoder{data: data, cdr: s.wire == CDR, values: d.values[:0]}
	// Empty messages take no bytes in ROS 1, so the data alone does not bound the work.
	d.budget = min(MaxValues, MaxDepth*(len(data)+MaxDepth))
	if d.cdr {
		if len(data) < 4 {
			return Value{}, ErrShort
		}
		if data[0] != 0 || data[1] > 1 {
			return Value{}, fmt.Errorf("the message starts with %#x, which is not plain CDR", data[:2])
		}
		d.data, d.bigEndian = data[4:], data[1] == 0
	}
	var root Value
	err := d.element(&s.root, &root)
	return root, err
}

// take returns count items of the given size, which CDR aligns to that size.
func (d *Decoder) take(count, size int) ([]byte, error) {
	if d.cdr && count > 0 {
		d.at += -d.at & (size - 1)
	}
	if count*size > len(d.data)-d.at {
		return nil, ErrShort
	}
	d.at += count * size
	return d.data[d.at-count*size : d.at], nil
}

func (d *Decoder) count() (int, error) {
	raw, err := d.take(1, 4)
	if err != nil {
		return 0, err
	}
	return int(unsigned(raw, d.bigEndian)), nil
}

func (d *Decoder) allocate(n int) ([]Value, error) {
	d.budget -= n
	if d.budget < 0 {
		return nil, fmt.Errorf("the message declares more values than its size allows, or than the limit of %d", MaxValues)
	}
	if n > cap(d.values)-len(d.values) {
		d.values = make([]Value, 0, max(n, 2*cap(d.values)))
	}
	start := len(d.values)
	d.values = d.values[:start+n]
	clear(d.values[start:])
	return d.values[start:], nil
}

func (d *Decoder) field(f *field, v *Value) (err error) {
	count := f.length
	if count == single {
		return d.element(f, v)
	}
	if count == variable {
		if count, err = d.count(); err != nil {
			return err
		}
	}
	if size := width[f.kind]; size > 0 {
		raw, err := d.take(count, size)
		if err == nil {
			*v = Value{field: f, array: true, bigEndian: d.bigEndian, raw: raw}
		}
		return err
	}
	if empty := f.kind == kindMessage && len(f.message.fields) == 0; !empty && count > len(d.data)-d.at {
		return ErrShort
	}
	*v = Value{field: f, array: true}
	v.items, err = d.allocate(count)
	for i := 0; i < count && err == nil; i++ {
		err = d.element(f, &v.items[i])
	}
	return err
}

func (d *Decoder) element(f *field, v *Value) (err error) {
	count, size := 1, width[f.kind]
	switch f.kind {
	case kindMessage:
		*v = Value{field: f}
		if len(f.message.fields) == 0 && d.cdr {
			_, err = d.take(1, 1) // ROS 2 gives an empty message a placeholder byte
			return err
		}
		v.items, err = d.allocate(len(f.message.fields))
		for i := 0; i < len(v.items) && err == nil; i++ {
			err = d.field(&f.message.fields[i], &v.items[i])
		}
		return err
	case kindString:
		count, err = d.count()
		size = 1
	case kindWideString:
		count, err = d.count()
		size = 4
	}
	if err != nil {
		return err
	}
	raw, err := d.take(count, size)
	if err != nil {
		return err
	}
	if f.kind == kindString && d.cdr {
		raw = bytes.TrimSuffix(raw, []byte{0})
	}
	*v = Value{field: f, bigEndian: d.bigEndian, raw: raw}
	return nil
}
