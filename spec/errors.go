package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A source is text that values come from: the file, or one override.
type source struct {
	name  string
	lines []string
	// folders are those that its paths may be relative to, in order of preference.
	folders []string
}

// A position counts lines and columns from 1. Line 0 stands for the whole source.
type position struct {
	source       *source
	line, column int
}

type mistake struct {
	position
	message string
}

// Mistakes is everything that is wrong with a spec.
type Mistakes struct {
	list []mistake
	seen map[position]bool
}

const (
	// maxMistakes keeps the message to a few screens.
	maxMistakes = 50
	// snippetReach is how many characters are shown on each side of a mistake. A generated spec can be one long line.
	snippetReach = 120
)

func newMistakes() *Mistakes { return &Mistakes{seen: map[position]bool{}} }

func (m *Mistakes) found() bool { return len(m.list) > 0 }

// add keeps the first mistake at each place, since a sweep would repeat it for every cell.
func (m *Mistakes) add(at position, format string, args ...any) {
	if !m.seen[at] {
		m.seen[at] = true
		m.list = append(m.list, mistake{at, fmt.Sprintf(format, args...)})
	}
}

// isMapping reports whether a node is one, and adds a mistake if it is not.
func (m *Mistakes) isMapping(n *node, what string) bool {
	if n.kind != mapping {
		m.add(n.position, "%s must be a mapping (key: value), not %s", what, n.described())
	}
	return n.kind == mapping
}

func (m *Mistakes) Error() string {
	slices.SortStableFunc(m.list, func(a, b mistake) int {
		return cmp.Or(cmp.Compare(a.source.name, b.source.name), a.line-b.line, a.column-b.column)
	})
	var text []string
	for _, one := range m.list[:min(len(m.list), maxMistakes)] {
		text = append(text, one.String())
	}
	if len(m.list) > maxMistakes {
		text = append(text, fmt.Sprintf("… and %d more", len(m.list)-maxMistakes))
	}
	return strings.Join(text, "\n")
}

func (m mistake) String() string {
	if m.line < 1 || m.line > len(m.source.lines) {
		return m.source.name + ": " + m.message
	}
	line := []rune(strings.ReplaceAll(m.source.lines[m.line-1], "\t", " "))
	caret := min(max(m.column, 1)-1, len(line))
	start := max(0, caret-snippetReach)
	end := min(len(line), caret+snippetReach)
	heading := fmt.Sprintf("%s:%d:%d: %s", m.source.name, m.line, caret+1, m.message)
	return fmt.Sprintf("%s\n%5d | %s\n      | %*s", heading, m.line, string(line[start:end]), caret-start+1, "^")
}
