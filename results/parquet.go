package results

import (
	"bytes"
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go"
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
