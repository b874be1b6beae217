package datasets

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A record is a row that is not empty, and where it ends in the file.
type record struct {
	cells []string
	end   int
}

// glance is how many rows decide the separator and the header.
const glance = 60

func newReader(text []byte, separator rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return reader
}

func firstRecords(text []byte, separator rune) (records []record) {
	for reader := newReader(text, separator); len(records) < glance; {
		cells, err := reader.Read()
		if err != nil {
			break
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if strings.Join(cells, "") != "" {
			records = append(records, record{cells, int(reader.InputOffset())})
		}
	}
	return records
}

// used is the length of a row without the empty cells at its end.
func used(cells []string) int {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return len(cells)
}

// usualWidth is the most common number of cells, and the largest of equally common ones.
func usualWidth(records []record) (width int) {
	counts := map[int]int{}
	for _, r := range records {
		n := used(r.cells)
		if counts[n]++; counts[n] > counts[width] || counts[n] == counts[width] && n > width {
			width = n
		}
	}
	return width
}

func openCSV(par linalg.Parallel, name string, content []byte, hint string) (_ sheet, err error) {
	if len(content) > 0 && content[0] >= 0xef { // where a byte-order mark starts
		if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
			return nil, err
		}
	}
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text: save it as CSV UTF-8")
	}
	if bytes.IndexByte(content, '\n') < 0 {
		content = bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
	}
	s := &csvSheet{par: par, name: name}
	var records []record
	// The comma comes late, since it may be a decimal mark, and last, for a file of one column.
	for _, s.separator = range "\t;,|," {
		if records = firstRecords(content, s.separator); usualWidth(records) > 1 {
			break
		}
	}
	if len(records) == 0 {
		return nil, errors.New("it is empty")
	}
	at := headerIndex(records, hint)
	s.body, s.firstLine = content[records[at].end:], 1+bytes.Count(content[:records[at].end], []byte("\n"))
	return s, s.readHeader(records[at].cells, records[at+1:])
}

// headerIndex skips titles and notes: rows that lack the hinted column or, without a hint, that do not fill the width.
func headerIndex(records []record, hint string) int {
	width := usualWidth(records)
	wide := func(r record) bool { return used(r.cells) >= width-1 && used(r.cells) >= min(2, width) }
	if at := slices.IndexFunc(records, func(r record) bool { return wide(r) && findColumn(r.cells, hint) >= 0 }); at >= 0 {
		return at
	}
	at := slices.IndexFunc(records, func(r record) bool { return used(r.cells) >= width && !slices.Contains(r.cells[1:width], "") })
	// A full row of data under a row of names that is one short is R's way.
	if at > 0 && wide(records[at-1]) && slices.ContainsFunc(records[at].cells, func(cell string) bool { _, ok := parseNumber(cell); return ok }) {
		return at - 1
	}
	return max(at, 0)
}

func (s *csvSheet) readHeader(names []string, rows []record) error {
	// R's write.table leaves the name of the index out altogether.
	if len(rows) > 0 && !slices.ContainsFunc(rows, func(r record) bool { return used(r.cells) != len(names)+1 }) && distinctFirstCells(rows) {
		s.header = []string{""}
	}
	for _, name := range names {
		s.header = append(s.header, columnName(name))
	}
	for column := 1; column < len(names); column++ {
		filled := func(r record) bool { return column < len(r.cells) && r.cells[column] != "" }
		if names[column] == "" && slices.ContainsFunc(s.header[:column], func(name string) bool { return name != "" }) && slices.ContainsFunc(rows, filled) {
			return fmt.Errorf("column %d has values but no name in the header", column+1)
		}
	}
	return nil
}

// distinctFirstCells reports whether the rows start with what could be row names.
func distinctFirstCells(rows []record) bool {
	seen := map[string]bool{}
	for _, r := range rows {
		if _, isNumber := parseNumber(r.cells[0]); seen[r.cells[0]] || isNumber && strings.ContainsAny(r.cells[0], ".-") {
			return false
		}
		seen[r.cells[0]] = true
	}
	return true
}
