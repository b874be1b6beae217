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
	pilot        pilot[T]
	kernel       integral[T]
	energy       train.Energy[T]
	trace, entry train.Integral
}

func (e *estimator[T]) newMember(index int) (*member[T], error) {
	run := e.Run
	if index > 0 {
		run = run.With(e.Resample(index - 1))
		// The source may have wild rows that the run did not meet.
		if !run.Plain && !train.LargestCell(run.Examples).Tidy() {
			return nil, train.Doubt{Better: run.Careful()}
		}
	}
	m := &member[T]{estimator: e, index: index, path: train.NewPath(e.par, run)}
	m.path.OnlyCheckpoints = !e.integrates()
	m.view = m.viewOf(e.sample)
	if e.integrates() {
		m.kernel = integral[T]{par: e.par, view: m.view, gram: &e.gram, remembers: e.remembers()}
		m.pilot = newPilot(e.par, e.Run, m.viewOf(e.corner), m.view)
	}
	return m, nil
}

func (m *member[T]) viewOf(s watched[T]) nn.View[T] {
	if m.path.Network == m.Run.Network {
		return s.view()
	}
	return m.path.On(s.Examples)
}

// advance walks one interval if the family is in step, and else the whole path.
func (m *member[T]) advance() error {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	if m.U1 {
		n := len(m.copies)
		sum := linalg.Triangle[T]{N: n, Data: scratch.Vector(linalg.TriangleSize(n))}
		m.kernel.sum = sum
	}
	defer func() { m.kernel.sum = linalg.Triangle[T]{} }()
	if m.inStep() {
		return m.path.WalkInterval(m.visit)
	}
	return m.path.Walk(m.visit)
}

func (m *member[T]) visit(segment *train.Segment[T]) error {
	defer m.count(segment.To - segment.From)
	if m.integrates() {
		for _, panel := range m.pilot.panels(segment, m.WholePilot) {
			if err := m.integrate(segment, panel); err != nil {
				return err
			}
		}
	}
	for c, t := range segment.Checkpoints() {
		losses := m.view.Evaluate(m.par, segment.State(t)).Losses
		m.Losses[c][m.index] = losses
		if !train.Finite(floats.Sum(losses)) || t == m.Run.End() && m.blewUp(segment) {
			return m.Run.Diverged(t)
		}
	}
	return nil
}

// blewUp applies the solver's rule for a descent to a resample's last batch.
func (m *member[T]) blewUp(last *train.Segment[T]) bool {
	if m.index == 0 || !m.Run.Descends() {
		return false
	}
	return train.BlewUp(last.Batch.Loss(m.par, m.path.Start()), last.Batch.Loss(m.par, last.State(last.To)))
}

func (m *member[T]) integrate(segment *train.Segment[T], panel train.Panel) error {
	energies := m.energy.Add(segment, panel)
	var traces []float64
	if m.U1 {
		traces = m.foldKernel(segment, panel)
	} else {
		traces = m.trace.Add(panel, train.Sample(segment, panel, func(state []T) float64 {
			return floats.Sum(m.view.Norms(m.par, state, false).Rows)
		}))
	}
	entries := make([]float64, len(panel.Stops))
	if m.Trace {
		entries = m.entry.Add(panel, train.Sample(segment, panel, m.pilot.entry))
	}
	for i, stop := range panel.Stops {
		if !train.Finite(energies[i] + traces[i]) {
			return m.Run.Diverged(stop.Time)
		}
		if m.index == 0 && !m.WholePilot && misses(m.Run, stop.Time, traces[i]) {
			return errPilot
		}
		if e := m.envelopeAt(stop); e != nil {
			e.fold(Parts{B: math.Sqrt(energies[i]), Trace: traces[i], Entry: entries[i]})
		}
	}
	return nil
}

// foldKernel returns the kernel's trace at each stop.
func (m *member[T]) foldKernel(segment *train.Segment[T], panel train.Panel) []float64 {
	traces := linalg.New[float64](len(panel.Stops), m.kernel.sum.Strips())
	m.kernel.add(segment, panel, func(stop int, t tile[T]) {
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
