package spec

import (
	"math"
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

// An exclusion matches cells in which each of its axes has one of the listed values.
type exclusion map[*axis][]int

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

// generate lists the values of range, linspace or logspace.
func (l *loader) generate(n *node) []*node {
	generators := []string{"range", "linspace", "logspace"}
	if len(n.keys) != 1 || !slices.Contains(generators, n.keys[0].text) {
		l.add(n.position, "an axis is a list, or one of {range: n}, {range: [from, to, step]}, {linspace: [first, last, count]} and {logspace: [first, last, count]}")
		return nil
	}
	name, at := n.keys[0].text, n.items[0].position
	var args []float64
	for _, item := range n.items[0].elements() {
		x, ok := item.number()
		if !ok {
			l.add(item.position, "%s takes numbers, not %s", name, item.described())
			return nil
		}
		args = append(args, x)
	}
	if name == "range" && len(args) == 1 {
		args = []float64{0, args[0]}
	}
	if name == "range" && len(args) == 2 {
		args = append(args, 1)
	}
	if len(args) != 3 {
		l.add(at, "%s takes three numbers, not %d", name, len(args))
		return nil
	}
	first, last, count := args[0], args[1], args[2]
	if name == "range" {
		count = math.Ceil(results.Round((last - first) / args[2]))
	}
	switch {
	case name == "logspace" && min(first, last) <= 0:
		l.add(at, "logspace takes the end values, which must be positive, not their exponents")
	case !(count >= 1) || count != math.Trunc(count):
		l.add(at, "this %s does not give a whole, positive number of values", name)
	case count > float64(maxJobs-l.generated):
		l.add(at, "%g values are over the limit of %d jobs", count, maxJobs)
	default:
		l.generated += int(count)
		return spaced(name, at, first, last, args[2], int(count))
	}
	return nil
}

func spaced(name string, at position, first, last, step float64, count int) []*node {
	values := make([]*node, count)
	for i := range values {
		share := float64(i) / float64(max(1, count-1))
		x := first + float64(i)*step
		switch name {
		case "linspace":
			x = first + share*(last-first)
		case "logspace":
			x = first * math.Pow(last/first, share)
		}
		if name != "logspace" && math.Abs(x) < 1e-12*math.Abs(first) {
			x = 0
		}
		values[i] = numberNode(at, x)
	}
	return values
}

func (l *loader) readExclusions(n *node) {
	for _, entry := range n.elements() {
		if !l.isMapping(entry, "an entry of exclude") {
			continue
		}
		rule := exclusion{}
		for i, key := range entry.keys {
			a := l.find(key.text)
			if a == nil {
				l.add(key.position, "unknown axis %q: %s", key.text, l.suggest(key.text))
				continue
			}
			values := entry.items[i].elements()
			if _, whole := a.known[entry.items[i].String()]; whole {
				values = entry.items[i : i+1]
			}
			for _, value := range values {
				if index, ok := a.known[value.String()]; ok {
					rule[a] = append(rule[a], index)
				} else if a.at.source == value.source && len(a.values) > 0 && a.values[0].source == value.source {
					// An override may narrow an axis past what the file excludes.
					l.add(value.position, "the axis %q never has the value %s", a.name, value)
				}
			}
		}
		if len(rule) == len(entry.keys) && len(rule) > 0 {
			l.exclusions = append(l.exclusions, rule)
		}
	}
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
