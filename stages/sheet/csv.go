package sheet

import (
	"errors"
	"fmt"
	"strings"

	"github.com/boundlab/boundlab/results"
)

// A csvFile is text whose header has been read.
type csvFile struct {
	*Sheet
	text      string
	separator byte
	body      string // the text below the header
	firstLine int    // of the body

	named    int   // the cells of a row, up to the last that has a name
	nameless []int // those among them that must be empty
	comments bool
	// hashedRows says that the first rows all start with #, which is then part of their first cell.
	hashedRows bool
}

func (f *csvFile) width(int) (int, error) { return 1, nil }

// A chunk is whole rows of the body, which one thread reads.
type chunk struct {
	text       string
	firstLine  int
	first, end int // its rows among the cells, which have room for one from each line
	marks      decimalMarks
	err        error
}

const chunkBytes = 1 << 20

// chunks cuts the body at ends of lines that are outside quotes.
func (f *csvFile) chunks() (chunks []chunk, room int) {
	for rest, line := f.body, f.firstLine; rest != ""; {
		end := min(len(rest), chunkBytes)
		quotes := strings.Count(rest[:end], `"`)
		for ; end < len(rest) && (rest[end-1] != '\n' || quotes%2 == 1); end++ {
			if rest[end] == '"' {
				quotes++
			}
		}
		chunks = append(chunks, chunk{text: rest[:end], firstLine: line, first: room, end: room})
		lines := strings.Count(rest[:end-1], "\n") + 1
		room += min(lines, end/max(1, f.named)+1) // a row has a byte for each cell
		rest, line = rest[end:], line+lines
	}
	return chunks, room
}

func (f *csvFile) read(p *plan) (*Cells, error) {
	cells, err := f.readCells(p)
	if err != nil {
		return nil, err
	}
	for _, texts := range cells.Texts {
		for row, text := range texts {
			texts[row] = strings.Clone(text) // or it would keep the whole file in memory
		}
	}
	return cells, nil
}

func (f *csvFile) table(columns []int) ([]*results.Column, error) {
	cells, err := f.readCells(&plan{texts: columns})
	if err != nil {
		return nil, err
	}
	typed := make([]*results.Column, len(columns))
	f.job.For(len(columns), func(i int) {
		if f.verbatim[columns[i]] {
			typed[i] = textColumn(cells.Texts[i])
		} else {
			typed[i] = typedColumn(cells.Texts[i])
		}
	})
	return typed, nil
}

// readCells returns texts that are parts of the file's own.
func (f *csvFile) readCells(p *plan) (*Cells, error) {
	chunks, room := f.chunks()
	cells, err := f.allocate(p, room)
	if err != nil {
		return nil, err
	}
	f.job.For(len(chunks), func(i int) { chunks[i].err = f.readChunk(&chunks[i], p, cells) })
	var marks decimalMarks
	for _, c := range chunks {
		if c.err != nil {
			return nil, c.err
		}
		marks.merge(c.marks)
	}
	for matrix, width := range p.widths {
		cells.Numbers[matrix] = closeGaps(cells.Numbers[matrix], width, chunks)
	}
	if cells.Lines = closeGaps(cells.Lines, 1, chunks); len(cells.Lines) == 0 {
		return nil, fmt.Errorf("%s has no rows below its header", f.Name)
	}
	for i, column := range p.texts {
		cells.Texts[i] = closeGaps(cells.Texts[i], 1, chunks)
		if f.separator != ',' && !f.verbatim[column] {
			marks.merge(usePoints(cells.Texts[i], cells.Lines, column))
		}
	}
	return cells, f.checkMarks(marks)
}

// closeGaps takes out the room that the chunks left unused.
func closeGaps[T any](values []T, width int, chunks []chunk) []T {
	closed := values[:0]
	for _, c := range chunks {
		closed = append(closed, values[c.first*width:c.end*width]...)
	}
	return closed
}

func (f *csvFile) readChunk(c *chunk, p *plan, cells *Cells) error {
	s := scanner{rest: c.text, separator: f.separator, line: c.firstLine, comments: f.comments}
	buffer := make([]string, 0, len(f.Columns))
	for s.rest != "" {
		r, err := s.next(buffer)
		if err == nil && f.skips(r) {
			continue
		}
		if err == nil {
			err = f.check(r)
		}
		if err != nil {
			return fmt.Errorf("%s, row %d: %w", f.Name, r.line, err)
		}
		for _, to := range p.slots {
			cell := r.cells[to.column]
			text := cell
			if f.separator != ',' {
				text = c.marks.withPoint(cell, r.line, to.column)
			}
			x, ok := numberOf(text)
			if !ok {
				return f.notANumber(r.line, to.column, cell)
			}
			cells.Numbers[to.matrix][c.end*p.widths[to.matrix]+to.offset] = x
		}
		for i, column := range p.texts {
			cells.Texts[i][c.end] = r.cells[column]
		}
		cells.Lines[c.end] = r.line
		c.end++
	}
	return nil
}

// skips reports whether a record is empty or a comment. Alone on its line, "" is the missing value of a single column.
func (f *csvFile) skips(r record) bool {
	if used(r.cells) == 0 {
		return f.named > 1 || r.text != `""`
	}
	return r.isRemark() || r.hashed && !f.hashedRows && (len(r.cells) < f.named || used(r.cells) > f.named)
}

// check refuses a row whose cells do not line up with the header, or that may be a comment.
func (f *csvFile) check(r record) error {
	if used(r.cells) > f.named || len(r.cells) < f.named {
		return fmt.Errorf("it has %d cells, and the header has %d names", len(r.cells), f.named)
	}
	if f.comments && r.hashed != f.hashedRows {
		return errHash
	}
	for _, column := range f.nameless {
		if r.cells[column] != "" {
			return fmt.Errorf("column %d has a value, and no name in the header", column+1)
		}
	}
	return nil
}

var errHash = errors.New("some rows start with # and others do not: " +
	"put a space after the # of a comment, or quotes round a cell that starts with one")
