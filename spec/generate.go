package spec

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/results"
)

// maxExactWhole bounds the whole numbers that a float64 holds exactly.
const maxExactWhole = 1 << 53

// cancelled is the share of a series' first value below which a later one is only the rounding of a zero.
const cancelled = 1e-12

// A series is an axis that is written as range, linspace or logspace.
type series struct {
	name        string
	first, last float64
	step        float64 // of a range
	count       float64 // which may be no whole number, or none at all
}

// generate lists the values of a series.
func (l *loader) generate(n *node) ([]*node, *series) {
	s, ok := l.readSeries(n)
	if !ok {
		return nil, nil
	}
	at := n.items[0].position
	switch {
	case s.name == "logspace" && min(s.first, s.last) <= 0:
		l.add(at, "logspace takes the end values, which must be positive, not their exponents")
		return nil, nil
	case !(s.count >= 1) || s.count != math.Trunc(s.count):
		l.add(at, "this %s does not give a whole, positive number of values", s.name)
		return nil, nil
	case s.count > float64(maxJobs-l.generated):
		l.add(at, "%g values are over the limit of %d jobs", s.count, maxJobs)
		return nil, nil
	}
	values := make([]*node, int(s.count))
	for i := range values {
		values[i] = numberNode(at, s.value(i))
	}
	l.generated += len(values)
	return values, &s
}

func (l *loader) readSeries(n *node) (s series, ok bool) {
	if len(n.keys) != 1 || !slices.Contains([]string{"range", "linspace", "logspace"}, n.keys[0].text) {
		l.add(n.position, "an axis is a list, or one of {range: n}, {range: [from, to, step]}, "+
			"{linspace: [first, last, count]} and {logspace: [first, last, count]}")
		return s, false
	}
	name := n.keys[0].text
	var args []float64
	for _, item := range n.items[0].elements() {
		x, ok := item.number()
		if !ok {
			l.add(item.position, "%s takes numbers, not %s", name, item.described())
			return s, false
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
		l.add(n.items[0].position, "%s takes three numbers, not %d", name, len(args))
		return s, false
	}
	s = series{name: name, first: args[0], last: args[1], count: args[2]}
	if name == "range" {
		s.step = args[2]
		s.count = math.Ceil(results.Round((s.last - s.first) / s.step))
	}
	return s, true
}

func (s series) value(i int) float64 {
	share := float64(i) / max(1, s.count-1)
	if s.name == "logspace" {
		return s.first * math.Pow(s.last/s.first, share)
	}
	x := s.first + float64(i)*s.step
	if s.name == "linspace" {
		x = s.first + share*(s.last-s.first)
	}
	if math.Abs(x) < cancelled*math.Abs(s.first) {
		return 0
	}
	return x
}

// numberNode rounds a computed value to what a person would have typed.
func numberNode(at position, x float64) *node {
	rounded := results.Round(x)
	n := &node{position: at, value: rounded}
	if rounded == math.Trunc(rounded) && math.Abs(x) < maxExactWhole {
		n.value = int64(math.Round(x))
	}
	n.text = results.Format(n.value)
	return n
}
