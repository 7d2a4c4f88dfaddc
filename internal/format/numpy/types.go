package numpy

import (
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Type is a dtype. The zero Type stands for those that are not read: objects, records and complex numbers.
type Type struct {
	// Kind is NumPy's letter: b, i, u or f for numbers, M or m for times, and S or U for text.
	Kind byte
	Size int
	// Unit is what times count.
	Unit time.Duration

	code  string
	order binary.ByteOrder
}

var (
	typeCode = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[<>|=](?:([biuf])([1248])|([SU])([1-9]\d{0,5})|([Mm])(8)\[(\w+)\])$`)
	})
	timeUnits = map[string]time.Duration{
		"D": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second,
		"ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond,
	}
)

func typeOf(description string) Type {
	code := strings.Trim(description, `'"`)
	parts := typeCode().FindStringSubmatch(code)
	if parts == nil || code[1:] == "f1" || parts[7] != "" && timeUnits[parts[7]] == 0 {
		return Type{}
	}
	t := Type{Kind: code[1], Unit: timeUnits[parts[7]], code: code, order: binary.LittleEndian}
	t.Size, _ = strconv.Atoi(parts[2] + parts[4] + parts[6])
	if t.Kind == 'U' {
		t.Size *= 4
	}
	if code[0] == '>' {
		t.order = binary.BigEndian
	}
	return t
}

// IsText reports whether values are read with Text, and not with Number.
func (t Type) IsText() bool { return t.Kind == 'S' || t.Kind == 'U' }

// Text reads a string, which is padded with zeros.
func (t Type) Text(value []byte) string {
	if t.Kind == 'S' {
		return strings.TrimRight(string(value), "\x00")
	}
	var runes []rune
	for unit := range slices.Chunk(value, 4) {
		runes = append(runes, rune(t.order.Uint32(unit)))
	}
	return strings.TrimRight(string(runes), "\x00")
}

// Bits reads the first value as an unsigned integer.
func (t Type) Bits(value []byte) uint64 {
	switch t.Size {
	case 1:
		return uint64(value[0])
	case 2:
		return uint64(t.order.Uint16(value))
	case 4:
		return uint64(t.order.Uint32(value))
	}
	return t.order.Uint64(value)
}

// Number reads the first value. NumPy's "not a time" is NaN.
func (t Type) Number(value []byte) float64 {
	bits, spare := t.Bits(value), 64-8*t.Size
	switch {
	case t.Kind == 'u' || t.Kind == 'b':
		return float64(bits)
	case t.Unit != 0 && int64(bits) == math.MinInt64:
		return math.NaN()
	case t.Kind != 'f':
		return float64(int64(bits<<spare) >> spare)
	case t.Size == 2:
		return Half(uint16(bits))
	case t.Size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// Half reads a 16-bit float: a sign, five bits of exponent and ten of fraction. Arrow's conversion loses the subnormal ones.
func Half(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// Layout is how an array holds one image.
type Layout struct {
	Width, Height, Channels int
	// Planar says that the channels come first, as PyTorch has them.
	Planar bool
}

// LayoutOf recognises the shape of an image: height × width, with one, three or four channels before or after.
func LayoutOf(shape []int) (Layout, bool) {
	const leastSide = 8 // smaller matrices are poses, joints or key points
	isChannels := func(n int) bool { return n == 1 || n == 3 || n == 4 }
	switch {
	case len(shape) == 2:
		return Layout{shape[1], shape[0], 1, false}, min(shape[0], shape[1]) >= leastSide
	case len(shape) == 3 && isChannels(shape[2]):
		return Layout{shape[1], shape[0], shape[2], false}, min(shape[0], shape[1]) > 4
	case len(shape) == 3 && isChannels(shape[0]):
		return Layout{shape[2], shape[1], shape[0], true}, min(shape[1], shape[2]) > 4
	}
	return Layout{}, false
}

// HoldsFrames reports whether each of an array's rows is an image.
func (h Header) HoldsFrames() bool {
	_, ok := LayoutOf(h.Shape[min(1, len(h.Shape)):])
	return ok && h.Type.Size > 0 && !h.Type.IsText()
}
