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
	limit      int // of that room
	marks      decimalMarks
	err        error
}

const chunkBytes = 1 << 20

// chunks cuts the body at ends of lines that are outside quotes, and returns the rows that they need room for.
func (f *csvFile) chunks() (chunks []chunk, room int) {
	// The threads count in blocks of lines. A block that starts within quotes then joins the one before it.
	blocks := blocksOfLines(f.body)
	lines, quotes := make([]int, len(blocks)), make([]int, len(blocks))
	f.job.For(len(blocks), func(i int) {
		lines[i] = strings.Count(strings.TrimSuffix(blocks[i], "\n"), "\n") + 1
		quotes[i] = strings.Count(blocks[i], `"`)
	})
	start, end := 0, 0
	line := f.firstLine
	inQuotes := false
	for i, block := range blocks {
		if !inQuotes {
			chunks = append(chunks, chunk{firstLine: line, first: room, end: room})
			start = end
		}
		end += len(block)
		chunks[len(chunks)-1].text = f.body[start:end]
		room += min(lines[i], len(block)/max(1, f.named)+1) // A row has a byte for each cell.
		chunks[len(chunks)-1].limit = room
		line += lines[i]
		inQuotes = inQuotes != (quotes[i]%2 == 1)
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
			texts[row] = strings.Clone(text) // A part would keep the whole file in memory.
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
	for i, column := range columns {
		typed[i] = &results.Column{}
		if f.verbatim[column] {
			typed[i].Type = results.Text
		}
	}
	// All columns go through the same rows before any goes on, so that their text is in the processor's cache.
	const cellsAtOnce, fewestRows = 100_000, 64
	rows := len(cells.Lines)
	step := max(fewestRows, cellsAtOnce/len(columns))
	for first := 0; first < rows; first += step {
		end := min(rows, first+step)
		f.job.For(len(columns), func(i int) { appendTyped(typed[i], cells.Texts[i][first:end], rows) })
	}
	f.job.For(len(columns), func(i int) {
		if typed[i].Type == results.Text || typed[i].Type == "" {
			typed[i] = textColumn(cells.Texts[i])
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
	plain := f.newPlainReader(p, cells)
	f.job.For(len(chunks), func(i int) { chunks[i].err = f.readChunk(&chunks[i], p, cells, &plain) })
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
	cells.Lines = closeGaps(cells.Lines, 1, chunks)
	if len(cells.Lines) == 0 {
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

func (f *csvFile) readChunk(c *chunk, p *plan, cells *Cells, plain *plainReader) error {
	s := scanner{rest: c.text, separator: f.separator, line: c.firstLine, comments: f.comments}
	buffer := make([]string, 0, len(f.Columns))
	for s.rest != "" {
		// Where a comma could be the decimal mark, points must be noted until one has settled the question.
		settled := f.separator == ',' || p.slots == nil || c.marks.point.certain
		line, rest, _ := strings.Cut(s.rest, "\n")
		if settled && c.end < c.limit && plain.read(line, c.end) {
			cells.Lines[c.end] = s.line
			c.end++
			s.line++
			s.rest = rest
			continue
		}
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
		if err := f.addRow(c, r, p, cells); err != nil {
			return err
		}
	}
	return nil
}

func (f *csvFile) addRow(c *chunk, r record, p *plan, cells *Cells) error {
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
