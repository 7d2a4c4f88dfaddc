package msg

import "math"

// Value is a decoded message, array, number or text. Asking for a part that is
// not there gives the zero Value, which has no parts, so look-ups can be chained.
type Value struct {
	field     *field
	array     bool
	bigEndian bool
	raw       []byte  // a number, an array of numbers, or text
	items     []Value // a message's fields, or an array of messages or texts
}

// Exists reports whether the value is there.
func (v Value) Exists() bool { return v.field != nil }

// IsNumber reports whether the value is one number or truth value.
func (v Value) IsNumber() bool { return v.Exists() && !v.array && width[v.field.kind] > 0 }

// IsText reports whether the value is one string.
func (v Value) IsText() bool {
	return v.Exists() && !v.array && (v.field.kind == kindString || v.field.kind == kindWideString)
}

// Type returns the name of a message's type, or "".
func (v Value) Type() string {
	if !v.Exists() || v.array || v.field.kind != kindMessage {
		return ""
	}
	return v.field.message.name
}

// Field returns a message's field.
func (v Value) Field(name string) Value {
	if !v.array {
		for _, item := range v.items {
			if item.Exists() && item.field.name == name {
				return item
			}
		}
	}
	return Value{}
}

// Len returns the length of an array, or 0.
func (v Value) Len() int {
	switch {
	case !v.array:
		return 0
	case width[v.field.kind] > 0:
		return len(v.raw) / width[v.field.kind]
	}
	return len(v.items)
}

// Index returns an element of an array.
func (v Value) Index(i int) Value {
	if i < 0 || i >= v.Len() {
		return Value{}
	}
	if size := width[v.field.kind]; size > 0 {
		return Value{field: v.field, bigEndian: v.bigEndian, raw: v.raw[i*size:][:size]}
	}
	return v.items[i]
}

// Number returns a number, or NaN if the value is none.
func (v Value) Number() float64 {
	if !v.IsNumber() {
		return math.NaN()
	}
	bits := unsigned(v.raw, v.bigEndian)
	switch v.field.kind {
	case kindFloat32:
		return float64(math.Float32frombits(uint32(bits)))
	case kindFloat64:
		return math.Float64frombits(bits)
	case kindInt8, kindInt16, kindInt32, kindInt64:
		unused := 64 - 8*len(v.raw)
		return float64(int64(bits<<unused) >> unused)
	}
	return float64(bits)
}

// Text returns a string, or "" if the value is none.
func (v Value) Text() string {
	if !v.IsText() {
		return ""
	}
	if v.field.kind == kindString {
		return string(v.raw)
	}
	runes := make([]rune, len(v.raw)/4)
	for i := range runes {
		runes[i] = rune(unsigned(v.raw[4*i:][:4], v.bigEndian))
	}
	return string(runes)
}

// Bytes returns an array of bytes without copying it.
func (v Value) Bytes() []byte {
	if !v.array || width[v.field.kind] != 1 {
		return nil
	}
	return v.raw
}

// Stamp returns the time in a message's header in nanoseconds, or 0 if it has none.
func (v Value) Stamp() int64 {
	stamp := v.Field("header").Field("stamp")
	if len(stamp.items) != 2 || !stamp.items[0].IsNumber() || !stamp.items[1].IsNumber() {
		return 0
	}
	return int64(stamp.items[0].Number())*1e9 + int64(stamp.items[1].Number())
}

func unsigned(raw []byte, bigEndian bool) (bits uint64) {
	for i, b := range raw {
		if bigEndian {
			bits = bits<<8 | uint64(b)
		} else {
			bits |= uint64(b) << (8 * i)
		}
	}
	return bits
}
