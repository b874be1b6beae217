package train

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Quadrature integrates along a path with few nodes, since each costs a kernel. On a flow it
// follows a cheap pilot of the integrand closely, and takes the least Gauss rules that integrate that.
type Quadrature[T linalg.Float] struct {
	// Pilot gives numbers that vary along the path as the integrand does.
	Pilot func(state []T) []float64
	// Tolerance is the error allowed in a panel, relative to the integral since the interval opened.
	Tolerance float64
	// MostNodes limits a panel, for a caller that holds them all at once. It comes from PanelNodes, or is zero.
	MostNodes int

	earlier float64 // the size of the pilot's integral before the present span
	early   bool    // the span is the path's first
}

// PanelNodes is how many nodes a panel may have for a caller with room for so many. More than 18 seldom help.
func PanelNodes(room int) int { return min(18, max(len(pieceNodes), room)) }

// halvings limits how often a step is cut in two, since a pilot with a jump never settles.
const halvings = 4

// Panels covers a span.
func (q *Quadrature[T]) Panels(span *Span[T]) []Panel {
	if span.odeSteps == nil {
		return []Panel{trapezoid(span)}
	}
	if q.early = span.From == 0; span.Opens {
		q.earlier = 0
	}
	var pilot curve
	sample := func(t float64) []float64 { return q.Pilot(span.State(t)) }
	allowed := func(integral []float64) float64 { return 2 * q.allowed(integral, integral) } // a piece overstates its error
	for _, step := range span.odeSteps {
		pilot = pilot.extend(sample, step.From, min(step.To, span.To), halvings, allowed)
	}
	panels := q.cover(span, pilot)
	q.earlier += floats.Norm(pilot.integral(span.To), 2)
	return panels
}

// trapezoid is the rule for a step of descent. Where nothing is read off between two steps, they share a node.
func trapezoid[T linalg.Float](span *Span[T]) Panel {
	panel, half := span.panel(span.From, span.To), (span.To-span.From)/2
	end := &panel.Stops[0]
	if panel.Nodes, end.Weights = []float64{span.From}, []float64{half}; span.resumed {
		end.Weights[0] *= 2
	}
	if end.read() {
		panel.Nodes, end.Weights = append(panel.Nodes, span.To), append(end.Weights, half)
	}
	return panel
}

// panel lays out the stops of a part of the span.
func (s *Span[T]) panel(from, to float64) Panel {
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

// allowed takes the pilot's integral since the span began, at the last stop and at this one.
func (q *Quadrature[T]) allowed(earlier, integral []float64) float64 {
	before, size := q.earlier+floats.Norm(earlier, 2), q.earlier+floats.Norm(integral, 2)
	share := 0.5
	if q.early { // where paths differ least, the same error counts for more
		share = 0.1
	}
	return max(q.Tolerance*(2*before+share*size), 8*linalg.Epsilon[T]()*size)
}

// cover halves the pieces until one panel will do. On a single piece, its own nodes always do.
func (q *Quadrature[T]) cover(span *Span[T], pilot curve) []Panel {
	panel := span.panel(pilot[0].from, pilot[len(pilot)-1].to)
	integrals := [][]float64{pilot[0].before}
	for _, stop := range panel.Stops {
		integrals = append(integrals, pilot.integral(stop.Time))
	}
	for order := 1; order <= min(PanelNodes(cmp.Or(q.MostNodes, math.MaxInt)), len(pieceNodes)*len(pilot)); order++ {
		shares, _ := gauss(order, 0, 1)
		length, values, fits := pilot[len(pilot)-1].to-panel.From, make([][]float64, order), true
		panel.Nodes = make([]float64, order)
		for j, share := range shares {
			panel.Nodes[j] = panel.From + share*length
			values[j] = pilot.at(panel.Nodes[j])
		}
		for i := 0; i < len(panel.Stops) && fits; i++ {
			stop := &panel.Stops[i]
			stop.Weights = integration(shares, (stop.Time-panel.From)/length)
			floats.Scale(length, stop.Weights)
			sum := weighted(stop.Weights, values)
			floats.Add(sum, integrals[0])
			// A pilot that is not finite fits too: the caller finds that in its sums.
			fits = !(floats.Distance(sum, integrals[i+1], 2) > q.allowed(integrals[i], integrals[i+1])) || len(pilot) == 1 && order == len(pieceNodes)
		}
		if fits {
			return []Panel{panel}
		}
	}
	half := len(pilot) / 2
	return slices.Concat(q.cover(span, pilot[:half]), q.cover(span, pilot[half:]))
}
