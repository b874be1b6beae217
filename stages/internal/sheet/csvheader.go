package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

func openCSV(s *Sheet, content []byte, hints Hints) (format, error) {
	text, err := s.decodeText(content)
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
