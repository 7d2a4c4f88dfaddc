package imagefile

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
)

// This is DEFLATE (RFC 1951) for data whose size is known, with all of it in memory.
// The libraries stream, a byte at a time, and a photograph is nearly all single bytes.

const (
	// lookupBits are taken in one look, which often finds two literals.
	lookupBits     = 11
	longestSymbol  = 15 // bits
	endOfBlock     = 256
	literalSymbols = 288 // with the end and the lengths of matches
	offsetSymbols  = 32
	// inputPadding and outputPadding let whole words be read and written, and the longest match be copied.
	inputPadding, outputPadding = 32, 258 + 8
)

var errDeflate = errors.New("the compressed data is damaged")

// symbol is what a code stands for.
type symbol struct {
	// value is one or two literals, or the least length or offset of a match.
	value  uint16
	length uint8 // of the code; 0 if there is no short one
	kind   uint8
}

// The kinds of symbols. That of a length or an offset is numberKind plus its extra bits.
const noKind, oneLiteral, twoLiterals, endKind, numberKind = 0, 1, 2, 3, 4

// alphabet decodes a canonical Huffman code, whose bits come lowest first.
type alphabet struct {
	short [1 << lookupBits]symbol
	// counts has the number of codes of each length, and sorted their symbols in order.
	counts [longestSymbol + 1]int
	sorted []symbol
}

func literalOrLength(i int) symbol {
	const longestMatch, itsSymbol = 258, 285
	switch n := i - endOfBlock - 1; {
	case i < endOfBlock:
		return symbol{value: uint16(i), kind: oneLiteral}
	case i == endOfBlock:
		return symbol{kind: endKind}
	case i < itsSymbol:
		return rangeOfNumbers(n, 4, 3)
	case i == itsSymbol:
		return symbol{value: longestMatch, kind: numberKind}
	}
	return symbol{}
}

func offsetOf(i int) symbol {
	if i >= offsetSymbols-2 {
		return symbol{}
	}
	return rangeOfNumbers(i, 2, 1)
}

// rangeOfNumbers is the nth of the ranges that start at least. After the first two groups, each group's are twice as wide.
func rangeOfNumbers(n, group, least int) symbol {
	extra := max(0, n/group-1)
	return symbol{value: uint16(least + (n-extra*group)<<extra), kind: uint8(numberKind + extra)}
}

// build takes each symbol's code length, and reports false if there are too many short ones.
func (a *alphabet) build(lengths []uint8, meaning func(int) symbol) bool {
	*a = alphabet{sorted: a.sorted[:0]}
	code := 0
	for length := uint8(1); length <= longestSymbol; length++ {
		code *= 2
		for i, own := range lengths {
			if own != length {
				continue
			}
			s := meaning(i)
			s.length = length
			a.sorted = append(a.sorted, s)
			a.counts[length]++
			for at := int(bits.Reverse16(uint16(code)) >> (16 - length)); length <= lookupBits && at < len(a.short); at += 1 << length {
				a.short[at] = s
			}
			code++
		}
		if code > 1<<length {
			return false
		}
	}
	return true
}

// pairLiterals lets one look find two literals whose codes are short enough.
func (a *alphabet) pairLiterals() {
	// Going down, the entry for the bits after a literal has not been paired yet.
	for at := len(a.short) - 1; at >= 0; at-- {
		first := a.short[at]
		second := a.short[at>>first.length]
		if first.kind == oneLiteral && second.kind == oneLiteral && first.length+second.length <= lookupBits {
			a.short[at] = symbol{first.value | second.value<<8, first.length + second.length, twoLiterals}
		}
	}
}

func (a *alphabet) find(word uint64) symbol {
	if s := a.short[word%(1<<lookupBits)]; s.length > 0 {
		return s
	}
	return a.findLong(word)
}

func (a *alphabet) findLong(word uint64) symbol {
	place, passed := 0, 0 // among the codes of the current length, and before those
	for _, count := range a.counts[1:] {
		place = 2*place + int(word&1)
		if place < count {
			return a.sorted[passed+place]
		}
		place, passed, word = place-count, passed+count, word>>1
	}
	return symbol{}
}

// inflater holds what one decoding leaves for the next.
type inflater struct {
	input, output     []byte
	literals, offsets alphabet
	// at counts the bits that have been read, and written the bytes.
	at      uint
	written int
}

// inflate returns the first size bytes of what z.input holds. They are valid until the next call.
func (z *inflater) inflate(size int) ([]byte, error) {
	const stored, fixed, dynamic = 0, 1, 2
	z.input = append(z.input, make([]byte, inputPadding)...)
	if cap(z.output) < size+outputPadding {
		z.output = make([]byte, size+outputPadding)
	}
	z.output, z.at, z.written = z.output[:size+outputPadding], 0, 0
	for isLast := false; z.written < size; {
		if isLast {
			return nil, io.ErrUnexpectedEOF
		}
		isLast = z.take(1) == 1
		ok := false
		switch z.take(2) {
		case stored:
			ok = z.copyStored(size)
		case fixed:
			ok = z.useFixedCodes() && z.decodeBlock(size)
		case dynamic:
			ok = z.readCodes() && z.decodeBlock(size)
		}
		if z.isPastEnd(z.at) {
			return nil, io.ErrUnexpectedEOF
		} else if !ok {
			return nil, errDeflate
		}
	}
	return z.output[:size], nil
}

func (z *inflater) isPastEnd(at uint) bool { return at > 8*uint(len(z.input)-inputPadding) }

// wordAt returns 57 bits or more.
func wordAt(input []byte, at uint) uint64 {
	return binary.LittleEndian.Uint64(input[at/8:at/8+8]) >> (at % 8)
}

func (z *inflater) take(count uint) int {
	value := wordAt(z.input, z.at) % (1 << count)
	z.at += count
	return int(value)
}

func (z *inflater) copyStored(size int) bool {
	z.at = (z.at + 7) &^ 7
	length, complement := z.take(16), z.take(16)
	start, wanted := z.at/8, uint(min(length, size-z.written))
	z.at += 8 * wanted
	if length+complement != 0xffff || z.isPastEnd(z.at) {
		return false
	}
	z.written += copy(z.output[z.written:], z.input[start:start+wanted])
	return true
}

func (z *inflater) useFixedCodes() bool {
	var lengths []uint8
	for _, run := range [][2]int{{144, 8}, {112, 9}, {24, 7}, {8, 8}, {offsetSymbols, 5}} {
		lengths = appendRun(lengths, run[0], uint8(run[1]))
	}
	return z.useCodes(lengths, literalSymbols)
}

func appendRun(lengths []uint8, count int, length uint8) []uint8 {
	for range count {
		lengths = append(lengths, length)
	}
	return lengths
}

func (z *inflater) useCodes(lengths []uint8, literals int) bool {
	ok := z.literals.build(lengths[:literals], literalOrLength) && z.offsets.build(lengths[literals:], offsetOf)
	z.literals.pairLiterals()
	return ok
}

// readCodes reads a block's code lengths, which are themselves coded.
func (z *inflater) readCodes() bool {
	const repeatLast, fewZeros, manyZeros = 16, 17, 18
	literals, offsets, listed := endOfBlock+1+z.take(5), 1+z.take(5), 4+z.take(4)
	var own [manyZeros + 1]uint8
	for _, i := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:listed] {
		own[i] = uint8(z.take(3))
	}
	code := &z.offsets // not yet needed
	if !code.build(own[:], func(i int) symbol { return symbol{value: uint16(i), kind: numberKind} }) {
		return false
	}
	lengths := make([]uint8, 0, literalSymbols+offsetSymbols)
	for len(lengths) < literals+offsets && !z.isPastEnd(z.at) {
		s := code.find(wordAt(z.input, z.at))
		z.at += uint(s.length)
		switch {
		case s.kind == noKind || s.value == repeatLast && len(lengths) == 0:
			return false
		case s.value == repeatLast:
			lengths = appendRun(lengths, 3+z.take(2), lengths[len(lengths)-1])
		case s.value == fewZeros:
			lengths = appendRun(lengths, 3+z.take(3), 0)
		case s.value == manyZeros:
			lengths = appendRun(lengths, 11+z.take(7), 0)
		default:
			lengths = append(lengths, uint8(s.value))
		}
	}
	return len(lengths) == literals+offsets && z.useCodes(lengths, literals)
}

// decodeBlock stops at the block's end, or once size bytes are written.
func (z *inflater) decodeBlock(size int) bool {
	for {
		z.copyLiterals(size)
		if z.written >= size || z.isPastEnd(z.at) {
			return true
		}
		word := wordAt(z.input, z.at)
		switch s := z.literals.find(word); s.kind {
		case noKind:
			return false
		case endKind:
			z.at += uint(s.length)
			return true
		case oneLiteral:
			z.output[z.written] = byte(s.value)
			z.at, z.written = z.at+uint(s.length), z.written+1
		default:
			length, used := s.number(word)
			word >>= used & 63
			s = z.offsets.find(word)
			offset, more := s.number(word)
			z.at += used + more
			if s.kind == noKind || offset > z.written {
				return false
			}
			repeat(z.output, z.written, offset, length)
			z.written += length
		}
	}
}

// copyLiterals goes on while the codes are short ones of literals. It is where the time goes.
func (z *inflater) copyLiterals(size int) {
	input, output, at, written := z.input, z.output, z.at, z.written
	end, ahead := 8*uint(len(input)-inputPadding), wordAt(input, at)
	for written < size && at <= end {
		// The code is looked up in what the last load left over, so as not to wait for this one.
		s := &z.literals.short[ahead%(1<<lookupBits)]
		if s.kind != oneLiteral && s.kind != twoLiterals {
			break
		}
		ahead = wordAt(input, at) >> (s.length & 63)
		binary.LittleEndian.PutUint16(output[written:written+2], s.value)
		at, written = at+uint(s.length), written+int(s.kind)
	}
	z.at, z.written = at, written
}

// number adds the extra bits that follow the symbol's code in word, and counts the bits of both.
func (s symbol) number(word uint64) (value int, used uint) {
	extra := uint(s.kind-numberKind) & 15
	return int(s.value) + int(word>>(s.length&63)&(1<<extra-1)), uint(s.length) + extra
}

// repeat copies a match, which may overlap itself, and perhaps a few bytes more.
func repeat(output []byte, at, offset, length int) {
	from, end := at-offset, at+length
	for ; at < end && at-from < 8; at += at - from { // doubling a short period until words can be copied
		binary.LittleEndian.PutUint64(output[at:], binary.LittleEndian.Uint64(output[from:]))
	}
	for ; at < end; at, from = at+8, from+8 {
		binary.LittleEndian.PutUint64(output[at:], binary.LittleEndian.Uint64(output[from:]))
	}
}
