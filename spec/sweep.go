package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// An axis is a name and its distinct values.
type axis struct {
	name   string
	at     position
	index  int // in a cell
	group  *group
	values []*node
	known  map[string]int
	used   bool
	// usedAs is the type of the number parameters that take it, which its column then has.
	usedAs results.Type
}

// A group is axes that move together. Each row holds one value of each.
type group struct {
	name string
	axes []*axis
	rows [][]int
}

// A cell holds the index of each axis's value. Entries of axes that play no part are meaningless.
type cell []int

type sweep struct {
	axes       []*axis
	groups     []*group
	exclusions []exclusion
}

var axisName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (s *sweep) find(name string) *axis {
	for _, a := range s.axes {
		if a.name == name {
			return a
		}
	}
	return nil
}

func (s *sweep) suggest(name string) string {
	var names []string
	for _, a := range s.axes {
		names = append(names, a.name)
	}
	return registry.Suggest(name, names)
}

func (l *loader) readSweep(n *node) {
	if !l.isMapping(n, "sweep") {
		return
	}
	for i, key := range n.keys {
		g := &group{name: key.text}
		for name := range strings.SplitSeq(key.text, ",") {
			name = strings.TrimSpace(name)
			if !axisName.MatchString(name) {
				l.add(key.position, "%q cannot name an axis: use letters, digits and _", name)
			} else if l.find(name) != nil {
				l.add(key.position, "the axis %q is declared twice", name)
			} else if len(l.axes) == maxAxes {
				l.add(n.position, "a sweep may have %d axes at most", maxAxes)
				return
			}
			a := &axis{name: name, at: key.position, index: len(l.axes), group: g, known: map[string]int{}}
			g.axes, l.axes = append(g.axes, a), append(l.axes, a)
		}
		l.groups = append(l.groups, g)
		l.readGroup(g, n.items[i])
	}
}

func (l *loader) readGroup(g *group, n *node) {
	rows, seen := n.elements(), map[string]bool{}
	if n.kind == mapping {
		rows = l.generate(n)
	} else if len(rows) == 0 {
		l.add(n.position, "the axis %q has no values", g.name)
	}
	for _, row := range rows {
		values := []*node{row}
		if len(g.axes) > 1 {
			values = row.elements()
		}
		if len(values) != len(g.axes) {
			l.add(row.position, "the paired axes %q need %d values in each entry, and this has %d", g.name, len(g.axes), len(values))
			continue
		}
		if slices.ContainsFunc(values, (*node).null) {
			l.add(row.position, "an axis's value cannot be null")
			continue
		}
		indices := make([]int, len(values))
		for i, a := range g.axes {
			indices[i] = a.intern(values[i])
		}
		if id := identify(indices); seen[id] {
			l.add(row.position, "%s repeats an earlier value of %q", row, g.name)
		} else {
			seen[id], g.rows = true, append(g.rows, indices)
		}
	}
}

func (a *axis) intern(value *node) int {
	id := value.String()
	if _, ok := a.known[id]; !ok {
		a.known[id], a.values = len(a.values), append(a.values, value)
	}
	return a.known[id]
}

// field declares the axis's column.
func (a *axis) field() results.Field {
	field := results.Field{Name: a.name, Key: true, Group: a.group.name, Type: a.usedAs}
	for _, value := range a.values {
		if kind := results.TypeOf(value.label()); a.usedAs == "" || !kind.Numeric() {
			field.Type = field.Type.Unite(kind)
		}
	}
	return field
}
