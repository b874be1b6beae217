package datasets

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

type parquetSheet struct {
	job    *registry.Job
	name   string
	header []string
	file   *results.ParquetFile
}

func openParquet(job *registry.Job, name string, content []byte) (sheet, error) {
	file, err := results.OpenParquet(content)
	if err != nil {
		return nil, err
	}
	s := parquetSheet{job: job, name: name, file: file}
	for _, field := range file.Fields {
		s.header = append(s.header, columnName(field.Name))
	}
	return s, job.Reserve(9*int64(file.Rows)*int64(len(s.header)), "the size of "+name)
}

func (s parquetSheet) String() string    { return s.name }
func (s parquetSheet) columns() []string { return s.header }

func (s parquetSheet) table() (*results.Table, error) {
	named := namedColumns(s)
	table, failures := &results.Table{Columns: make([]*results.Column, len(named))}, make([]error, len(named))
	s.job.For(len(named), func(i int) {
		if table.Columns[i], failures[i] = s.file.Column(named[i]); failures[i] == nil {
			table.Columns[i].Name = s.header[named[i]]
		}
	})
	if err := cmp.Or(failures...); err != nil {
		return nil, fmt.Errorf("%s: %w", s, err)
	}
	return table, nil
}

func (s parquetSheet) read(numeric [][]int, textual []int) (cells, error) {
	if s.file.Rows == 0 {
		return cells{}, fmt.Errorf("%s has no rows", s)
	}
	read, failures := newCells(s.file.Rows, numeric, textual), make([]error, s.file.Parts())
	s.job.For(len(failures), func(part int) {
		var badCell error
		err := s.file.Scan(part, append(slices.Concat(numeric...), textual...), func(first int, columns []*results.Column) error {
			badCell = s.fill(read, numeric, first, columns)
			return badCell
		})
		if failures[part] = badCell; err != nil && badCell == nil {
			failures[part] = fmt.Errorf("%s: %w", s, err)
		}
	})
	return read, cmp.Or(failures...)
}

// fill copies some rows, from first on. The columns are the numeric ones and then the textual.
func (s parquetSheet) fill(read cells, numeric [][]int, first int, columns []*results.Column) (err error) {
	for row := range columns[0].Len() {
		read.lines[first+row] = first + row + 1
	}
	for group, indices := range numeric {
		for at, index := range indices {
			c, numbers := columns[at], read.numbers[group][first*len(indices)+at:]
			for row := range c.Len() {
				x := math.NaN()
				if c.Type != results.Text {
					x = c.Number(row)
				}
				if !(math.Abs(x) <= math.MaxFloat64) {
					if x, err = numberOf(strings.TrimSpace(c.String(row))); err != nil {
						return fmt.Errorf("%s: %w", place(s, first+row+1, index), err)
					}
				}
				numbers[row*len(indices)] = x
			}
		}
		columns = columns[len(indices):]
	}
	for i, c := range columns {
		for row := range c.Len() {
			read.texts[i][first+row] = strings.TrimSpace(c.String(row))
		}
	}
	return nil
}
