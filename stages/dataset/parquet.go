package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

type parquetSheet struct {
	name string
	rows *results.Table
}

func openParquet(name string, content []byte) (sheet, error) {
	rows, _, err := results.ReadParquet(content)
	if err != nil {
		return nil, err
	}
	for _, c := range rows.Columns {
		c.Name = columnName(c.Name)
	}
	return parquetSheet{name, rows}, nil
}

func (s parquetSheet) String() string    { return s.name }
func (s parquetSheet) columns() []string { return s.rows.Names() }

func (s parquetSheet) table() (*results.Table, error) {
	return &results.Table{Columns: slices.DeleteFunc(s.rows.Columns, func(c *results.Column) bool { return c.Name == "" })}, nil
}

func (s parquetSheet) read(numeric [][]int, textual []int) (read cells, err error) {
	n := s.rows.Len()
	if read.lines = data.Range(1, n+1); n == 0 {
		return read, fmt.Errorf("%s has no rows", s)
	}
	for _, group := range numeric {
		numbers := make([]float64, 0, n*len(group))
		for row := range n {
			for _, column := range group {
				c, x := s.rows.Columns[column], math.NaN()
				if c.Type != results.Text {
					x = c.Number(row)
				}
				if math.IsNaN(x) || math.IsInf(x, 0) {
					if x, err = numberOf(strings.TrimSpace(c.String(row))); err != nil {
						return read, fmt.Errorf("%s: %w", place(s, row+1, column), err)
					}
				}
				numbers = append(numbers, x)
			}
		}
		read.numbers = append(read.numbers, numbers)
	}
	for _, column := range textual {
		texts := make([]string, n)
		for row := range texts {
			texts[row] = strings.TrimSpace(s.rows.Columns[column].String(row))
		}
		read.texts = append(read.texts, texts)
	}
	return read, nil
}
