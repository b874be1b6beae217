package sheet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine is the limit on a line's bytes. It leaves room for half a million numbers.
const maxLine = 16 << 20

// decode returns a file's text, with lines that end in LF or CRLF.
func decode(content []byte) (text string, err error) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if len(content) > 0 && content[0] >= 0xfe { // UTF-16's byte-order mark starts with 0xfe or 0xff.
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
		if err != nil {
			return "", err
		}
	}
	if !utf8.Valid(content) {
		return "", errors.New("it is not UTF-8 text: save it as CSV UTF-8")
	}
	if at := bytes.IndexByte(content, 0); at >= 0 {
		line := 1 + bytes.Count(content[:at], []byte("\n"))
		return "", fmt.Errorf("line %d has a NUL byte, so it is not UTF-8 text: save it as CSV UTF-8", line)
	}
	text = unsafe.String(unsafe.SliceData(content), len(content)) // A copy would double the memory.
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	for start := 0; len(text)-start > maxLine; {
		end := strings.LastIndexByte(text[start:][:maxLine+1], '\n')
		if end < 0 {
			return "", fmt.Errorf("line %d is over 16 MiB, the limit", 1+strings.Count(text[:start], "\n"))
		}
		start += end + 1
	}
	return text, nil
}

func openCSV(s *Sheet, content []byte, hints Hints) (format, error) {
	text, err := decode(content)
	if err != nil {
		return nil, err
	}
	g, at := findLayout(text, hints.Column)
	if len(g.records) == 0 {
		return nil, cmp.Or(g.err, errors.New("it is empty"))
	}
	header, names := g.records[at], g.names(at)
	looksLikeData := allNumbers(names) && !countsFromZero(names) && !strings.Contains(header.text, `"`)
	if looksLikeData && g.hintedHeader(hints.Column) < 0 {
		return nil, fmt.Errorf("it has no header: row %d holds only numbers, so put the columns' names above it",
			header.line)
	}
	f := &csvFile{Sheet: s, text: text, separator: g.separator, comments: !hints.Bare}
	f.startBelow(header)
	rows := slices.DeleteFunc(slices.Clone(g.records[at+1:]), func(r record) bool {
		return r.isRemark() || r.hashed && len(r.cells) != len(names)
	})
	if hasRowNames(header, rows) {
		names = slices.Insert(slices.Clone(names), 0, "")
	}
	f.describe(names)
	if err := s.setHeader(newColumns(names), hints); err != nil {
		return nil, err
	}
	if f.comments && f.holdsUnits(rows) {
		s.job.Log.Warn("skipped a row of units",
			"file", s.Name, "row", rows[0].line, "text", fmt.Sprintf("%.100s", rows[0].text))
		f.startBelow(rows[0])
		rows = rows[1:]
	}
	f.hashedRows = len(rows) > 0 && !slices.ContainsFunc(rows, func(r record) bool { return !r.hashed })
	return f, nil
}

func (f *csvFile) startBelow(r record) {
	f.body = r.rest
	f.firstLine = 1 + strings.Count(f.text[:len(f.text)-len(r.rest)], "\n")
}

// describe notes which cells a row must have, and which must be empty. Only an index, which comes first, needs no name.
func (f *csvFile) describe(names []string) {
	f.named = used(names)
	firstNamed := slices.IndexFunc(names, func(name string) bool { return name != "" })
	for at := firstNamed + 1; at < f.named; at++ {
		if names[at] == "" {
			f.nameless = append(f.nameless, at)
		}
	}
}

// hasRowNames recognizes R's write.table, which quotes the names of the rows and leaves them out of the header.
func hasRowNames(header record, rows []record) bool {
	seen := map[string]bool{}
	for _, r := range rows {
		quotesNumbers := strings.Count(r.text, `"`) >= 2*len(r.cells) && hasNumber(r.cells[1:])
		if len(r.cells) != len(header.cells)+1 || !strings.HasPrefix(r.text, `"`) || quotesNumbers || seen[r.cells[0]] {
			return false
		}
		seen[r.cells[0]] = true
	}
	return len(rows) > 0 && strings.HasPrefix(header.text, `"`)
}

// holdsUnits reports whether the first row has only words, one of them above a column of numbers.
// A word that comes again in its column, as a label does, shows that the row is data.
func (f *csvFile) holdsUnits(rows []record) (found bool) {
	isValue := func(cell string) bool {
		return isNumber(cell) || IsBoolean(cell) || isInfinite(cell) || cell != "" && IsMissing(cell)
	}
	if len(rows) < 2 || used(rows[0].cells) > f.named || slices.ContainsFunc(rows[0].cells, isValue) {
		return false
	}
	for column, unit := range rows[0].cells {
		if unit == "" {
			continue
		}
		repeats := func(r record) bool { return column < len(r.cells) && r.cells[column] == unit }
		if slices.ContainsFunc(rows[1:], repeats) {
			return false
		}
		found = found || !f.verbatim[column] && holdsNumbers(rows[1:], column)
	}
	return found
}

// holdsNumbers reports whether a column has a number, and nothing else but missing values.
func holdsNumbers(rows []record, column int) (found bool) {
	for _, r := range rows {
		if column >= len(r.cells) || IsMissing(r.cells[column]) {
			continue
		}
		if !isNumber(r.cells[column]) {
			return false
		}
		found = true
	}
	return found
}
