package table

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"example.com/diffeolab/internal/store/parquetcolumn"
)

// Write stores t at path as Parquet, with an optional column per column.
func (t *Table) Write(path string) error {
	schema, kinds, err := t.schema()
	if err != nil {
		return err
	}
	var file bytes.Buffer
	w := parquet.NewWriter(&file, schema, parquet.CreatedBy("diffeolab", "", ""),
		parquet.Compression(&parquet.Snappy), parquet.KeyValueMetadata(versionKey, version),
		parquet.KeyValueMetadata(simulatedKey, strconv.FormatBool(t.Simulated)))
	row := make(parquet.Row, len(kinds))
	for i := range t.Len() {
		for j, c := range t.Columns {
			row[j] = toParquet(c.Values[i], kinds[j], j)
		}
		if _, err := w.WriteRows([]parquet.Row{row}); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o644)
}

// The keys of the footer, and the version of the format.
const (
	versionKey   = "diffeolab.table"
	simulatedKey = "diffeolab.simulated"
	version      = "1"
)

func (t *Table) schema() (*parquet.Schema, []Kind, error) {
	root := orderedGroup{Group: parquet.Group{}}
	kinds := make([]Kind, len(t.Columns))
	for i, c := range t.Columns {
		if len(c.Values) != t.Len() {
			return nil, nil, fmt.Errorf("column %q has %d rows, but %q has %d", c.Name, len(c.Values), t.Columns[0].Name, t.Len())
		}
		if t.Index(c.Name) != i {
			return nil, nil, fmt.Errorf("two columns are named %q", c.Name)
		}
		kinds[i] = c.Kind()
		node := parquet.Optional(leaves[kinds[i]])
		root.Group[c.Name] = node
		root.fields = append(root.fields, parquet.Group{c.Name: node}.Fields()...)
	}
	return parquet.NewSchema("table", root), kinds, nil
}

// orderedGroup keeps the order of columns, which parquet.Group would sort.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// leaves has the Parquet type of each kind of column.
var leaves = [...]parquet.Node{
	KindNull: parquet.Leaf(parquet.DoubleType), KindFloat: parquet.Leaf(parquet.DoubleType),
	KindBool: parquet.Leaf(parquet.BooleanType), KindInt: parquet.Int(64), KindText: parquet.String(),
}

func toParquet(v Value, kind Kind, column int) parquet.Value {
	var p parquet.Value
	switch {
	case v.IsNull():
		return p.Level(0, 0, column)
	case kind == KindBool:
		p = parquet.BooleanValue(v.Int() != 0)
	case kind == KindInt:
		p = parquet.Int64Value(v.Int())
	case kind == KindFloat:
		p = parquet.DoubleValue(v.Float())
	default:
		p = parquet.ByteArrayValue([]byte(v.String()))
	}
	return p.Level(0, 1, column)
}

// Read loads a Parquet file whose columns are neither lists nor nested.
func Read(path string) (*Table, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func decode(data []byte) (*Table, error) {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	if found, ok := file.Lookup(versionKey); ok && found != version {
		return nil, fmt.Errorf("the table has format version %s, and this diffeolab reads version %s", found, version)
	}
	simulated, _ := file.Lookup(simulatedKey)
	t := &Table{Simulated: simulated == "true"}
	for i, field := range file.Schema().Fields() {
		if !field.Leaf() || field.Repeated() {
			return nil, fmt.Errorf("column %q holds lists or records, not single values", field.Name())
		}
		c := Column{Name: field.Name()}
		err := parquetcolumn.Each(file, i, func(p parquet.Value) error {
			c.Values = append(c.Values, fromParquet(p))
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
		if int64(len(c.Values)) != file.NumRows() {
			return nil, fmt.Errorf("column %q has %d rows, but the footer says %d", c.Name, len(c.Values), file.NumRows())
		}
		t.Columns = append(t.Columns, c)
	}
	return t, nil
}

func fromParquet(p parquet.Value) Value {
	number, isNumber := parquetcolumn.Number(&p)
	switch {
	case p.IsNull():
		return Value{}
	case p.Kind() == parquet.Boolean:
		return Bool(p.Boolean())
	case p.Kind() == parquet.Int64:
		return Int(p.Int64()) // a float would round it
	case p.Kind() == parquet.Int32:
		return Int(p.Int32())
	case isNumber:
		return Float(number)
	}
	return Text(p.String())
}
