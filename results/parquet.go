package results

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go"
)

// ordered is a group that keeps its columns' order, which parquet.Group sorts.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

const (
	// groupRows is the number of rows after which a row group ends with its part. A writer holds a group in memory.
	groupRows = 1 << 18
	// batchRows is how many values go to the library at once, which keeps them in the processor's cache.
	batchRows = 4096
	// pageBytes is the library's own default. It allocates that for each column, so a small table asks for less.
	pageBytes, leastPageBytes = 1 << 18, 1 << 11
)

// Parquet encodes the table, with the given entries in its footer.
func (t *Table) Parquet(footer map[string]string) ([]byte, error) {
	var file bytes.Buffer
	err := t.Stream().WriteParquet(&file, footer)
	return file.Bytes(), err
}

// WriteParquet encodes the stream, with the given entries in its footer.
func (s Stream) WriteParquet(w io.Writer, footer map[string]string) error {
	writer := parquet.NewWriter(w, s.parquetOptions(footer)...)
	batch := make([]parquet.Value, min(batchRows, s.Len))
	pending := 0
	for part, err := range s.Parts {
		if err != nil {
			return err
		}
		for index, to := range writer.ColumnWriters() {
			if err := part.Columns[index].writeParquet(to, index, batch); err != nil {
				return err
			}
		}
		pending += part.Len()
		if pending >= groupRows {
			if err := writer.Flush(); err != nil {
				return err
			}
			pending = 0
		}
	}
	return writer.Close()
}

func (s Stream) parquetOptions(footer map[string]string) []parquet.WriterOption {
	leaves := map[Type]parquet.Node{
		Int:   parquet.Int(64),
		Float: parquet.Leaf(parquet.DoubleType),
		Bool:  parquet.Leaf(parquet.BooleanType),
		Text:  parquet.Encoded(parquet.String(), &parquet.Plain), // fastparquet cannot read the default encoding.
	}
	var schema ordered
	for _, c := range s.Head.Columns {
		alone := parquet.Group{c.Name: parquet.Optional(leaves[c.Type])}
		schema.fields = append(schema.fields, alone.Fields()...)
	}
	options := []parquet.WriterOption{
		parquet.NewSchema("boundlab", schema),
		parquet.Compression(&parquet.Snappy),
		parquet.DataPageVersion(1),
		parquet.PageBufferSize(min(pageBytes, 2*s.Len+leastPageBytes)),
		parquet.KeyValueMetadata(RolesEntry, s.Head.encodeRoles()),
	}
	for _, key := range slices.Sorted(maps.Keys(footer)) {
		options = append(options, parquet.KeyValueMetadata(key, footer[key]))
	}
	return options
}

// writeParquet hands over the values a batch at a time.
func (c *Column) writeParquet(to *parquet.ColumnWriter, index int, batch []parquet.Value) error {
	for from := 0; from < c.Len(); from += len(batch) {
		batch = batch[:min(len(batch), c.Len()-from)]
		for i := range batch {
			batch[i] = c.parquetValue(from+i, index)
		}
		if _, err := to.WriteRowValues(batch); err != nil {
			return err
		}
	}
	return nil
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
		text := c.Texts[row]
		v = parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(text), len(text))) // The writer only copies it.
	}
	return v.Level(0, 1, index)
}
