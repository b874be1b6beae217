package lpk

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A member is one path of a family, seen on the run's own rows. Member 0 is the run.
type member[T linalg.Float] struct {
	*estimator[T]
	index      int
	path       *train.Path[T]
	view       nn.View[T]
	corner     *pairing[T]
	quadrature train.Quadrature[T]
	energy     train.Energy[T]
	kernel     *integral[T]
	own        Parts
}

func (e *estimator[T]) newMember(index int) *member[T] {
	run := e.Run
	if index > 0 {
		run = run.With(e.Resample(index - 1))
	}
	m := &member[T]{estimator: e, index: index, path: train.NewPath(e.par, run)}
	if m.view = m.path.See(e.sample); e.integrates() {
		pilot := m.path.See(e.pilot)
		m.corner = pair(pilot, pilot)
		m.quadrature = cornerQuadrature(m.corner, e.Run.Tolerance)
	}
	return m
}

// cornerQuadrature chooses nodes that integrate a corner of the kernel well.
func cornerQuadrature[T linalg.Float](corner *pairing[T], tolerance float64) train.Quadrature[T] {
	return train.Quadrature[T]{Tolerance: tolerance, Pilot: func(state []T) []float64 { return corner.at(nil, state).Data }}
}

// advance walks one interval if the family is in step, and else the whole path.
func (m *member[T]) advance() error {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	if m.own = (Parts{}); m.U1 {
		m.kernel = newIntegral(m.par, m.view, m.Run.Examples.Len(), &m.gram, &scratch)
		defer func() { m.kernel = nil }()
	}
	if m.inStep() {
		return m.path.WalkInterval(m.visit)
	}
	return m.path.Walk(m.visit)
}

func (m *member[T]) visit(span *train.Span[T]) error {
	defer m.report(span.To - span.From)
	check := 0.0
	if m.integrates() {
		m.integrate(span)
		switch {
		case m.inStep() && span.Closes:
			m.foldInto(m.extremes[0])
		case !m.inStep() && span.Checkpoint >= 0:
			m.foldInto(m.extremes[span.Checkpoint])
		}
		check = m.own.B + m.own.Trace
	}
	if span.Checkpoint >= 0 {
		losses := m.view.Evaluate(m.par, span.End).Losses
		m.losses[span.Checkpoint][m.index] = losses
		check += floats.Sum(losses)
	}
	if !train.Finite(check) {
		return m.Run.Diverged(span.To)
	}
	return nil
}

func (m *member[T]) integrate(span *train.Span[T]) {
	m.energy.Enter(span)
	m.quadrature.Integrate(span, func(node train.Node, state []T) {
		m.energy.Add(span, node, state)
		if m.U1 {
			m.kernel.add(T(node.Weight), state)
		} else {
			m.own.Trace += node.Weight * m.view.Norms(m.par, state).Trace
		}
		if m.Trace {
			first := m.corner.at(nil, state).Row(0)
			m.own.Entry += node.Weight * first[min(1, len(first)-1)]
		}
	})
}

func (m *member[T]) foldInto(e *envelope[T]) {
	if m.own.B = math.Sqrt(m.energy.Total); m.U1 {
		m.own.Trace = e.foldKernel(m.kernel)
	}
	e.fold(m.own)
}
