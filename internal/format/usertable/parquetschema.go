package usertable

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"example.com/diffeolab/internal/format/numpy"
	"example.com/diffeolab/internal/store/parquetcolumn"
	"example.com/diffeolab/internal/store/parquetfile"
)

// leaf is a Parquet column of values, with what the groups around it mean.
type leaf struct {
	*parquet.Column
	element format.SchemaElement
	name    string // without the levels that only mark a list
	// lists has, for each list around it, the definition level from which that list has an entry.
	lists []int
	inMap bool
}

// leavesOf walks a file's schema, whose elements the footer lists depth first.
func leavesOf(file *parquetfile.File) (leaves []leaf) {
	elements := file.Metadata().Schema[1:]
	var walk func(parent leaf, unnamed int)
	walk = func(parent leaf, unnamed int) {
		for _, column := range parent.Columns() {
			l, skip := parent, max(0, unnamed-1)
			l.Column, l.element, elements = column, elements[0], elements[1:]
			if unnamed == 0 {
				l.name = strings.TrimPrefix(parent.name+"."+column.Name(), ".")
			}
			if column.Repeated() {
				l.lists = append(slices.Clone(parent.lists), column.MaxDefinitionLevel())
			}
			l.inMap = l.inMap || is[*format.MapType](l, deprecated.Map, deprecated.MapKeyValue)
			if is[*format.ListType](l, deprecated.List) && len(column.Columns()) == 1 {
				skip = listLevels(column)
			}
			if column.Leaf() {
				leaves = append(leaves, l)
			}
			walk(l, skip)
		}
	}
	walk(leaf{Column: file.Root()}, 0)
	return leaves
}

// is reports whether a column has a logical type, or one of the annotations that came before those.
func is[Logical format.LogicalTypeValue](l leaf, converted ...deprecated.ConvertedType) bool {
	_, ok := l.element.LogicalType.Value.(Logical)
	return ok || l.element.ConvertedType.Valid && slices.Contains(converted, l.element.ConvertedType.V)
}

// listLevels counts the levels between a list and its entries' own fields, by the specification's rules for older writers.
func listLevels(list *parquet.Column) int {
	repeated := list.Columns()[0]
	if len(repeated.Columns()) != 1 || repeated.Name() == "array" || repeated.Name() == list.Name()+"_tuple" {
		return 1
	}
	return 2
}

// meaning says how a column's values are read. With neither function, they are bytes.
type meaning struct {
	text     func(parquet.Value) string
	number   func(parquet.Value) float64
	unit     time.Duration
	isLong   bool // a 64-bit integer
	unsigned bool
}

func (l leaf) meaning() meaning {
	kind := l.Type().Kind()
	m := meaning{isLong: kind == parquet.Int64}
	m.number = func(v parquet.Value) float64 { number, _ := parquetcolumn.Number(&v); return number }
	var logical format.LogicalTypeValue
	if known := l.Type().LogicalType(); known != nil {
		logical = known.Value
	}
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return meaning{text: func(v parquet.Value) string { return clean(string(v.ByteArray())) }}
	case *format.UUIDType:
		return meaning{text: func(v parquet.Value) string { return uuid.UUID(v.ByteArray()).String() }}
	case *format.DecimalType:
		return meaning{number: func(v parquet.Value) float64 { return decimal(v, logical.Scale) }}
	case *format.NullType:
		return m
	case *format.DateType:
		m.unit = 24 * time.Hour
	case *format.TimeType:
		m.unit = unitOf(logical.Unit)
	case *format.TimestampType:
		m.unit = unitOf(logical.Unit)
	case *format.IntType:
		m.unsigned = !logical.IsSigned
	}
	switch {
	case is[*format.Float16Type](l):
		m.number = func(v parquet.Value) float64 { return numpy.Half(binary.LittleEndian.Uint16(v.ByteArray())) }
	case kind == parquet.ByteArray || kind == parquet.FixedLenByteArray:
		return meaning{}
	case kind == parquet.Int96:
		m.number, m.unit = julianNanoseconds, time.Nanosecond
	case m.unsigned && m.isLong:
		m.number = func(v parquet.Value) float64 { return float64(v.Uint64()) }
	case m.unsigned || kind == parquet.Boolean:
		m.number = func(v parquet.Value) float64 { return float64(v.Uint32()) }
	}
	return m
}

func unitOf(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.MicroSeconds:
		return time.Microsecond
	}
	return time.Nanosecond
}

// decimal reads an integer, or big-endian bytes in two's complement, times 10^−scale.
func decimal(v parquet.Value, scale int32) float64 {
	const mostBytes = 128 // more digits than a float64's range
	unscaled := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		unscaled.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		unscaled.SetInt64(v.Int64())
	default:
		digits := v.ByteArray()
		if len(digits) > mostBytes {
			return math.NaN()
		}
		unscaled.SetBytes(digits)
		if len(digits) > 0 && digits[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
		}
	}
	number, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", unscaled, -scale), 64)
	return number
}

// julianNanoseconds reads Impala's and Spark's timestamp, a time of day and a Julian day, as nanoseconds since 1970.
func julianNanoseconds(v parquet.Value) float64 {
	const julian1970 = 2440588
	words := v.Int96()
	return float64(int(int32(words[2]))-julian1970)*float64(24*time.Hour) + float64(words.Int64())
}

// durationUnits returns the units of the columns that Arrow calls durations,
// such as pandas' timedeltas. Parquet has no such type, so only Arrow's schema
// in the footer tells. Arrow's own reader of it refuses the types that are newer than itself.
func durationUnits(file *parquetfile.File) map[string]time.Duration {
	// The places of fields in the tables of Arrow's Message.fbs and Schema.fbs, and the code of the type.
	const messageHeader, schemaFields, fieldName, fieldTypeCode, fieldType, durationUnit = 8, 6, 4, 8, 10, 4
	const durationCode, prefixBytes, defaultUnit = 18, 8, 1
	text, _ := file.Lookup("ARROW:schema")
	data, _ := base64.StdEncoding.DecodeString(text)
	if len(data) <= prefixBytes || binary.LittleEndian.Uint32(data) != math.MaxUint32 {
		return nil
	}
	data = data[prefixBytes:]
	message := flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}
	place := func(t flatbuffers.Table, field flatbuffers.VOffsetT) flatbuffers.UOffsetT {
		return flatbuffers.UOffsetT(t.Offset(field))
	}
	var schema, duration flatbuffers.Table
	message.Union(&schema, place(message, messageHeader))
	units, fields := map[string]time.Duration{}, place(schema, schemaFields)
	for i := range flatbuffers.UOffsetT(min(schema.VectorLen(fields), MaxColumns)) {
		field := flatbuffers.Table{Bytes: data, Pos: schema.Indirect(schema.Vector(fields) + 4*i)}
		if field.GetByteSlot(fieldTypeCode, 0) == durationCode {
			field.Union(&duration, place(field, fieldType))
			all := []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}
			units[field.String(field.Pos+place(field, fieldName))] = all[duration.GetInt16Slot(durationUnit, defaultUnit)]
		}
	}
	return units
}
