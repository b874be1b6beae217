package spec

import "slices"

// An auxiliary axis is a paired one that no stage uses. It only names its partners' values, in a column beside theirs.

// isUsed reports whether a stage uses any of the group's axes.
func (g *group) isUsed() bool {
	return slices.ContainsFunc(g.axes, func(a *axis) bool { return a.used })
}

// withAuxiliaries adds to some axes the auxiliary ones that go with them.
func (s *sweep) withAuxiliaries(axes []*axis) []*axis {
	var auxiliaries []*axis
	for _, a := range s.axes {
		if !a.used && a.goesWith(axes) {
			auxiliaries = append(auxiliaries, a)
		}
	}
	return unite(axes, auxiliaries)
}

// goesWith reports whether an auxiliary axis belongs in a table with the given axes. It does if the table has all
// its used partners, or enough of them to decide its value. Otherwise it would repeat the table's rows.
func (a *axis) goesWith(axes []*axis) bool {
	var present []*axis
	complete := true
	for _, partner := range a.group.axes {
		if slices.Contains(axes, partner) {
			present = append(present, partner)
		} else if partner.used {
			complete = false
		}
	}
	if len(present) == 0 || complete {
		return len(present) > 0
	}
	values := map[string]int{}
	c := make(cell, a.group.axes[len(a.group.axes)-1].index+1)
	return c.vary([]*group{a.group}, func() bool {
		partners := c.project(present)
		earlier, seen := values[partners]
		values[partners] = c[a.index]
		return !seen || earlier == c[a.index]
	})
}
