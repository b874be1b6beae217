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
	known  map[string]int // the index of each value, by its JSON
	series *series        // gives the values in their place, once the spec is checked
	used   bool
	// usedAs is the type of the number parameters that take it, which its column then has.
	usedAs results.Type
}

// A group is axes that move together. Each row holds one value of each.
type group struct {
	name   string
	axes   []*axis
	rows   [][]int
	series *series // that the rows came from, if any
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
	for key, values := range n.entries {
		g := &group{name: key.text}
		for name := range strings.SplitSeq(key.text, ",") {
			name = strings.TrimSpace(name)
			switch {
			case !axisName.MatchString(name):
				l.add(key.position, "%q cannot name an axis: use letters, digits and _", name)
			case l.find(name) != nil:
				l.add(key.position, "the axis %q is declared twice", name)
			case len(l.axes) == maxAxes:
				l.add(n.position, "a sweep may have %d axes at most", maxAxes)
				return
			}
			a := &axis{name: name, at: key.position, index: len(l.axes), group: g, known: map[string]int{}}
			g.axes = append(g.axes, a)
			l.axes = append(l.axes, a)
		}
		l.groups = append(l.groups, g)
		l.readGroup(g, values)
	}
}

func (l *loader) readGroup(g *group, n *node) {
	entries := n.elements()
	if n.kind == mapping {
		entries, g.series = l.generate(n)
	} else if len(entries) == 0 {
		l.add(n.position, "the axis %q has no values", g.name)
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		row := l.readRow(g, entry)
		if row == nil {
			continue
		}
		id := identify(row)
		if seen[id] {
			l.add(entry.position, "%s repeats an earlier value of %q", entry, g.name)
			continue
		}
		seen[id] = true
		g.rows = append(g.rows, row)
	}
}

// readRow returns the index of each axis's value in one entry of a group, or nil if the entry is a mistake.
func (l *loader) readRow(g *group, entry *node) []int {
	values := []*node{entry}
	if len(g.axes) > 1 {
		values = entry.elements()
	}
	if len(values) != len(g.axes) {
		l.add(entry.position, "the paired axes %q need %d values in each entry, and this has %d",
			g.name, len(g.axes), len(values))
		return nil
	}
	if slices.ContainsFunc(values, (*node).null) {
		l.add(entry.position, "an axis's value cannot be null")
		return nil
	}
	row := make([]int, len(values))
	for i, a := range g.axes {
		row[i] = a.intern(values[i])
	}
	return row
}

// intern returns a value's index, and adds the value if it is new.
func (a *axis) intern(value *node) int {
	id := value.String()
	if _, ok := a.known[id]; !ok {
		a.known[id] = len(a.values)
		a.values = append(a.values, value)
	}
	return a.known[id]
}

// in returns the axis's value in a cell.
func (a *axis) in(c cell) *node { return a.value(c[a.index]) }

func (a *axis) value(index int) *node {
	if a.series != nil {
		return numberNode(a.at, a.series.value(index))
	}
	return a.values[index]
}

// forget drops what only expanding needs, which grows with the sweep and would stay in memory for the whole run.
func (g *group) forget() {
	g.rows = nil
	for _, a := range g.axes {
		a.known = nil
		if g.series != nil {
			a.values, a.series = nil, g.series
		}
	}
}

// field declares the axis's column.
func (a *axis) field() results.Field {
	field := results.Field{Name: a.name, Key: true, Group: a.group.name, Type: a.usedAs}
	for _, value := range a.values {
		kind := results.TypeOf(value.coordinate())
		if a.usedAs == "" || !kind.Numeric() {
			field.Type = field.Type.Unite(kind)
		}
	}
	return field
}
