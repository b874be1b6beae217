package sheet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A glance is the first records of a file that are not empty, as one separator cuts them.
type glance struct {
	separator byte
	records   []record
	// cells is the usual number of cells in a row, and filled the same without the empty ones at its end.
	cells, filled int
	// agreeing counts the rows that have the usual number.
	agreeing int
	err      error // that ended it early
}

// A glance ends after so many rows, or so many bytes once it has a few rows. Comments do not count as rows.
const (
	glanceRows  = 60
	glanceBytes = 1 << 20
	fewRows     = 3
)

func glanceAt(text string, separator byte) glance {
	g := glance{separator: separator}
	var lengths, fills []int
	s := scanner{rest: text, separator: separator, line: 1, comments: true}
	for s.rest != "" && len(lengths) < glanceRows {
		if len(text)-len(s.rest) >= glanceBytes && len(g.records) >= fewRows {
			break
		}
		r, err := s.next(nil)
		if err != nil {
			g.err = fmt.Errorf("row %d: %w", r.line, err)
			break
		}
		if used(r.cells) == 0 {
			continue
		}
		g.records = append(g.records, r)
		if !r.hashed {
			lengths = append(lengths, len(r.cells))
			fills = append(fills, used(r.cells))
		}
	}
	g.cells, g.agreeing = commonest(lengths)
	g.filled, _ = commonest(fills)
	return g
}

// commonest returns the largest of the most frequent values, and its frequency.
func commonest(values []int) (value, frequency int) {
	counts := map[int]int{}
	for _, v := range values {
		counts[v]++
		if counts[v] > frequency || counts[v] == frequency && v > value {
			value, frequency = v, counts[v]
		}
	}
	return value, frequency
}

// findLayout chooses the separator, and returns the position of the header among that glance's records.
// A separator that shows the hinted column wins. Then comes the one that gives most rows the same length,
// and of equals the comma comes late, since it may be a decimal mark.
func findLayout(text, hint string) (glance, int) {
	var candidates []glance
	for _, separator := range []byte("\t;,|") {
		if g := glanceAt(text, separator); g.separates() {
			candidates = append(candidates, g)
		}
	}
	slices.SortStableFunc(candidates, func(a, b glance) int { return b.agreeing - a.agreeing })
	for _, g := range candidates {
		if header := g.hintedHeader(hint); header >= 0 {
			return g, header
		}
	}
	single, spaced := glanceAt(text, ','), glanceAt(text, aligned)
	for _, g := range []glance{single, spaced} {
		if header := g.hintedHeader(hint); header >= 0 {
			return g, header
		}
	}
	if spaced.separates() && spaced.looksAligned() {
		candidates = append(candidates, spaced)
	}
	g := append(candidates, single)[0]
	return g, g.likelyHeader()
}

// separates reports whether the usual row has several cells, and not just a separator at its end.
func (g glance) separates() bool {
	return g.cells > 1 && slices.ContainsFunc(g.records, func(r record) bool { return used(r.cells) > 1 })
}

// looksAligned tells columns of numbers from one column of text that has spaces in it.
func (g glance) looksAligned() bool {
	header := g.likelyHeader()
	names := g.names(header)
	numeric := 0
	for _, r := range g.records[header+1:] {
		if hasNumber(r.cells) {
			numeric++
		}
	}
	return (!hasNumber(names) || allNumbers(names)) && 2*numeric > g.agreeing-1
}

// names returns a record's cells as a header, without the # before them.
func (g glance) names(at int) []string {
	r := g.records[at]
	if !r.hashed {
		return r.cells
	}
	if r.cells[0] == "#" && g.separator != aligned && len(r.cells) == g.cells {
		return r.cells // Here # names a column.
	}
	text := strings.TrimLeft(r.text, "#")
	if g.separator == aligned && strings.Count(text, ",") == g.cells-1 { // as from numpy.savetxt(header="a,b")
		text = strings.ReplaceAll(text, ",", " ")
	}
	s := scanner{separator: g.separator}
	names, _, _ := s.split(strings.TrimSpace(text), nil)
	return names
}

// fits reports whether a record is as long as the usual row.
func (g glance) fits(at int) bool {
	names := g.names(at)
	return len(names) == g.cells || used(names) == g.filled
}

// hintedHeader returns the record that names the hinted column, or −1. One as long as the rows is best,
// and one without a # is better than one with.
func (g glance) hintedHeader(hint string) int {
	const none, misfit, comment = 0, 1, 2
	header, best := -1, none
	key := loosen(tidy(hint))
	isHint := func(name string) bool { return loosen(tidy(name)) == key }
	for at, r := range g.records {
		names := g.names(at)
		if key == "" || used(names) < min(2, g.filled) || !slices.ContainsFunc(names, isHint) {
			continue
		}
		rank := none
		switch {
		case g.fits(at) && !r.hashed:
			return at
		case g.fits(at):
			rank = comment
		case !r.hashed:
			rank = misfit
		}
		if rank > best || rank == comment && !g.hasDataAbove(at) {
			header, best = at, rank
		}
	}
	return header
}

func (g glance) hasDataAbove(at int) bool {
	return slices.ContainsFunc(g.records[:at], func(r record) bool { return !r.hashed && hasNumber(r.cells) })
}

// likelyHeader returns the first full row, if it is words above numbers. If not, that row may be data,
// and the header is then the record above it, if that has several names.
func (g glance) likelyHeader() int {
	first := 0
	for first < len(g.records) && !g.isFull(first) {
		first++
	}
	if first == len(g.records) {
		return 0
	}
	isData := hasNumber(g.records[first].cells)
	numbersBelow := slices.ContainsFunc(g.records[first+1:], func(r record) bool { return hasNumber(r.cells) })
	if !isData && numbersBelow {
		return first
	}
	for at := first - 1; at >= 0; at-- {
		r := g.records[at]
		if !r.hashed && used(r.cells) > 1 {
			return at
		}
		if r.hashed && g.fits(at) && (isData || !r.isRemark()) {
			return at
		}
	}
	return first
}

// isFull reports whether a record is a row without gaps. Its first cell may be empty, as above an index.
func (g glance) isFull(at int) bool {
	r := g.records[at]
	return !r.hashed && g.fits(at) && used(r.cells) >= g.filled && !slices.Contains(r.cells[1:g.filled], "")
}

func isNumber(cell string) bool {
	_, ok := Number(strings.Replace(strings.TrimSpace(cell), ",", ".", 1))
	return ok
}

func hasNumber(cells []string) bool { return slices.ContainsFunc(cells, isNumber) }

func allNumbers(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !isNumber(cell) })
}

// countsFromZero reports whether the names are those that pandas gives to columns without any.
func countsFromZero(names []string) bool {
	for i, name := range names {
		if name != strconv.Itoa(i) {
			return false
		}
	}
	return true
}
