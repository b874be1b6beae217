package spec

import (
	"encoding/binary"
	"slices"
)

// identify returns a map key for a list of indices.
func identify(indices []int) string {
	var id []byte
	for _, index := range indices {
		id = binary.AppendUvarint(id, uint64(index))
	}
	return string(id)
}

// project identifies a cell by its values on some axes.
func (c cell) project(axes []*axis) string {
	indices := make([]int, 0, maxAxes)
	for _, a := range axes {
		indices = append(indices, c[a.index])
	}
	return identify(indices)
}

// groupsOf returns the groups that the axes belong to, and the others that an exclusion mentions.
func (s *sweep) groupsOf(axes []*axis) (own, deciding []*group) {
	for _, g := range s.groups {
		mentions := func(rule exclusion) bool {
			return slices.ContainsFunc(g.axes, func(a *axis) bool { return rule[a] != nil })
		}
		if slices.ContainsFunc(axes, func(a *axis) bool { return a.group == g }) {
			own = append(own, g)
		} else if slices.ContainsFunc(s.exclusions, mentions) {
			deciding = append(deciding, g)
		}
	}
	return own, deciding
}

func combinations(groups []*group) float64 {
	count := 1.0
	for _, g := range groups {
		count *= float64(len(g.rows))
	}
	return count
}

// cells returns the grid, less what is excluded, projected onto the axes, in sweep order.
// A cell stays if it is part of any combination that is not excluded.
func (s *sweep) cells(axes []*axis) (cells []cell) {
	own, deciding := s.groupsOf(axes)
	current := make(cell, len(s.axes))
	seen := map[string]bool{}
	current.vary(own, func() bool {
		allExcluded := current.vary(deciding, func() bool { return s.excludes(current) })
		id := current.project(axes)
		if !allExcluded && !seen[id] {
			seen[id] = true
			cells = append(cells, slices.Clone(current))
		}
		return true
	})
	return cells
}

// vary sets the cell to each combination of the groups' rows, while visit returns true. It reports whether all did.
func (c cell) vary(groups []*group, visit func() bool) bool {
	if len(groups) == 0 {
		return visit()
	}
	for _, row := range groups[0].rows {
		for i, a := range groups[0].axes {
			c[a.index] = row[i]
		}
		if !c.vary(groups[1:], visit) {
			return false
		}
	}
	return true
}

// unite returns the axes of both lists, in sweep order.
func unite(a, b []*axis) []*axis {
	all := slices.Concat(a, b)
	slices.SortFunc(all, func(x, y *axis) int { return x.index - y.index })
	return slices.Compact(all)
}
