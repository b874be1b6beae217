package results

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"
)

// ordered is a group that keeps its columns' order, which parquet.Group sorts.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

// Parquet encodes the table, with the given entries in its footer.
func (t *Table) Parquet(footer map[string]string) ([]byte, error) {
	leaves := map[Type]parquet.Node{
		Int: parquet.Int(64), Float: parquet.Leaf(parquet.DoubleType), Bool: parquet.Leaf(parquet.BooleanType),
		Text: parquet.Encoded(parquet.String(), &parquet.Plain), // fastparquet cannot read the default
	}
	var schema ordered
	for _, c := range t.Columns {
		schema.fields = append(schema.fields, parquet.Group{c.Name: parquet.Optional(leaves[c.Type])}.Fields()...)
	}
	options := []parquet.WriterOption{
		parquet.NewSchema("boundlab", schema), parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1),
		parquet.PageBufferSize(min(1<<18, 16*t.Len()+256)),
	}
	for _, key := range slices.Sorted(maps.Keys(footer)) {
		options = append(options, parquet.KeyValueMetadata(key, footer[key]))
	}
	var file bytes.Buffer
	writer := parquet.NewWriter(&file, options...)
	batch := make([]parquet.Value, 0, min(4096, t.Len()))
	for index, to := range writer.ColumnWriters() {
		for from := 0; from < t.Len(); from += len(batch) {
			batch = batch[:0]
			for row := from; row < min(t.Len(), from+cap(batch)); row++ {
				batch = append(batch, t.Columns[index].parquetValue(row, index))
			}
			if _, err := to.WriteRowValues(batch); err != nil {
				return nil, err
			}
		}
	}
	err := writer.Close()
	return file.Bytes(), err
}

// parquetValue sets the definition level itself, or else zero would be written as NULL.
func (c *Column) parquetValue(row, index int) (v parquet.Value) {
	switch {
	case c.Null[row]:
		return v.Level(0, 0, index)
	case c.Type == Float:
		v = parquet.DoubleValue(c.Floats[row])
	case c.Type == Int:
		v = parquet.Int64Value(c.Ints[row])
	case c.Type == Bool:
		v = parquet.BooleanValue(c.Ints[row] != 0)
	default:
		v = parquet.ByteArrayValue([]byte(c.Texts[row]))
	}
	return v.Level(0, 1, index)
}

// maxCells bounds what a Parquet file may expand to.
const maxCells = 1 << 29

// ReadParquet decodes the flat columns of any writer's file, and returns its footer's entries.
func ReadParquet(content []byte) (t *Table, footer map[string]string, err error) {
	defer func() { // the library panics on some damaged files
		if cause := recover(); cause != nil {
			err = fmt.Errorf("damaged Parquet file: %v", cause)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, nil, err
	}
	fields := file.Schema().Fields()
	if float64(file.NumRows())*float64(len(fields)) > maxCells {
		return nil, nil, fmt.Errorf("%d rows of %d columns are over the limit of %d cells", file.NumRows(), len(fields), maxCells)
	}
	if err := checkPages(content, file.Metadata()); err != nil {
		return nil, nil, err
	}
	t, footer = &Table{}, map[string]string{}
	for _, entry := range file.Metadata().KeyValueMetadata {
		footer[entry.Key] = entry.Value
	}
	for index, field := range fields {
		if !field.Leaf() || field.Repeated() {
			return nil, nil, fmt.Errorf("column %q is nested: save one value in each cell", field.Name())
		}
		kind, add := converter(field.Type(), file.Metadata().Schema[1+index].LogicalType)
		c := t.Add(Field{Name: field.Name(), Type: kind})
		c.grow(max(0, min(int(file.NumRows()), len(content)/len(fields)))) // no more than the file could fill, whatever it claims
		for _, group := range file.RowGroups() {
			if err := readChunk(group.ColumnChunks()[index], c, add, int(file.NumRows())); err != nil {
				return nil, nil, fmt.Errorf("column %q: %w", c.Name, err)
			}
		}
		if int64(c.Len()) != file.NumRows() {
			return nil, nil, fmt.Errorf("column %q has %d of the file's %d rows", c.Name, c.Len(), file.NumRows())
		}
	}
	return t, footer, nil
}

func readChunk(chunk parquet.ColumnChunk, c *Column, add func(*Column, parquet.Value), rows int) (err error) {
	reader := parquet.NewColumnChunkValueReader(chunk)
	defer func() { err = cmp.Or(err, reader.Close()) }()
	batch := make([]parquet.Value, max(1, min(rows, 1024)))
	for c.Len() <= rows {
		count, err := reader.ReadValues(batch)
		for _, v := range batch[:count] {
			if v.IsNull() {
				c.Append(nil)
			} else {
				add(c, v)
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// converter chooses the column type for a Parquet type, and how to append its values.
func converter(t parquet.Type, logical format.LogicalType) (Type, func(*Column, parquet.Value)) {
	name := t.String()
	var precision, scale int
	_, notDecimal := fmt.Sscanf(name, "DECIMAL(%d,%d)", &precision, &scale)
	switch kind := t.Kind(); {
	case notDecimal == nil:
		return Float, func(c *Column, v parquet.Value) { c.AppendFloat(unscaled(v) / math.Pow10(scale)) }
	case logical.String() == "FLOAT16": // the library's own type does not say so
		return Float, func(c *Column, v parquet.Value) {
			c.AppendFloat(float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32()))
		}
	case kind == parquet.Double:
		return Float, func(c *Column, v parquet.Value) { c.AppendFloat(v.Double()) }
	case kind == parquet.Float:
		return Float, func(c *Column, v parquet.Value) { c.AppendFloat(float64(v.Float())) }
	case kind == parquet.Boolean:
		return Bool, func(c *Column, v parquet.Value) { c.Append(v.Boolean()) }
	case name == "INT(64,false)":
		return Float, func(c *Column, v parquet.Value) { c.AppendFloat(float64(v.Uint64())) }
	case strings.HasSuffix(name, ",false)") && kind == parquet.Int32:
		return Int, func(c *Column, v parquet.Value) { c.Append(int64(v.Uint32())) }
	case kind == parquet.Int32:
		return Int, func(c *Column, v parquet.Value) { c.Append(int64(v.Int32())) }
	case kind == parquet.Int64:
		return Int, func(c *Column, v parquet.Value) { c.Append(v.Int64()) }
	}
	return Text, func(c *Column, v parquet.Value) { c.Append(v.String()) }
}

// unscaled returns a decimal's digits. Long ones are big-endian two's complement.
func unscaled(v parquet.Value) float64 {
	switch v.Kind() {
	case parquet.Int32:
		return float64(v.Int32())
	case parquet.Int64:
		return float64(v.Int64())
	}
	raw := v.ByteArray()
	digits := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	x, _ := digits.Float64()
	return x
}
