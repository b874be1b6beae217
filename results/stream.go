package results

import "iter"

// A Stream is a table that comes in parts, so that it need not fit in memory.
type Stream struct {
	Head *Table // the name and the columns, without rows
	Len  int
	// Parts gives the rows in order, in tables that have just the head's columns. It ends at an error.
	Parts iter.Seq2[*Table, error]
}

// Stream returns the table as a stream of one part.
func (t *Table) Stream() Stream {
	return Stream{Head: t.Take(nil), Len: t.Len(), Parts: func(yield func(*Table, error) bool) { yield(t, nil) }}
}

// Table assembles the stream in memory.
func (s Stream) Table() (*Table, error) {
	table := s.Head.Take(nil)
	for part, err := range s.Parts {
		if err != nil {
			return nil, err
		}
		table.Extend(part)
		for _, c := range table.Columns {
			c.Grow(s.Len - c.Len())
		}
	}
	return table, nil
}

// A streamedColumn is one column of a stream.
type streamedColumn struct {
	Field
	table Stream
	index int
	err   error // that ended a pass over it
}

// parts gives the column of each part.
func (c *streamedColumn) parts(yield func(*Column) bool) {
	for part, err := range c.table.Parts {
		if err != nil {
			c.err = err
			return
		}
		if !yield(part.Columns[c.index]) {
			return
		}
	}
}

// numbers gives the values that are not NULL, with their rows in the whole table.
func (c *streamedColumn) numbers(yield func(row int, x float64) bool) {
	before := 0
	for part := range c.parts {
		for row, null := range part.Null {
			if !null && !yield(before+row, part.Number(row)) {
				return
			}
		}
		before += part.Len()
	}
}
