package spec

import "slices"

// An exclusion matches cells in which each of its axes has one of the listed values.
type exclusion map[*axis][]int

func (l *loader) readExclusions(n *node) {
	for _, entry := range n.elements() {
		if !l.isMapping(entry, "an entry of exclude") {
			continue
		}
		rule := exclusion{}
		for key, values := range entry.entries {
			a := l.find(key.text)
			if a == nil {
				l.add(key.position, "unknown axis %q: %s", key.text, l.suggest(key.text))
			} else if indices := l.excludedValues(a, values); indices != nil {
				rule[a] = indices
			}
		}
		canMatch := len(rule) == len(entry.keys) && len(rule) > 0
		if canMatch {
			l.exclusions = append(l.exclusions, rule)
		}
	}
}

// excludedValues returns the indices of the values that an exclusion lists for an axis.
func (l *loader) excludedValues(a *axis, n *node) (indices []int) {
	if index, ok := a.known[n.String()]; ok { // A list may itself be one value.
		return []int{index}
	}
	for _, value := range n.elements() {
		index, ok := a.known[value.String()]
		// An override may narrow an axis past what the file excludes, which is no mistake.
		writtenTogether := a.at.source == value.source && len(a.values) > 0 && a.values[0].source == value.source
		if ok {
			indices = append(indices, index)
		} else if writtenTogether {
			l.add(value.position, "the axis %q never has the value %s", a.name, value)
		}
	}
	return indices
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
