package datasets

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/boundlab/boundlab/results"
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
	text       []byte
	firstLine  int
	first, end int // its rows among the cells, which have room for one from each line
	marks      decimalMarks
	err        error
}

const chunkBytes = 1 << 20

// chunks cuts the body at ends of lines that are outside quotes.
func (s *csvSheet) chunks() (chunks []chunk, room int) {
	for rest, line := s.body, s.firstLine; len(rest) > 0; {
		end := min(len(rest), chunkBytes)
		for quotes := bytes.Count(rest[:end], []byte(`"`)); end < len(rest) && (rest[end-1] != '\n' || quotes%2 == 1); end++ {
			if rest[end] == '"' {
				quotes++
			}
		}
		chunks = append(chunks, chunk{text: rest[:end], firstLine: line, first: room, end: room})
		lines := bytes.Count(rest[:end-1], []byte("\n")) + 1
		rest, line, room = rest[end:], line+lines, room+min(lines, end/max(1, used(s.header))+1) // a row has a byte for each cell
	}
	return chunks, room
}

func (s *csvSheet) read(numeric [][]int, textual []int) (cells, error) {
	chunks, room := s.chunks()
	all := newCells(room, numeric, textual)
	s.par.For(len(chunks), func(i int) { chunks[i].err = s.readChunk(&chunks[i], all, numeric, textual) })
	var marks decimalMarks
	for _, c := range chunks {
		if c.err != nil {
			return all, c.err
		}
		marks.merge(c.marks)
	}
	for group, columns := range numeric {
		all.numbers[group] = closeGaps(all.numbers[group], len(columns), chunks)
	}
	for column := range textual {
		all.texts[column] = closeGaps(all.texts[column], 1, chunks)
	}
	if all.lines = closeGaps(all.lines, 1, chunks); len(all.lines) == 0 {
		return all, fmt.Errorf("%s has no rows below its header", s)
	}
	return all, marks.check(s.separator)
}

// closeGaps takes out the room that the chunks left unused.
func closeGaps[T any](values []T, width int, chunks []chunk) []T {
	closed := values[:0]
	for _, c := range chunks {
		closed = append(closed, values[c.first*width:c.end*width]...)
	}
	return closed
}

func (s *csvSheet) readChunk(c *chunk, all cells, numeric [][]int, textual []int) error {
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
		all.lines[c.end] = line
		for group, columns := range numeric {
			for at, column := range columns {
				x, err := numberOf(s.withPoint(row[column], &c.marks, line, column))
				if err != nil {
					return fmt.Errorf("%s: %w", place(s, line, column), err)
				}
				all.numbers[group][c.end*len(columns)+at] = x
			}
		}
		for i, column := range textual {
			all.texts[i][c.end] = strings.Clone(s.withPoint(row[column], &c.marks, line, column))
		}
		c.end++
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

func (s *csvSheet) table() (*results.Table, error) {
	named := namedColumns(s)
	read, err := s.read(nil, named)
	if err != nil {
		return nil, err
	}
	table := &results.Table{Columns: make([]*results.Column, len(named))}
	s.par.For(len(named), func(i int) { table.Columns[i] = typedColumn(s.header[named[i]], read.texts[i]) })
	return table, nil
}
