package sheet

import (
	"errors"
	"regexp"
	"strings"
)

// aligned is the separator of a file whose cells are set apart by runs of spaces or tabs.
const aligned = ' '

// A scanner cuts text into records. It differs from encoding/csv in what real files need: spaces round
// quotes, aligned columns, and comments whose quotes need not match.
type scanner struct {
	rest      string
	separator byte
	line      int  // of the next record
	comments  bool // whether a line that starts with # may be one
}

// A record is a line, or several if a quoted cell has line breaks.
type record struct {
	cells []string
	text  string // its first line, without the spaces round it
	line  int
	// hashed says that it starts with a # that may mark a comment.
	hashed bool
	rest   string // the text after it
}

// spreadsheetError matches a cell such as #N/A or #DIV/0!, which is no comment.
var spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])`)

var errQuote = errors.New("a quote opens here and is not closed")

// next reads a record, and puts its cells in buffer if they fit.
func (s *scanner) next(buffer []string) (r record, err error) {
	line, after, _ := strings.Cut(s.rest, "\n")
	r = record{text: strings.TrimSpace(line), line: s.line}
	r.hashed = s.comments && strings.HasPrefix(r.text, "#") && !spreadsheetError.MatchString(r.text)
	if r.hashed {
		r.cells, _, _ = s.split(line, buffer[:0])
	} else {
		r.cells, after, err = s.split(s.rest, buffer[:0])
	}
	s.line += strings.Count(s.rest[len(line):len(s.rest)-len(after)], "\n")
	s.rest, r.rest = after, after
	return r, err
}

// split appends the cells of the first record of text, and returns what follows it.
func (s *scanner) split(text string, cells []string) (_ []string, after string, err error) {
	for end := lineEnd(text); ; {
		start := s.skipPadding(text[:end])
		text, end = text[start:], end-start
		var cell string
		var length int
		if strings.HasPrefix(text, `"`) {
			cell, length, err = s.quoted(text)
			if err != nil {
				return cells, "", err
			}
		} else {
			length = s.cellEnd(text[:end])
			cell = strings.TrimSpace(text[:length])
		}
		if length > 0 || s.separator != aligned {
			cells = append(cells, cell)
		}
		if length > end {
			end = length + lineEnd(text[length:])
		}
		if length == end {
			return cells, text[min(end+1, len(text)):], nil
		}
		text, end = text[length+1:], end-length-1
	}
}

func lineEnd(text string) int { return indexOrEnd(text, '\n') }

func indexOrEnd(text string, b byte) int {
	if end := strings.IndexByte(text, b); end >= 0 {
		return end
	}
	return len(text)
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\r' }

// skipPadding counts the spaces at the start of text.
func (s *scanner) skipPadding(text string) (count int) {
	for count < len(text) && isSpace(text[count]) && (text[count] != '\t' || s.separator != '\t') {
		count++
	}
	return count
}

// cellEnd finds the end of an unquoted cell in a line.
func (s *scanner) cellEnd(line string) int {
	if s.separator != aligned {
		return indexOrEnd(line, s.separator)
	}
	end := 0
	for end < len(line) && !isSpace(line[end]) {
		end++
	}
	return end
}

// quoted reads the cell that opens text, and counts its bytes up to the separator. A doubled quote is one quote.
// A stray quote is text too, unless the cell has several lines: it would then swallow rows.
func (s *scanner) quoted(text string) (cell string, length int, err error) {
	stray, broken := false, false
	for at := 1; ; at++ {
		offset := strings.IndexByte(text[at:], '"')
		if offset < 0 {
			return "", 0, errQuote
		}
		broken = broken || strings.IndexByte(text[at:at+offset], '\n') >= 0
		at += offset
		if strings.HasPrefix(text[at:], `""`) {
			at++
			continue
		}
		length, closes := s.closes(text, at+1)
		stray = stray || !closes
		if stray && broken {
			return "", 0, errQuote
		}
		if closes {
			return strings.ReplaceAll(strings.ReplaceAll(text[1:at], `""`, `"`), "\r\n", "\n"), length, nil
		}
	}
}

// closes reports whether only spaces stand between a position and the end of its cell, and returns that end.
func (s *scanner) closes(text string, from int) (end int, ok bool) {
	end = from + s.skipPadding(text[from:])
	if s.separator == aligned && end > from {
		return from, true
	}
	return end, end == len(text) || text[end] == '\n' || text[end] == s.separator
}

// used is the length of a row without the empty cells at its end.
func used(cells []string) int {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return len(cells)
}

// isRemark reports whether a record is a comment whatever its cells: its # stands alone, or is doubled.
func (r record) isRemark() bool {
	return r.hashed && (len(r.text) == 1 || r.text[1] == ' ' || r.text[1] == '#')
}
