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
	index        int
	path         *train.Path[T]
	view         nn.View[T]
	corner       *pairing[T]
	quadrature   train.Quadrature[T]
	kernel       integral[T]
	energy       train.Energy[T]
	trace, entry train.Integral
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
		m.quadrature = cornerQuadrature(m.corner, e.Run)
	}
	return m
}

// advance walks one interval if the family is in step, and else the whole path.
func (m *member[T]) advance() error {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	if m.U1 {
		n := len(m.copies)
		m.kernel = integral[T]{m.par, m.view.(nn.KernelView[T]), &m.gram, linalg.Triangle[T]{N: n, Data: scratch.Vector(linalg.TriangleSize(n))}}
	}
	if m.inStep() {
		return m.path.WalkInterval(m.visit)
	}
	return m.path.Walk(m.visit)
}

func (m *member[T]) visit(span *train.Span[T]) error {
	defer m.report(span.To - span.From)
	if m.integrates() {
		for _, panel := range m.quadrature.Panels(span) {
			if err := m.integrate(span, panel); err != nil {
				return err
			}
		}
	}
	for c, t := range span.Checkpoints() {
		if m.losses[c][m.index] = m.view.Evaluate(m.par, span.State(t)).Losses; !train.Finite(floats.Sum(m.losses[c][m.index])) {
			return m.Run.Diverged(t)
		}
	}
	return nil
}

func (m *member[T]) integrate(span *train.Span[T], panel train.Panel) error {
	energies, traces, entries := m.energy.Add(span, panel), []float64(nil), make([]float64, len(panel.Stops))
	if m.U1 {
		traces = m.foldKernel(span, panel)
	} else {
		traces = m.trace.Add(panel, train.Sample(span, panel, func(state []T) float64 { return m.view.Norms(m.par, state).Trace }))
	}
	if m.Trace {
		entries = m.entry.Add(panel, train.Sample(span, panel, func(state []T) float64 {
			first := m.corner.at(nil, state).Row(0)
			return first[min(1, len(first)-1)]
		}))
	}
	for i, stop := range panel.Stops {
		if !train.Finite(energies[i] + traces[i]) {
			return m.Run.Diverged(stop.Time)
		}
		if e := m.envelopeAt(stop); e != nil {
			e.fold(Parts{B: math.Sqrt(energies[i]), Trace: traces[i], Entry: entries[i]})
		}
	}
	return nil
}

// foldKernel returns the kernel's trace at each stop.
func (m *member[T]) foldKernel(span *train.Span[T], panel train.Panel) []float64 {
	traces := linalg.New[float64](len(panel.Stops), m.kernel.sum.Strips())
	m.kernel.add(span, panel, func(stop int, t tile[T]) {
		for i := 0; t.top == 0 && i < t.Cols; i++ {
			traces.Row(stop)[t.strip] += m.copies[t.strip*linalg.StripWidth+i] * float64(t.Row(i)[i])
		}
		if e := m.envelopeAt(panel.Stops[stop]); e != nil {
			e.foldTile(t)
		}
	})
	return rowSums(traces)
}

// envelopeAt returns nil where nothing is folded.
func (e *estimator[T]) envelopeAt(stop train.Stop) *envelope[T] {
	switch {
	case e.inStep() && stop.Closes:
		return e.extremes[0]
	case !e.inStep() && stop.Checkpoint >= 0:
		return e.extremes[stop.Checkpoint]
	}
	return nil
}
