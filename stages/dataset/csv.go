package dataset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

type csvSheet struct {
	par       linalg.Parallel
	name      string
	separator rune
	header    []string
	body      []byte
	firstLine int
}

func (s *csvSheet) String() string    { return s.name }
func (s *csvSheet) columns() []string { return s.header }

// A chunk is whole rows of the body, which one thread reads.
type chunk struct {
	text      []byte
	firstLine int
	cells
	marks decimalMarks
	err   error
}

const chunkBytes = 1 << 20

// chunks cuts the body at ends of lines that are outside quotes.
func (s *csvSheet) chunks() (chunks []chunk) {
	for rest, line := s.body, s.firstLine; len(rest) > 0; {
		end := min(len(rest), chunkBytes)
		for quotes := bytes.Count(rest[:end], []byte(`"`)); end < len(rest) && (rest[end-1] != '\n' || quotes%2 == 1); end++ {
			if rest[end] == '"' {
				quotes++
			}
		}
		chunks = append(chunks, chunk{text: rest[:end], firstLine: line})
		rest, line = rest[end:], line+bytes.Count(rest[:end], []byte("\n"))
	}
	return chunks
}

func (s *csvSheet) read(numeric [][]int, textual []int) (all cells, err error) {
	chunks := s.chunks()
	s.par.For(len(chunks), func(i int) { chunks[i].err = s.readChunk(&chunks[i], numeric, textual) })
	var marks decimalMarks
	for _, c := range chunks {
		if c.err != nil {
			return all, c.err
		}
		marks.merge(c.marks)
	}
	for group := range numeric {
		all.numbers = append(all.numbers, concat(chunks, func(c chunk) []float64 { return c.numbers[group] }))
	}
	for column := range textual {
		all.texts = append(all.texts, concat(chunks, func(c chunk) []string { return c.texts[column] }))
	}
	if all.lines = concat(chunks, func(c chunk) []int { return c.lines }); len(all.lines) == 0 {
		return all, fmt.Errorf("%s has no rows below its header", s)
	}
	return all, marks.check(s.separator)
}

func concat[T any](chunks []chunk, part func(chunk) []T) []T {
	parts := make([][]T, len(chunks))
	for i, c := range chunks {
		parts[i] = part(c)
	}
	return slices.Concat(parts...)
}

func (s *csvSheet) readChunk(c *chunk, numeric [][]int, textual []int) error {
	c.numbers, c.texts = make([][]float64, len(numeric)), make([][]string, len(textual))
	for group, columns := range numeric {
		c.numbers[group] = make([]float64, 0, min(len(c.text), len(columns)*(1+bytes.Count(c.text, []byte("\n")))))
	}
	reader, width := newReader(c.text, s.separator), used(s.header)
	for reader.ReuseRecord = true; ; {
		start := reader.InputOffset()
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s, below row %d: %w", s, c.firstLine, err)
		}
		line, _ := reader.FieldPos(0)
		if line += c.firstLine - 1; swallowsRows(c.text[start:reader.InputOffset()], s.separator) {
			return fmt.Errorf("%s, row %d: a quote opens here and is not closed", s, line)
		}
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		if used(row) == 0 {
			continue
		}
		if used(row) > len(s.header) || len(row) < width {
			return fmt.Errorf("%s, row %d: it has %d cells, and the header has %d", s, line, len(row), width)
		}
		c.lines = append(c.lines, line)
		for group, columns := range numeric {
			for _, column := range columns {
				x, err := numberOf(s.withPoint(row[column], &c.marks, line, column))
				if err != nil {
					return fmt.Errorf("%s: %w", place(s, line, column), err)
				}
				c.numbers[group] = append(c.numbers[group], x)
			}
		}
		for i, column := range textual {
			c.texts[i] = append(c.texts[i], strings.Clone(s.withPoint(row[column], &c.marks, line, column)))
		}
	}
}

// swallowsRows holds a record of several lines to the strict rules for quotes, where others may have stray ones.
func swallowsRows(record []byte, separator rune) bool {
	if bytes.IndexByte(bytes.TrimSpace(record), '\n') < 0 {
		return false
	}
	strict := newReader(record, separator)
	strict.LazyQuotes = false
	_, err := strict.Read()
	return err != nil
}

// withPoint rewrites a number's decimal comma, in a file whose separator allows one, and notes which marks occur.
func (s *csvSheet) withPoint(cell string, marks *decimalMarks, line, column int) string {
	if s.separator == ',' {
		return cell
	}
	at := strings.IndexAny(cell, ".,")
	if at < 0 {
		return cell
	}
	pointed, mark := cell, &marks.point
	if cell[at] == ',' {
		pointed, mark = cell[:at]+"."+cell[at+1:], &marks.comma
	}
	if _, ok := parseNumber(pointed); !ok {
		return cell
	}
	if mark.first == "" {
		mark.first = fmt.Sprintf("%s: %q", place(s, line, column), cell)
	}
	mark.certain = mark.certain || !grouped.MatchString(cell)
	return pointed
}

// grouped matches numbers whose mark might set off thousands.
var grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

type decimalMarks struct{ point, comma markUse }

type markUse struct {
	first   string // a cell with the mark, and its place
	certain bool   // some cell shows that it is a decimal mark
}

func (m *decimalMarks) merge(other decimalMarks) {
	m.point = markUse{cmp.Or(m.point.first, other.point.first), m.point.certain || other.point.certain}
	m.comma = markUse{cmp.Or(m.comma.first, other.comma.first), m.comma.certain || other.comma.certain}
}

func (m decimalMarks) check(separator rune) error {
	unusual := m.comma
	if separator == ';' {
		unusual = m.point
	}
	switch {
	case m.point.first != "" && m.comma.first != "":
		return fmt.Errorf("%s has a point, and %s has a comma: use one decimal mark, and no marks for thousands", m.point.first, m.comma.first)
	case unusual.first != "" && !unusual.certain:
		return fmt.Errorf("%s could have a decimal mark or a mark for thousands: save the file with commas between cells and points in numbers", unusual.first)
	}
	return nil
}

func (s *csvSheet) table() (*results.Table, error) {
	named := slices.DeleteFunc(data.Range(0, len(s.header)), func(column int) bool { return s.header[column] == "" })
	read, err := s.read(nil, named)
	if err != nil {
		return nil, err
	}
	table := &results.Table{Columns: make([]*results.Column, len(named))}
	s.par.For(len(named), func(i int) { table.Columns[i] = typedColumn(s.header[named[i]], read.texts[i]) })
	return table, nil
}

func typedColumn(name string, texts []string) *results.Column {
	values, c := make([]any, len(texts)), &results.Column{Field: results.Field{Name: name}}
	for row, text := range texts {
		if c.Type == results.Text {
			break
		}
		values[row] = typedValue(text)
		c.Type = c.Type.Unite(results.TypeOf(values[row]))
	}
	c.Type = cmp.Or(c.Type, results.Text)
	for row, value := range values {
		if c.Type == results.Text && texts[row] != "" {
			value = texts[row]
		}
		c.Append(value)
	}
	return c
}

func typedValue(text string) any {
	x, isNumber := parseNumber(text)
	switch {
	case isNumber && !strings.ContainsAny(text, ".eE"):
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			return whole
		}
		return x
	case isNumber:
		return x
	case isMissing(text):
		return nil
	case strings.EqualFold(strings.TrimLeft(text, "+-"), "inf"):
		return x
	case isBoolean(text):
		return strings.EqualFold(text, "true")
	}
	return text
}
