package results

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// maxCells bounds what a Parquet file may expand to.
const maxCells = 1 << 29

// A ParquetFile is any writer's file of flat columns, whose counts and sizes have been checked.
type ParquetFile struct {
	Fields []Field
	Footer map[string]string
	Rows   int

	groups   []parquet.RowGroup
	appender []func(*Column, parquet.Value)
}

// survive turns a panic into an error. The library panics on some damaged files.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("damaged Parquet file: %v", cause)
	}
}

// OpenParquet reads a file's footer.
func OpenParquet(content []byte) (_ *ParquetFile, err error) {
	defer survive(&err)
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	f, fields := &ParquetFile{Footer: map[string]string{}, Rows: int(file.NumRows()), groups: file.RowGroups()}, file.Schema().Fields()
	if float64(f.Rows)*float64(len(fields)) > maxCells {
		return nil, fmt.Errorf("%d rows of %d columns are over the limit of %d cells", f.Rows, len(fields), maxCells)
	}
	for index, field := range fields {
		if !field.Leaf() || field.Repeated() {
			return nil, fmt.Errorf("column %q is nested: save one value in each cell", field.Name())
		}
		kind, add := converter(field.Type(), file.Metadata().Schema[1+index].LogicalType)
		f.Fields, f.appender = append(f.Fields, Field{Name: field.Name(), Type: kind}), append(f.appender, add)
	}
	for _, entry := range file.Metadata().KeyValueMetadata {
		f.Footer[entry.Key] = entry.Value
	}
	return f, checkPages(content, file.Metadata())
}

// Column decodes one column whole.
func (f *ParquetFile) Column(index int) (c *Column, err error) {
	defer survive(&err)
	c = &Column{Field: f.Fields[index]}
	c.Grow(f.Rows)
	for _, group := range f.groups {
		reader := f.newReader(group, index)
		if err := cmp.Or(reader.read(c, int(group.NumRows())), reader.close()); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Parts counts the parts that can be scanned at once.
func (f *ParquetFile) Parts() int { return len(f.groups) }

// Scan visits some columns of one part, a few rows at a time, with the number of the first. The visit must not keep the columns.
func (f *ParquetFile) Scan(part int, indices []int, visit func(first int, columns []*Column) error) (err error) {
	defer survive(&err)
	first, step := 0, max(64, 1<<15/max(1, len(indices)))
	for _, group := range f.groups[:part] {
		first += int(group.NumRows())
	}
	readers := make([]*chunkReader, len(indices))
	columns := make([]*Column, len(indices))
	for i, index := range indices {
		readers[i], columns[i] = f.newReader(f.groups[part], index), &Column{Field: f.Fields[index]}
		defer func() { err = cmp.Or(err, readers[i].close()) }()
	}
	for end := first + int(f.groups[part].NumRows()); first < end && err == nil; first += step {
		for i, c := range columns {
			c.Null, c.Ints, c.Floats, c.Texts = c.Null[:0], c.Ints[:0], c.Floats[:0], c.Texts[:0]
			if err := readers[i].read(c, min(step, end-first)); err != nil {
				return err
			}
		}
		err = visit(first, columns)
	}
	return err
}

func readParquet(content []byte) (*Table, map[string]string, error) {
	file, err := OpenParquet(content)
	if err != nil {
		return nil, nil, err
	}
	t := &Table{Columns: make([]*Column, len(file.Fields))}
	for index := range t.Columns {
		if t.Columns[index], err = file.Column(index); err != nil {
			return nil, nil, err
		}
	}
	return t, file.Footer, nil
}

// A chunkReader goes through the pages of one column of one part.
type chunkReader struct {
	pages  parquet.Pages
	add    func(*Column, parquet.Value)
	page   parquet.Page
	left   int                 // rows of the page
	plain  []float64           // those rows, if the page holds doubles as they are
	values parquet.ValueReader // or else
	batch  []parquet.Value
}

func (f *ParquetFile) newReader(group parquet.RowGroup, index int) *chunkReader {
	return &chunkReader{pages: group.ColumnChunks()[index].Pages(), add: f.appender[index]}
}

func (r *chunkReader) close() error {
	parquet.Release(r.page)
	return r.pages.Close()
}

// read appends so many rows.
func (r *chunkReader) read(c *Column, count int) (err error) {
	for goal := c.Len() + count; c.Len() < goal && err == nil; {
		switch take := min(r.left, goal-c.Len()); {
		case take == 0:
			err = r.turn()
		case r.plain != nil:
			c.Null, c.Floats = append(c.Null, make([]bool, take)...), append(c.Floats, r.plain[:take]...)
			r.plain, r.left = r.plain[take:], r.left-take
		default:
			err = r.convert(c, min(take, 512))
		}
	}
	if err != nil {
		return fmt.Errorf("column %q: %w", c.Name, err)
	}
	return nil
}

func (r *chunkReader) turn() (err error) {
	parquet.Release(r.page)
	if r.page, err = r.pages.ReadPage(); err != nil {
		return err
	}
	r.left, r.values, r.plain = int(r.page.NumValues()), r.page.Values(), nil
	if r.page.Type().Kind() == parquet.Double && r.page.Dictionary() == nil && r.page.NumNulls() == 0 {
		if data := r.page.Data(); !slices.ContainsFunc(data.Double(), math.IsNaN) {
			r.plain = data.Double()
		}
	}
	return nil
}

func (r *chunkReader) convert(c *Column, count int) error {
	r.batch = slices.Grow(r.batch[:0], count)
	count, err := r.values.ReadValues(r.batch[:count])
	for _, v := range r.batch[:count] {
		if v.IsNull() {
			c.Append(nil)
		} else {
			r.add(c, v)
		}
	}
	if r.left -= count; count > 0 && errors.Is(err, io.EOF) {
		return nil
	} else if count == 0 {
		return cmp.Or(err, io.ErrNoProgress)
	}
	return err
}
