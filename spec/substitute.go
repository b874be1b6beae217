package spec

import (
	"regexp"
	"strings"

	"github.com/boundlab/boundlab/results"
)

var reference = regexp.MustCompile(`\$(?:\$|\{(\w+)\}|([A-Za-z_]\w*))`)

// axesIn returns the axes that a value mentions, and reports those that do not exist.
func (l *loader) axesIn(n *node) (axes []*axis) {
	for _, item := range n.items {
		axes = unite(axes, l.axesIn(item))
	}
	text, _ := n.value.(string)
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		name := match[1] + match[2]
		switch a := l.find(name); {
		case name == "":
		case a == nil:
			l.unknownAxes++
			l.add(n.position, "unknown axis %q (for a dollar sign, write $$): %s", name, l.suggest(name))
		default:
			a.used, axes = true, unite(axes, []*axis{a})
		}
	}
	return axes
}

// substitute puts a cell's values in place of a scalar's references. It also returns the axis that the whole scalar names.
func (s *sweep) substitute(n *node, c cell) (*node, *axis) {
	text, _ := n.value.(string)
	if n.substituted || !strings.Contains(text, "$") {
		return n, nil
	}
	if a := s.find(strings.Trim(text, "${}")); a != nil && (text == "$"+a.name || text == "${"+a.name+"}") {
		return a.values[c[a.index]], a
	}
	text = reference.ReplaceAllStringFunc(text, func(match string) string {
		if a := s.find(strings.Trim(match, "${}")); a != nil {
			return results.Format(a.values[c[a.index]].label())
		}
		return "$"
	})
	return &node{position: n.position, value: text, text: text, substituted: true}, nil
}
