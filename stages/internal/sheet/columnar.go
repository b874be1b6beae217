package sheet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/results/parquetfile"
)

// A store is a file of typed columns. Its methods are those of parquetfile.File.
type store interface {
	Width(column int) (int, error)
	Column(column int) (*results.Column, error)
	Parts() int
	Scan(part int, columns []int, visit func(first int, columns []*results.Column) error) error
	// rows counts the rows of some columns, whose widths have been asked for.
	rows(columns []int) (int, error)
}

// columnar is the format of Parquet and .npz files.
type columnar struct {
	*Sheet
	store store
}

type parquetStore struct{ *parquetfile.File }

func (p parquetStore) rows([]int) (int, error) { return p.Rows, nil }

func openParquet(s *Sheet, content []byte, hints Hints) (format, error) {
	file, err := parquetfile.Open(content)
	if err != nil {
		return nil, err
	}
	// An index that pandas stores as a range is an object here, and has no column.
	var pandas struct {
		Index []any `json:"index_columns"`
	}
	_ = json.Unmarshal([]byte(file.Footer["pandas"]), &pandas) // Other writers leave no such entry.
	columns := newColumns(file.Names)
	for at, name := range file.Names {
		columns[at].Index = slices.Contains(pandas.Index, any(name))
	}
	if err := s.setHeader(columns, hints); err != nil {
		return nil, err
	}
	for at, verbatim := range s.verbatim {
		if verbatim {
			file.KeepDigits(at)
		}
	}
	return columnar{s, parquetStore{file}}, nil
}

func (f columnar) width(column int) (int, error) { return f.store.Width(column) }

// count returns the rows of some columns, which have so many cells in each.
func (f columnar) count(columns []int, cells int) (int, error) {
	rows, err := f.store.rows(columns)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", f.Name, err)
	}
	if float64(rows)*float64(cells) > parquetfile.MaxCells {
		return 0, fmt.Errorf("%s: %d rows of %d cells are over the limit of %d cells",
			f.Name, rows, cells, parquetfile.MaxCells)
	}
	return rows, nil
}

func (f columnar) table(columns []int) ([]*results.Column, error) {
	for _, column := range columns {
		if err := f.RequireSingle(column); err != nil {
			return nil, fmt.Errorf("%w: name it in ignore to read the rest", err)
		}
	}
	rows, err := f.count(columns, len(columns))
	if err != nil {
		return nil, err
	}
	const cellBytes = 8 + 1 // a number, and whether it is NULL
	if err := f.reserve(cellBytes * rows * len(columns)); err != nil {
		return nil, err
	}
	read, failures := make([]*results.Column, len(columns)), make([]error, len(columns))
	f.job.For(len(columns), func(i int) {
		read[i], failures[i] = f.store.Column(columns[i])
		if failures[i] == nil && f.verbatim[columns[i]] {
			read[i].Widen(results.Text)
		}
	})
	if err := cmp.Or(failures...); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	return read, nil
}

func (f columnar) read(p *plan) (*Cells, error) {
	var columns []int
	for _, to := range p.slots {
		columns = append(columns, to.column)
	}
	columns = append(columns, p.texts...)
	rows, err := f.count(columns, p.size())
	if err != nil {
		return nil, err
	}
	cells, err := f.allocate(p, rows)
	if err != nil {
		return nil, err
	}
	for row := range cells.Lines {
		cells.Lines[row] = row + 1
	}
	failures := make([]error, f.store.Parts())
	f.job.For(len(failures), func(part int) {
		failures[part] = f.store.Scan(part, columns, func(first int, batch []*results.Column) error {
			return cmp.Or(f.job.Context.Err(), f.fill(p, cells, first, batch))
		})
	})
	err = cmp.Or(failures...)
	_, namesFile := errors.AsType[*NotANumber](err)
	if err != nil && !namesFile {
		err = fmt.Errorf("%s: %w", f.Name, err)
	}
	return cells, err
}

// fill copies some rows, from first on. The batch has the numeric columns and then the textual.
func (f columnar) fill(p *plan, cells *Cells, first int, batch []*results.Column) error {
	for i, to := range p.slots {
		c, stride := batch[i], p.widths[to.matrix]
		values, bad := numbersOf(c)
		if bad >= 0 {
			return f.notANumber(first+bad/to.width+1, to.column, c.String(bad))
		}
		numbers := cells.Numbers[to.matrix][first*stride+to.offset:]
		if to.width == 1 {
			for row, x := range values {
				numbers[row*stride] = x
			}
			continue
		}
		for row := range len(values) / to.width {
			copy(numbers[row*stride:], values[row*to.width:][:to.width])
		}
	}
	for i, c := range batch[len(p.slots):] {
		for row := range c.Len() {
			cells.Texts[i][first+row] = textAt(c, row)
		}
	}
	return nil
}

// numbersOf returns a column's values with NaN for NULL, and the position of the first that is no finite number,
// or −1. It may overwrite the column.
func numbersOf(c *results.Column) (values []float64, bad int) {
	if c.Type == results.Float {
		for at, null := range c.Null {
			if null {
				c.Floats[at] = math.NaN()
			} else if math.Abs(c.Floats[at]) > math.MaxFloat64 {
				return nil, at
			}
		}
		return c.Floats, -1
	}
	values = slices.Grow(c.Floats[:0], c.Len())[:c.Len()]
	c.Floats = values[:0] // The next batch reuses the array.
	for at := range values {
		ok := true
		if c.Type == results.Text {
			values[at], ok = numberOf(c.Texts[at])
		} else {
			values[at] = c.Number(at)
		}
		if !ok {
			return nil, at
		}
	}
	return values, -1
}

// textAt is c.String, but quicker for the usual labels.
func textAt(c *results.Column, row int) string {
	if c.Type == results.Int && !c.Null[row] {
		return strconv.FormatInt(c.Ints[row], 10)
	}
	return c.String(row)
}
