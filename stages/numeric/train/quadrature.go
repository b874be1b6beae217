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

	carried   float64 // the size of the pilot's integral before the present span
	firstStep float64 // its length, in the path's first span; else zero
}

// PanelNodes is how many nodes a panel may have for a caller with room for so many. More than 18 seldom help.
func PanelNodes(room int) int { return min(18, max(len(pieceNodes), room)) }

// halvings limits how often a step is cut in two, since a pilot with a jump never settles.
const halvings = 4

// Panels covers a span.
func (q *Quadrature[T]) Panels(span *Span[T]) (panels []Panel) {
	if span.odeSteps == nil {
		return []Panel{trapezoid(span)}
	}
	if span.Opens {
		q.carried = 0
	}
	if q.firstStep = 0; span.From == 0 {
		q.firstStep = span.odeSteps[0].To
	}
	var pilot curve
	follow := func(from, to float64) {
		pilot = pilot.extend(func(t float64) []float64 { return q.Pilot(span.State(t)) }, from, to, halvings, func(integral []float64) float64 {
			return 2 * q.allowed(to, integral, integral) // a piece overstates its error
		})
	}
	// A checkpoint just after the start ends a panel, or the error of interpolation would swamp what paths differ by there.
	from, covered := span.From, 0
	for _, t := range span.Checkpoints() {
		if t < min(q.firstStep, span.To)/8 {
			follow(from, t)
			panels, from, covered = append(panels, q.cover(span, pilot[covered:])...), t, len(pilot)
		}
	}
	for _, step := range span.odeSteps {
		follow(max(from, step.From), min(step.To, span.To))
	}
	panels = append(panels, q.cover(span, pilot[covered:])...)
	q.carried += floats.Norm(pilot.integral(span.To), 2)
	return panels
}

// trapezoid is the rule for a step of descent. Where nothing is read off between two steps,
// the second takes the node that they share, with the weight of both: all steps are of one length.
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

// allowed is the error at a stop, from the pilot's integral over the span up to the last stop and up to this one.
// Bounds rest on differences between paths, which start at nothing. So the first stop gets a small share of the
// tolerance, and less within the first step, while later ones get more. None gets less than rounding leaves.
func (q *Quadrature[T]) allowed(t float64, previous, integral []float64) float64 {
	before, size := q.carried+floats.Norm(previous, 2), q.carried+floats.Norm(integral, 2)
	scale := 2*before + size/2
	if q.firstStep > 0 {
		scale = (2*before + size/10) * min(1, t/q.firstStep)
	}
	return max(q.Tolerance*scale, 8*linalg.Epsilon[T]()*size)
}

// cover halves the pieces until one panel will do. On a single piece, its own nodes always do.
func (q *Quadrature[T]) cover(span *Span[T], pilot curve) []Panel {
	from, to := pilot[0].from, pilot[len(pilot)-1].to
	panel, integrals := span.panel(from, to), [][]float64{pilot[0].before}
	for _, stop := range panel.Stops {
		integrals = append(integrals, pilot.integral(stop.Time))
	}
	// The solver's steps answer to every row, and so to what the pilot may miss.
	least := (2*(span.stepIndex(to)-span.stepIndex(math.Nextafter(from, to))+1) + 2) / 3
	for order := least; order <= min(PanelNodes(cmp.Or(q.MostNodes, math.MaxInt)), len(pieceNodes)*len(pilot)); order++ {
		shares, _ := gauss(order, 0, 1)
		values, fits := make([][]float64, order), true
		panel.Nodes = make([]float64, order)
		for j, share := range shares {
			panel.Nodes[j] = from + share*(to-from)
			values[j] = pilot.at(panel.Nodes[j])
		}
		for i := 0; i < len(panel.Stops) && fits; i++ {
			stop := &panel.Stops[i]
			stop.Weights = integration(shares, (stop.Time-from)/(to-from))
			floats.Scale(to-from, stop.Weights)
			sum := weighted(stop.Weights, values)
			floats.Add(sum, integrals[0])
			// A pilot that is not finite fits too: the caller finds that in its sums.
			fits = !(floats.Distance(sum, integrals[i+1], 2) > q.allowed(stop.Time, integrals[i], integrals[i+1])) || len(pilot) == 1 && order == len(pieceNodes)
		}
		if fits {
			return []Panel{panel}
		}
	}
	half := len(pilot) / 2
	return slices.Concat(q.cover(span, pilot[:half]), q.cover(span, pilot[half:]))
}
