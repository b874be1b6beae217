package spec

import "slices"

// A label is a paired axis that no stage uses. It only names its partners' values, as a column of their tables.

// isUsed reports whether a stage uses any of the group's axes.
func (g *group) isUsed() bool {
	return slices.ContainsFunc(g.axes, func(a *axis) bool { return a.used })
}

// withLabels adds to some axes the labels that go with them.
func (s *sweep) withLabels(axes []*axis) []*axis {
	var labels []*axis
	for _, a := range s.axes {
		if !a.used && a.goesWith(axes) {
			labels = append(labels, a)
		}
	}
	return unite(axes, labels)
}

// goesWith reports whether a label belongs in a table with the given axes. It does if the table has all its used
// partners, or enough of them to decide its value. Otherwise it would repeat the table's rows.
func (label *axis) goesWith(axes []*axis) bool {
	var present []*axis
	complete := true
	for _, partner := range label.group.axes {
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
	c := make(cell, label.group.axes[len(label.group.axes)-1].index+1)
	return c.vary([]*group{label.group}, func() bool {
		partners := c.project(present)
		earlier, seen := values[partners]
		values[partners] = c[label.index]
		return !seen || earlier == c[label.index]
	})
}
