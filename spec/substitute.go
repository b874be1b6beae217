package spec

import (
	"regexp"
	"strings"

	"github.com/boundlab/boundlab/results"
)

// reference matches $$, ${axis} and $axis.
var reference = regexp.MustCompile(`\$(?:\$|\{(\w+)\}|([A-Za-z_]\w*))`)

// axesIn returns the axes that a value mentions, and reports those that do not exist.
func (l *loader) axesIn(n *node) (axes []*axis) {
	for _, item := range n.items {
		axes = unite(axes, l.axesIn(item))
	}
	text, _ := n.value.(string)
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		name := match[1] + match[2]
		if name == "" { // It is $$.
			continue
		}
		a := l.find(name)
		if a == nil {
			l.unknownAxes++
			l.add(n.position, "unknown axis %q (for a dollar sign, write $$): %s", name, l.suggest(name))
			continue
		}
		a.used = true
		axes = unite(axes, []*axis{a})
	}
	return axes
}

// substitute puts a cell's values in place of a scalar's references.
// If the whole scalar is one reference, the value keeps its type, and its axis is returned too.
func (s *sweep) substitute(n *node, c cell) (*node, *axis) {
	text, _ := n.value.(string)
	if n.substituted || !strings.Contains(text, "$") {
		return n, nil
	}
	if a := s.find(strings.Trim(text, "${}")); a != nil && (text == "$"+a.name || text == "${"+a.name+"}") {
		return a.in(c), a
	}
	text = reference.ReplaceAllStringFunc(text, func(match string) string {
		if a := s.find(strings.Trim(match, "${}")); a != nil {
			return results.Format(a.in(c).coordinate())
		}
		return "$"
	})
	return &node{position: n.position, value: text, text: text, substituted: true}, nil
}
