package parquetfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/boundlab/boundlab/results"
)

// A chunkReader goes through the pages of one column of one row group.
type chunkReader struct {
	field *schemaField
	pages parquet.Pages
	page  parquet.Page
	row   int // the next list's, in the file

	// A page of plain doubles is copied as it is, and plain has the rest of it.
	plain []float64
	// Any other page is decoded from values into ready, a batch at a time.
	values parquet.ValueReader
	left   int // not yet decoded
	ready  []parquet.Value

	batch, list []parquet.Value // buffers
}

func (f *File) newReader(part int, field *schemaField) *chunkReader {
	chunk := f.groups[part].ColumnChunks()[field.leaf].(*parquet.FileColumnChunk)
	pages := chunk.PagesFrom(bytes.NewReader(f.extents[part][field.leaf].pages))
	return &chunkReader{field: field, pages: pages, row: f.starts[part]}
}

func (r *chunkReader) close() {
	parquet.Release(r.page)
	_ = r.pages.Close() // It only returns buffers to a pool.
}

// read appends so many rows.
func (r *chunkReader) read(c *results.Column, rows int) error {
	if r.field.list {
		return r.readLists(c, rows)
	}
	for rows > 0 {
		if err := r.refill(); err != nil {
			return err
		}
		doubles, others := min(rows, len(r.plain)), min(rows, len(r.ready))
		c.Null = append(c.Null, make([]bool, doubles)...)
		c.Floats = append(c.Floats, r.plain[:doubles]...)
		r.field.addAll(c, r.ready[:others])
		r.plain, r.ready = r.plain[doubles:], r.ready[others:]
		rows -= doubles + others
	}
	return nil
}

func (r *chunkReader) readLists(c *results.Column, rows int) error {
	levels := r.field.levels
	sameLevel := func(v parquet.Value, level int) bool { return v.RepetitionLevel() == level }
	for range rows {
		list, err := r.nextList()
		switch {
		case err != nil:
			return err
		case isMissingList(list):
			for range levels {
				c.Append(nil)
			}
		case slices.EqualFunc(list, levels, sameLevel):
			r.field.addAll(c, list)
		default:
			return fmt.Errorf("the list in row %d has %d values, and differs in shape from the first, which has %d",
				r.row, len(list), len(levels))
		}
	}
	return nil
}

// nextList returns the values of the next row, which hold until the next call.
func (r *chunkReader) nextList() ([]parquet.Value, error) {
	r.list = r.list[:0]
	r.row++
	for {
		err := r.refill()
		if errors.Is(err, io.EOF) && len(r.list) > 0 {
			return r.list, nil
		}
		if err != nil {
			return nil, err
		}
		v := r.ready[0]
		if v.RepetitionLevel() == 0 && len(r.list) > 0 {
			return r.list, nil
		}
		r.list = append(r.list, v.Clone())
		r.ready = r.ready[1:]
	}
}

// isMissingList reports whether a list is NULL or empty. Either is stored as one NULL.
func isMissingList(list []parquet.Value) bool { return len(list) == 1 && list[0].IsNull() }

func levelsOf(list []parquet.Value) (levels []int) {
	for _, v := range list {
		levels = append(levels, v.RepetitionLevel())
	}
	return levels
}

// refill leaves at least one value in plain or in ready.
func (r *chunkReader) refill() error {
	for len(r.plain) == 0 && len(r.ready) == 0 {
		step := r.decode
		if r.left == 0 {
			step = r.turnPage
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (r *chunkReader) turnPage() (err error) {
	parquet.Release(r.page)
	if r.page, err = r.pages.ReadPage(); err != nil {
		return err
	}
	r.values = r.page.Values()
	r.left = int(r.page.NumValues())
	plainDoubles := r.page.Type().Kind() == parquet.Double && r.page.Dictionary() == nil && r.page.NumNulls() == 0
	if r.field.list || !plainDoubles {
		return nil
	}
	data := r.page.Data()
	if doubles := data.Double(); !slices.ContainsFunc(doubles, math.IsNaN) {
		r.plain, r.left = doubles, 0
	}
	return nil
}

func (r *chunkReader) decode() error {
	const batchValues = 256 // A wide file has a batch for each column.
	size := min(r.left, batchValues)
	r.batch = slices.Grow(r.batch[:0], size)
	count, err := r.values.ReadValues(r.batch[:size])
	r.ready = r.batch[:count]
	r.left -= count
	if count > 0 && (err == nil || errors.Is(err, io.EOF)) {
		return nil
	}
	return cmp.Or(err, io.ErrNoProgress)
}
