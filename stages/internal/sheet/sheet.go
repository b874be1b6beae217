// Package sheet reads files of rows under a header: CSV and its relatives, Parquet, and NumPy's .npz.
// docs/data.md states its rules.
//
// Start at Open, in sheet.go. A text file's separator and header are found in csvlayout.go and csvheader.go, and its
// rows are read by csv.go: with the scanner of csvscan.go or, for a plain row, the shortcut of csvplain.go.
// columnar.go reads the formats whose columns have types.
package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/results/parquetfile"
)

// A Sheet is a file whose header has been read.
type Sheet struct {
	Name string
	Header

	job    *registry.Job
	format format
	// verbatim marks the columns whose text stays as written.
	verbatim []bool
}

// A format reads the rows of one kind of file.
type format interface {
	// width counts the values in each of a column's cells.
	width(column int) (int, error)
	read(plan *plan) (*Cells, error)
	table(columns []int) ([]*results.Column, error)
}

// Hints are what the caller knows of a file.
type Hints struct {
	// Column is one that the header names, if any is known. It tells the header from a title.
	Column string
	// Text lists the columns that stay as written, even where they look like numbers.
	Text []string
	// Bare says that every line under the header is a row: none is a comment or holds units.
	Bare bool
}

// Open reads a file's header. The name is for messages.
func Open(job *registry.Job, name string, content []byte, hints Hints) (*Sheet, error) {
	s := &Sheet{Name: name, job: job}
	if err := s.open(content, hints); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func (s *Sheet) open(content []byte, hints Hints) (err error) {
	if err := s.reserve(len(content)); err != nil {
		return err
	}
	if isGzip(content) {
		content, err = s.gunzip(content)
		if err != nil {
			return err
		}
	}
	starts := func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) }
	switch {
	case parquetfile.IsParquet(content):
		s.format, err = openParquet(s, content, hints)
	case starts("PK\x03\x04"):
		s.format, err = openNPZ(s, content, hints)
	case starts("\xd0\xcf\x11\xe0"):
		err = errWorkbook
	case starts(npyMagic):
		err = errors.New("a .npy file has no names: save it with numpy.savez(path, x=x, y=y)")
	default:
		s.format, err = openCSV(s, content, hints)
	}
	return err
}

var errWorkbook = errors.New("this is a workbook or an archive: save it as CSV or Parquet")

// setHeader takes the columns of the file.
func (s *Sheet) setHeader(columns []Column, hints Hints) error {
	s.Header = newHeader(columns)
	s.verbatim = make([]bool, len(columns))
	for _, name := range hints.Text {
		if at := s.Lookup(name); at >= 0 {
			s.verbatim[at] = true
		}
	}
	return s.checkDistinct()
}

func (s *Sheet) reserve(bytes int) error {
	return s.job.Reserve(int64(bytes), "the size of "+s.Name)
}

// Place names a cell, for a message.
func (s *Sheet) Place(line, column int) string {
	return fmt.Sprintf("%s, row %d, column %.100q", s.Name, line, s.Columns[column].Name)
}

// Width counts the values in each of a column's cells. It is 1, unless they are lists.
func (s *Sheet) Width(column int) (int, error) {
	width, err := s.format.width(column)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", s.Name, err)
	}
	return width, nil
}

// Blank stands for a column of NaN in a request.
const Blank = -1

// Cells are what Read returns.
type Cells struct {
	// Numbers holds a matrix for each group of columns, row by row, with NaN for a missing value.
	Numbers [][]float64
	Texts   [][]string
	// Lines holds the number of each row, as an editor or a spreadsheet shows it.
	Lines []int
}

// A NotANumber is the error for a cell that holds something else. Its column's role decides the advice.
type NotANumber struct {
	Place, Text string
	Column      int
}

func (e *NotANumber) Error() string {
	return fmt.Sprintf("%s: %.40q is not a finite number", e.Place, e.Text)
}

func (s *Sheet) notANumber(line, column int, text string) error {
	return &NotANumber{s.Place(line, column), text, column}
}

// A plan says where the values of each column go.
type plan struct {
	slots, blanks []slot
	widths        []int // of each matrix
	texts         []int
}

type slot struct{ column, matrix, offset, width int }

// Read returns each group of numeric columns as a matrix, and each textual column. It fails if there are no rows.
func (s *Sheet) Read(numeric [][]int, textual []int) (*Cells, error) {
	p, err := s.plan(numeric, textual)
	if err != nil {
		return nil, err
	}
	cells, err := s.format.read(p)
	if err != nil {
		return nil, err
	}
	if len(cells.Lines) == 0 {
		return nil, fmt.Errorf("%s has no rows below its header", s.Name)
	}
	for _, blank := range p.blanks {
		for row := range cells.Lines {
			cells.Numbers[blank.matrix][row*p.widths[blank.matrix]+blank.offset] = math.NaN()
		}
	}
	return cells, nil
}

func (s *Sheet) plan(numeric [][]int, textual []int) (*plan, error) {
	p := &plan{widths: make([]int, len(numeric)), texts: textual}
	for matrix, columns := range numeric {
		for _, column := range columns {
			if column == Blank {
				p.blanks = append(p.blanks, slot{matrix: matrix, offset: p.widths[matrix]})
				p.widths[matrix]++
				continue
			}
			width, err := s.Width(column)
			if err != nil {
				return nil, err
			}
			p.slots = append(p.slots, slot{column, matrix, p.widths[matrix], width})
			p.widths[matrix] += width
		}
	}
	for _, column := range textual {
		if err := s.RequireSingle(column); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// RequireSingle refuses a column of lists.
func (s *Sheet) RequireSingle(column int) error {
	width, err := s.Width(column)
	if err == nil && width != 1 {
		return fmt.Errorf("%s: column %q: its cells are lists, which can only be features",
			s.Name, s.Columns[column].Name)
	}
	return err
}

// size counts the cells of a row.
func (p *plan) size() int {
	size := len(p.texts)
	for _, width := range p.widths {
		size += width
	}
	return size
}

// allocate makes room for so many rows.
func (s *Sheet) allocate(p *plan, rows int) (*Cells, error) {
	const numberBytes, textBytes = 8, 32
	if err := s.reserve(rows * (numberBytes*(p.size()+1) + textBytes*len(p.texts))); err != nil {
		return nil, err
	}
	cells := &Cells{Lines: make([]int, rows)}
	for _, width := range p.widths {
		cells.Numbers = append(cells.Numbers, registry.Allocate[float64](rows*width))
	}
	for range p.texts {
		cells.Texts = append(cells.Texts, make([]string, rows))
	}
	return cells, nil
}

// MaxTableColumns bounds a table of the file's own rows. Queries and reports slow down with the square of it.
const MaxTableColumns = 10_000

// Table returns the named columns, less those left out, with the types that their values suggest.
func (s *Sheet) Table(leftOut []int) (*results.Table, error) {
	var kept []int
	for at, column := range s.Columns {
		if column.Name != "" && !slices.Contains(leftOut, at) {
			kept = append(kept, at)
		}
	}
	if len(kept) > MaxTableColumns {
		return nil, fmt.Errorf("%s has %d columns, and a table without a label or a target may have %d",
			s.Name, len(kept), MaxTableColumns)
	}
	if len(kept) == 0 {
		return nil, fmt.Errorf("%s has no named column", s.Name)
	}
	columns, err := s.format.table(kept)
	if err != nil {
		return nil, err
	}
	for i, c := range columns {
		c.Name = s.Columns[kept[i]].Name
	}
	return &results.Table{Columns: columns}, nil
}
