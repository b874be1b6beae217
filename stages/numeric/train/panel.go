package train

import (
	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Panel is a quadrature rule on part of a segment.
// Its stops share its nodes, so that a checkpoint needs none of its own.
type Panel struct {
	From  float64
	Opens bool // the interval
	Nodes []float64
	Stops []Stop // its checkpoints and its end
}

// A Stop is a time up to which a panel integrates.
type Stop struct {
	Time       float64
	Checkpoint int       // or −1
	Closes     bool      // the interval
	Weights    []float64 // of the nodes, for the integral from the panel's start
}

// read reports whether the integral is wanted here. If not, it is only carried on, and need not be right.
func (s Stop) read() bool { return s.Closes || s.Checkpoint >= 0 }

// panel lays out the stops of a part of the segment.
func (s *Segment[T]) panel(from, to float64) Panel {
	panel := Panel{From: from, Opens: s.Opens && from == s.From}
	for c, t := range s.Checkpoints() {
		if from < t && t <= to {
			panel.Stops = append(panel.Stops, Stop{Time: t, Checkpoint: c})
		}
	}
	if last := len(panel.Stops) - 1; last < 0 || panel.Stops[last].Time < to {
		panel.Stops = append(panel.Stops, Stop{Time: to, Checkpoint: -1})
	}
	panel.Stops[len(panel.Stops)-1].Closes = s.Closes && to == s.To
	return panel
}

// setRule gives the panel the nodes of a Gauss–Legendre rule, and each stop the weights that integrate up to it.
func (p *Panel) setRule(order int) {
	length := p.Stops[len(p.Stops)-1].Time - p.From
	fractions, _ := gauss(order, 0, 1)
	p.Nodes = nil
	for _, fraction := range fractions {
		p.Nodes = append(p.Nodes, p.From+fraction*length)
	}
	for i, stop := range p.Stops {
		p.Stops[i].Weights = integration(fractions, (stop.Time-p.From)/length)
		floats.Scale(length, p.Stops[i].Weights)
	}
}

// An Integral runs from the opening of an interval.
type Integral struct{ total float64 }

// Add takes the integrand at a panel's nodes, and returns the integral at its stops.
func (sum *Integral) Add(panel Panel, values []float64) (totals []float64) {
	if panel.Opens {
		sum.total = 0
	}
	for _, stop := range panel.Stops {
		totals = append(totals, sum.total+floats.Dot(stop.Weights, values))
	}
	sum.total = totals[len(totals)-1]
	return totals
}

// Sample evaluates an integrand at a panel's nodes.
func Sample[T linalg.Float, V any](segment *Segment[T], panel Panel, integrand func(state []T) V) (values []V) {
	for _, t := range panel.Nodes {
		values = append(values, integrand(segment.State(t)))
	}
	return values
}
