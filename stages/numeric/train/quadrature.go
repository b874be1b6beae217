package train

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Node is a point of a quadrature rule.
type Node struct{ Time, Weight float64 }

// A Quadrature integrates along a path with few nodes, since each costs a kernel.
// On a flow it tries ever higher Gauss rules on a cheap pilot of the integrand,
// until one agrees with a fine rule that follows the ODE's own steps.
type Quadrature[T linalg.Float] struct {
	// Pilot gives numbers that vary along the path as the integrand does.
	Pilot func(state []T) []float64
	// Tolerance is the error allowed in a span, relative to the integral since the interval opened.
	Tolerance float64

	size    float64 // of the pilot's integral so far
	allowed float64 // in the present span
	state   []T
}

// Integrate visits the nodes of a span. The weighted sum of visits is the
// integral from the interval's opening to any checkpoint, or to its close.
func (q *Quadrature[T]) Integrate(span *Span[T], visit func(node Node, state []T)) {
	if span.odeSteps == nil {
		// The trapezoid rule. Where nothing is read off between two steps, they share a node.
		half := (span.To - span.From) / 2
		first := Node{span.From, half}
		if span.resumed {
			first.Weight *= 2
		}
		if visit(first, span.Start); span.Closes || span.Checkpoint >= 0 {
			visit(Node{span.To, half}, span.End)
		}
		return
	}
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	if q.state = scratch.Vector(len(span.End)); span.Opens {
		q.size = 0
	}
	pieces, added := []piece(nil), 0.0
	for _, step := range span.odeSteps {
		pieces = append(pieces, q.piece(span, max(step.From, span.From), min(step.To, span.To)))
		added += floats.Norm(pieces[len(pieces)-1].integral, 2)
	}
	// Paths differ least at their start, where the same error therefore counts for more.
	q.allowed = max(q.Tolerance*(q.size+added/4), 8*linalg.Epsilon[T]()*(q.size+added))
	q.size += added
	for _, node := range q.choose(span, pieces, bisections) {
		span.at(node.Time, q.state)
		visit(node, q.state)
	}
}

const (
	fineOrder  = 3
	bisections = 4 // of one step, at most: an integrand with a jump never settles
)

var gaussOrders = []int{1, 2, 3, 4, 5, 6, 8, 11}

// A piece lies within one step, and has the pilot's integral by the fine rule.
type piece struct {
	from, to float64
	integral []float64
}

func (q *Quadrature[T]) piece(span *Span[T], from, to float64) piece {
	return piece{from, to, q.sum(span, gauss(fineOrder, from, to))}
}

func (q *Quadrature[T]) choose(span *Span[T], pieces []piece, bisections int) []Node {
	from, to := pieces[0].from, pieces[len(pieces)-1].to
	fine := slices.Clone(pieces[0].integral)
	for _, p := range pieces[1:] {
		floats.Add(fine, p.integral)
	}
	for _, order := range gaussOrders {
		if order > fineOrder*len(pieces)+1 {
			break
		}
		if len(pieces) == 1 && order == fineOrder {
			continue // it would agree with itself
		}
		// A pilot that is not finite ends the search too: the caller finds that in its sums.
		if nodes := gauss(order, from, to); !(floats.Distance(q.sum(span, nodes), fine, 2) > q.allowed) {
			if len(pieces) == 1 && order > fineOrder {
				return gauss(fineOrder, from, to)
			}
			return nodes
		}
	}
	if len(pieces) == 1 {
		if bisections--; bisections < 0 {
			return gauss(fineOrder, from, to)
		}
		pieces = []piece{q.piece(span, from, (from+to)/2), q.piece(span, (from+to)/2, to)}
	}
	half := len(pieces) / 2
	return append(q.choose(span, pieces[:half], bisections), q.choose(span, pieces[half:], bisections)...)
}

func (q *Quadrature[T]) sum(span *Span[T], nodes []Node) (sum []float64) {
	for _, node := range nodes {
		span.at(node.Time, q.state)
		values := q.Pilot(q.state)
		if sum == nil {
			sum = make([]float64, len(values))
		}
		floats.AddScaled(sum, node.Weight, values)
	}
	return sum
}

func gauss(order int, from, to float64) []Node {
	nodes := make([]Node, order)
	for i := range nodes {
		nodes[i].Time, nodes[i].Weight = quad.Legendre{}.FixedLocationSingle(order, i, from, to)
	}
	return nodes
}

// Energy is ∫‖∇L‖² dt since the interval opened, for the batch's mean loss L:
// the mean of the loss path kernel over the batch.
type Energy[T linalg.Float] struct {
	Total float64

	loss     float64
	fromDrop bool
}

// Enter starts on a span. On a flow the energy is the drop in L, unless rounding would swamp that.
func (e *Energy[T]) Enter(span *Span[T]) {
	if span.Opens {
		e.Total = 0
	}
	if span.odeSteps == nil {
		return
	}
	if span.Opens {
		e.loss = span.Batch.Loss(span.path.par, span.Start)
	}
	before := e.loss
	e.loss = span.Batch.Loss(span.path.par, span.End)
	if e.fromDrop = e.Total+before-e.loss > 1e4*linalg.Epsilon[T]()*before; e.fromDrop {
		e.Total += before - e.loss
	}
}

// Add must be called for each node of the span entered.
func (e *Energy[T]) Add(span *Span[T], node Node, state []T) {
	if !e.fromDrop {
		e.Total += node.Weight * span.Batch.Steepness(span.path.par, state)
	}
}
