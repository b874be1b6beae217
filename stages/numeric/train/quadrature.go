package train

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Quadrature integrates along a path with few nodes, since each costs a kernel. On a flow it
// follows a cheap pilot of the integrand closely, and takes the least Gauss rules that integrate that.
type Quadrature[T linalg.Float] struct {
	// Pilot gives numbers that vary along the path as the integrand does.
	Pilot func(state []T) []float64
	// Rows is the rows that the integrand covers, if the pilot sees them all. It is nil for a pilot that sees a corner.
	Rows nn.View[T]
	// Tolerance is the error allowed in a panel, relative to the integral since the interval opened.
	Tolerance float64
	// MostNodes limits a panel, for a caller that holds them all at once. It comes from PanelNodes, or is zero.
	MostNodes int

	origin    []float64 // the pilot at t = 0, while the first segment is covered
	carried   float64   // the size of the pilot's integral before the present segment
	firstStep float64   // its length, in the path's first segment; else zero
}

// PanelNodes is how many nodes a panel may have for a caller with room for so many.
func PanelNodes(room int) int { return min(mostNodes, max(len(pieceNodes), room)) }

// mostNodes is the order of rule beyond which two panels need no more nodes than one.
const mostNodes = 18

// A step is cut in two so many times at most. A corner's jump never settles, and says little of the other rows.
// A pilot that sees every row is followed as far as float64 resolves time.
const (
	cornerHalvings = 4
	wholeHalvings  = 50
)

// mostPieces limits the pieces for each step. A pilot that needs more is rounding noise, which halving never smooths.
const mostPieces = 4096

// earlyShare is the share of the first step within which a checkpoint ends a panel.
// Otherwise the error of interpolation would swamp what paths differ by there.
const earlyShare = 1. / 8

// Panels covers a segment.
func (q *Quadrature[T]) Panels(segment *Segment[T]) (panels []Panel) {
	if segment.odeSteps == nil {
		return []Panel{trapezoid(segment)}
	}
	if segment.Opens {
		q.carried = 0
	}
	q.firstStep = 0
	if segment.From == 0 {
		q.firstStep = segment.odeSteps[0].To
		q.origin = q.Pilot(segment.start)
	}
	halvings := cornerHalvings
	if q.Rows != nil {
		halvings = wholeHalvings
	}
	var pilot curve
	from, covered := segment.From, 0
	for _, t := range segment.Checkpoints() {
		if t < earlyShare*min(q.firstStep, segment.To) {
			pilot = q.follow(segment, pilot, from, t, halvings)
			panels = append(panels, q.cover(segment, pilot[covered:])...)
			from, covered = t, len(pilot)
		}
	}
	for _, step := range segment.odeSteps {
		pilot = q.follow(segment, pilot, max(from, step.From), min(step.To, segment.To), halvings)
	}
	panels = append(panels, q.cover(segment, pilot[covered:])...)
	q.carried += floats.Norm(pilot.integral(segment.To), 2)
	return panels
}

// follow extends the pilot's curve over [from, to], in pieces that it halves until each is smooth.
func (q *Quadrature[T]) follow(segment *Segment[T], pilot curve, from, to float64, halvings int) curve {
	if len(pilot) > mostPieces*segment.Steps() {
		panic(nn.Failure{Err: ErrUnsettled})
	}
	middle := (from + to) / 2
	divisible := halvings > 0 && from < middle && middle < to
	if !divisible || !q.jumps(segment, from, to) {
		longer := pilot.extend(func(t float64) []float64 { return q.Pilot(segment.State(t)) }, from, to)
		integral := longer.integral(to)
		allowed := 2 * q.allowed(to, integral, integral) // a piece overstates its error
		if !divisible || !(longer.lastError() > allowed) {
			return longer
		}
	}
	pilot = q.follow(segment, pilot, from, middle, halvings-1)
	return q.follow(segment, pilot, middle, to, halvings-1)
}

func (q *Quadrature[T]) jumps(segment *Segment[T], from, to float64) bool {
	path := segment.path
	if q.Rows == nil || !path.run.Plain {
		return false
	}
	losses := func(t float64) []float64 { return q.Rows.Evaluate(path.par, segment.State(t)).Losses }
	return jumps(losses, from, to, LossFloor(path.run.Examples))
}

// trapezoid is the rule for a step of descent. Where nothing is read off between two steps,
// the second takes the node that they share, with the weight of both.
func trapezoid[T linalg.Float](segment *Segment[T]) Panel {
	panel := segment.panel(segment.From, segment.To)
	end := &panel.Stops[0]
	panel.Nodes, end.Weights = []float64{segment.From}, []float64{(segment.carried + segment.rate) / 2}
	if end.read() {
		panel.Nodes, end.Weights = append(panel.Nodes, segment.To), append(end.Weights, segment.rate/2)
	}
	return panel
}

// The error allowed at a stop is the tolerance times a sum of the integral up to the stop before, and up to this one.
// These weigh the two. They were chosen on the property tests, which hold the result to the oracle's.
const (
	laterAllowance = 2
	stopAllowance  = 0.5
	firstAllowance = 0.1 // in place of stopAllowance, in the path's first segment
)

// allowed is the error at a stop, from the pilot's integral over the segment up to the stop before and up to this one.
// Bounds rest on differences between paths, which start at nothing. So the first stop gets a small share of the
// tolerance, and less within the first step, while later ones get more. None gets less than rounding leaves.
func (q *Quadrature[T]) allowed(t float64, previous, integral []float64) float64 {
	before := q.carried + floats.Norm(previous, 2)
	size := q.carried + floats.Norm(integral, 2)
	scale := laterAllowance*before + stopAllowance*size
	if q.firstStep > 0 {
		// Every path starts with the same integrand, so only what it has changed by can differ between them.
		unchanged := floats.ScaleTo(make([]float64, len(integral)), t, q.origin)
		scale = (laterAllowance*before + firstAllowance*size) * min(1, t/q.firstStep)
		scale = min(scale, floats.Distance(integral, unchanged, 2))
	}
	return max(q.Tolerance*scale, 8*linalg.Epsilon[T]()*size)
}

// cover returns the panel with the fewest nodes that integrates the pilot.
// If there is none, it covers each half of the pieces.
func (q *Quadrature[T]) cover(segment *Segment[T], pilot curve) []Panel {
	from, to := pilot[0].from, pilot[len(pilot)-1].to
	panel := segment.panel(from, to)
	integrals := [][]float64{pilot[0].before}
	for _, stop := range panel.Stops {
		integrals = append(integrals, pilot.integral(stop.Time))
	}
	// The solver's steps answer to every row, and so to what the pilot may miss: three of them get two nodes at least.
	steps := segment.stepIndex(to) - segment.stepIndex(math.Nextafter(from, to)) + 1
	fewest := (2*steps + 2) / 3
	most := min(PanelNodes(cmp.Or(q.MostNodes, math.MaxInt)), len(pieceNodes)*len(pilot))
	for order := fewest; order <= most; order++ {
		panel.setRule(order)
		exact := len(pilot) == 1 && order == len(pieceNodes) // these are the piece's own nodes
		if exact || q.fits(panel, pilot, integrals) {
			return []Panel{panel}
		}
	}
	half := len(pilot) / 2
	return slices.Concat(q.cover(segment, pilot[:half]), q.cover(segment, pilot[half:]))
}

// fits reports whether the panel's rule gives the pilot's integrals: the first is at the panel's start, and the others
// at its stops. A pilot that is not finite fits too, since the caller finds that in its own sums.
func (q *Quadrature[T]) fits(panel Panel, pilot curve, integrals [][]float64) bool {
	var values [][]float64
	for _, t := range panel.Nodes {
		values = append(values, pilot.at(t))
	}
	for i, stop := range panel.Stops {
		sum := weighted(stop.Weights, values)
		floats.Add(sum, integrals[0])
		if floats.Distance(sum, integrals[i+1], 2) > q.allowed(stop.Time, integrals[i], integrals[i+1]) {
			return false
		}
	}
	return true
}
