package spec

import (
	"slices"
)

// An exclusion matches cells in which each of its axes has one of the listed values.
type exclusion map[*axis][]int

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

func (s *sweep) excludes(c cell) bool {
	return slices.ContainsFunc(s.exclusions, func(rule exclusion) bool {
		for a, values := range rule {
			if !slices.Contains(values, c[a.index]) {
				return false
			}
		}
		return true
	})
}
