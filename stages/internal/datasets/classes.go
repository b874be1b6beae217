package datasets

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
)

// A class is an entry of the parameter classes: the labels that count as one.
type class []string

// MarshalJSON writes a single label as itself, which is how lock files record it.
func (c class) MarshalJSON() ([]byte, error) {
	if len(c) == 1 {
		return json.Marshal(c[0])
	}
	return json.Marshal([]string(c))
}

// settleClasses spells and sorts the labels, so that every way to write the classes has one key.
func settleClasses(written []class, spell func(label string) (string, error)) (settled []class, err error) {
	seen := map[string]bool{}
	for _, labels := range written {
		var c class
		for _, label := range labels {
			name, err := spell(label)
			if err != nil {
				return nil, err
			}
			if seen[name] {
				return nil, registry.Faultf("classes", "%s is there twice", label)
			}
			seen[name] = true
			c = append(c, name)
		}
		if c == nil {
			return nil, registry.Faultf("classes", "one of them is an empty list")
		}
		slices.SortFunc(c, compareNames)
		settled = append(settled, c)
	}
	if len(settled) < 2 {
		return nil, registry.Faultf("classes", "at least two are needed")
	}
	slices.SortFunc(settled, func(a, b class) int { return compareNames(a[0], b[0]) })
	return settled, nil
}

// classNames names each class by its labels, as in 3+9.
func classNames(classes []class) (names []string) {
	for _, c := range classes {
		names = append(names, strings.Join(c, "+"))
	}
	return names
}

// indexClasses maps each label to the position of its class.
func indexClasses(classes []class) map[string]int {
	indices := map[string]int{}
	for index, c := range classes {
		for _, label := range c {
			indices[label] = index
		}
	}
	return indices
}
