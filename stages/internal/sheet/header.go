package sheet

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/boundlab/boundlab/registry"
)

// A Column is an entry of a header.
type Column struct {
	// Name is empty for an unnamed index, or a column that is no data.
	Name string
	// Index marks the index of a data frame, which is a feature only if it is asked for.
	Index bool
}

// newColumn tidies a name, and blanks those that pandas makes up for its index.
func newColumn(written string) Column {
	name := tidy(written)
	if strings.HasPrefix(name, "Unnamed: ") || strings.HasPrefix(name, "__index_level_") {
		name = ""
	}
	return Column{Name: name}
}

func tidy(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }

func newColumns(names []string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = newColumn(name)
	}
	return columns
}

// A Header finds columns by name.
type Header struct {
	Columns []Column

	exact map[string]int
	// loose holds the names in lower case, with −1 for one that several share.
	loose map[string]int
}

// newHeader indexes the columns.
func newHeader(columns []Column) Header {
	h := Header{columns, map[string]int{}, map[string]int{}}
	for at, column := range columns {
		if column.Name == "" {
			continue
		}
		h.exact[column.Name] = at
		key := loosen(column.Name)
		if _, taken := h.loose[key]; taken {
			at = -1
		}
		h.loose[key] = at
	}
	return h
}

// loosen also drops a leading #, since the first name of a header loses one.
func loosen(name string) string { return strings.ToLower(strings.TrimLeft(name, "# ")) }

func (h Header) checkDistinct() error {
	for at, column := range h.Columns {
		if column.Name != "" && h.exact[column.Name] != at {
			return fmt.Errorf("two columns are named %.100q", column.Name)
		}
	}
	return nil
}

// Lookup returns a column's position, or −1. It allows another letter case, unless that leaves a choice.
func (h Header) Lookup(name string) int {
	name = tidy(name)
	if at, ok := h.exact[name]; ok {
		return at
	}
	if at, ok := h.loose[loosen(name)]; ok && name != "" {
		return at
	}
	return -1
}

// Match returns the position of the column that stands for one of another header, or −1.
// Letter case counts wherever the other header relies on it.
func (h Header) Match(other Header, column int) int {
	name := other.Columns[column].Name
	if _, exact := h.exact[name]; !exact && other.loose[loosen(name)] < 0 {
		return -1
	}
	return h.Lookup(name)
}

// Find returns the positions of the named columns, or an error that suggests a name.
func (s *Sheet) Find(names ...string) ([]int, error) {
	found := make([]int, len(names))
	for i, name := range names {
		found[i] = s.Lookup(name)
		if found[i] < 0 {
			return nil, s.Lacks(name)
		}
	}
	return found, nil
}

// Lacks returns the error for a column that is not there.
func (s *Sheet) Lacks(name string) error {
	var known []string
	for _, column := range s.Columns {
		if column.Name != "" {
			known = append(known, fmt.Sprintf("%.100s", column.Name))
		}
	}
	return fmt.Errorf("%s: there is no column %.100q: %s", s.Name, name, registry.Suggest(name, known))
}
