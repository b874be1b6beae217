package lpk

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A GeneTerm holds Equation 5's ingredients at one checkpoint.
type GeneTerm struct {
	USGD      float64
	Energy    float64 // the mean kernel over the batch, in the last interval
	ProbeLoss float64
}

// A Probe is the training rows whose gradients Gene measures.
type Probe struct {
	Rows data.Examples
	// StandsIn says that they also take the batch's place.
	StandsIn bool
}

// Gene sums √(mean K on the batch · Tr K)/n over a run's intervals. The trace is scaled up from the probe's.
func Gene[T linalg.Float](par linalg.Parallel, run train.Run[T], probe Probe, progress func(float64)) ([]GeneTerm, error) {
	// On a flow, the mean kernel on the batch itself is the drop in its loss, which stiffness does not disturb.
	if probe.Rows.Len() == run.Examples.Len() && !run.Batched() && !run.Descends() {
		probe.StandsIn = false
	}
	path := train.NewPath(par, run)
	g := &gene[T]{Probe: probe, par: par, run: run, view: path.On(probe.Rows), measured: math.NaN()}
	quadrature := train.Quadrature[T]{Tolerance: run.Tolerance / fewNumbers, Rows: g.view, Pilot: g.integrands}
	err := path.Walk(func(segment *train.Segment[T]) error {
		for _, panel := range quadrature.Panels(segment) {
			if err := g.integrate(segment, panel); err != nil {
				return err
			}
		}
		progress(segment.To / run.End())
		return nil
	})
	return g.terms, err
}

type gene[T linalg.Float] struct {
	Probe
	par  linalg.Parallel
	run  train.Run[T]
	view nn.View[T]

	terms       []GeneTerm
	energy      train.Energy[T]
	trace, mean train.Integral
	closed      float64 // the sum over the intervals that have ended
	// One step's end is the next one's start, so the last integrands are kept with their time.
	last     []float64
	measured float64
}

// integrands returns the probe's mean squared gradient norm and, if it stands in, the squared norm of its mean gradient.
func (g *gene[T]) integrands(state []T) []float64 {
	norms := g.view.Norms(g.par, state, g.StandsIn)
	return []float64{floats.Sum(norms.Rows) / float64(len(norms.Rows)), norms.OfMean}
}

func (g *gene[T]) integrate(segment *train.Segment[T], panel train.Panel) error {
	n := float64(g.run.Examples.Len())
	var traces, energies []float64
	for _, t := range panel.Nodes {
		if t != g.measured {
			g.last, g.measured = g.integrands(segment.State(t)), t
		}
		traces = append(traces, n*g.last[0])
		energies = append(energies, g.last[1])
	}
	traces = g.trace.Add(panel, traces)
	if g.StandsIn {
		energies = g.mean.Add(panel, energies)
	} else {
		energies = g.energy.Add(segment, panel)
	}
	for i, stop := range panel.Stops {
		term := GeneTerm{USGD: g.closed + math.Sqrt(max(0, energies[i]*traces[i]))/n, Energy: energies[i]}
		if stop.Closes {
			g.closed = term.USGD
		}
		if stop.Checkpoint >= 0 {
			term.ProbeLoss = g.view.Loss(g.par, segment.State(stop.Time))
			g.terms = append(g.terms, term)
		}
		if !train.Finite(term.USGD + term.ProbeLoss) {
			return g.run.Diverged(stop.Time)
		}
	}
	return nil
}
