package spec

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/results"
)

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

func numberNode(at position, x float64) *node {
	n := &node{position: at, value: results.Round(x)}
	if rounded := results.Round(x); rounded == math.Trunc(rounded) && math.Abs(x) < 1<<53 {
		n.value = int64(math.Round(x))
	}
	n.text = results.Format(n.value)
	return n
}
