package lpk

import (
	"math"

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

// Gene sums √(mean K on the batch · Tr K)/n over a run's intervals. The trace is scaled
// up from the first probeRows rows. With standIn, they also take the batch's place.
func Gene[T linalg.Float](par linalg.Parallel, run train.Run[T], probeRows int, standIn bool, progress func(float64)) ([]GeneTerm, error) {
	rows, n := run.Examples.Slice(0, probeRows), float64(run.Examples.Len())
	path := train.NewPath(par, run)
	probe := path.See(run.Network.On(par, rows))
	// The pilot is the integrand itself, except that a few rows will do for the short intervals of batches.
	corner, count, tolerance := probe, rows.Len(), run.Tolerance/10 // two numbers may agree by chance
	if run.Batched() && !standIn {
		corner, count, tolerance = path.See(run.Network.On(par, pilot(rows))), min(count, pilotRows), run.Tolerance
	}
	quadrature := train.Quadrature[T]{Tolerance: tolerance, Pilot: func(state []T) []float64 {
		norms := corner.Norms(par, state)
		return []float64{norms.Trace / float64(count), norms.OfMean} // the mean gradient can decay faster than any row's
	}}
	var (
		terms       []GeneTerm
		energy      train.Energy[T]
		trace, mean train.Integral
		closed      float64
		norms       nn.Norms
		measured    = math.NaN() // when norms were taken: one step's end is the next one's start
	)
	err := path.Walk(func(span *train.Span[T]) error {
		for _, panel := range quadrature.Panels(span) {
			var traces, energies []float64
			for _, t := range panel.Nodes {
				if t != measured {
					norms, measured = probe.Norms(par, span.State(t)), t
				}
				traces, energies = append(traces, norms.Trace*n/float64(rows.Len())), append(energies, norms.OfMean)
			}
			if traces = trace.Add(panel, traces); standIn {
				energies = mean.Add(panel, energies)
			} else {
				energies = energy.Add(span, panel)
			}
			for i, stop := range panel.Stops {
				term := GeneTerm{USGD: closed + math.Sqrt(max(0, energies[i]*traces[i]))/n, Energy: energies[i]}
				if stop.Closes {
					closed = term.USGD
				}
				if stop.Checkpoint >= 0 {
					term.ProbeLoss = probe.Loss(par, span.State(stop.Time))
					terms = append(terms, term)
				}
				if progress(stop.Time / run.End()); !train.Finite(term.USGD + term.ProbeLoss) {
					return run.Diverged(stop.Time)
				}
			}
		}
		return nil
	})
	return terms, err
}
