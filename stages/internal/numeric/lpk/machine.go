package lpk

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A Machine compares the losses of some examples with the kernel machine of Theorems 2 and 4.
type Machine struct {
	Loss, Predicted [][]float64 // by checkpoint and example
	// Influence[z][i] is training row i's share of the drop in example z's loss, at the last checkpoint.
	Influence linalg.Matrix[float64]
}

// KernelMachine integrates the kernel between the examples and the batches. Its prediction never looks
// at a loss after the start, so the agreement of Loss and Predicted checks the solver and the kernel.
func KernelMachine[T linalg.Float](
	par linalg.Parallel, run train.Run[T], examples data.Examples, progress func(float64),
) (Machine, error) {
	path := train.NewPath(par, run)
	view := path.On(examples)
	start := view.Evaluate(par, path.Start()).Losses
	machine := Machine{Influence: linalg.New[float64](len(start), run.Examples.Len())}

	var withBatch *pairing[T]
	quadrature := train.Quadrature[T]{Tolerance: run.Tolerance / fewNumbers, Rows: view}
	quadrature.Pilot = func(state []T) []float64 { return rowSums(withBatch.at(par, state)) }
	err := path.Walk(func(segment *train.Segment[T]) error {
		if segment.Opens {
			batch := run.Examples.Pick(segment.Positions)
			withBatch = pair(view, path.On(batch), examples.Len(), batch.Len())
		}
		for _, panel := range quadrature.Panels(segment) {
			kernelAt := func(t float64) linalg.Matrix[float64] { return withBatch.at(par, segment.State(t)) }
			for i, drop := range machine.integrate(panel, segment.Positions, kernelAt) {
				stop := panel.Stops[i]
				if stop.Checkpoint < 0 {
					continue
				}
				if !train.Finite(floats.Sum(drop)) {
					return run.Diverged(stop.Time)
				}
				machine.Loss = append(machine.Loss, view.Evaluate(par, segment.State(stop.Time)).Losses)
				machine.Predicted = append(machine.Predicted, floats.SubTo(drop, start, drop))
			}
		}
		progress(segment.To / run.End())
		return nil
	})
	return machine, err
}

// integrate adds a panel to the influences.
// At each of its checkpoints, it returns the predicted drop in each example's loss since t = 0.
func (m Machine) integrate(
	panel train.Panel, batch []int, kernelAt func(t float64) linalg.Matrix[float64],
) [][]float64 {
	drops := make([][]float64, len(panel.Stops))
	var before []float64
	for i, stop := range panel.Stops {
		if stop.Checkpoint < 0 {
			continue
		}
		if before == nil {
			before = rowSums(m.Influence)
		}
		drops[i] = slices.Clone(before)
	}
	whole := panel.Stops[len(panel.Stops)-1].Weights
	for j, t := range panel.Nodes {
		kernel := kernelAt(t)
		floats.Scale(1/float64(len(batch)), kernel.Data)
		for z := range kernel.Rows {
			for i, k := range kernel.Row(z) {
				m.Influence.Row(z)[batch[i]] += whole[j] * k
			}
		}
		means := rowSums(kernel)
		for i, drop := range drops {
			if drop != nil {
				floats.AddScaled(drop, panel.Stops[i].Weights[j], means)
			}
		}
	}
	return drops
}

func rowSums(m linalg.Matrix[float64]) []float64 {
	sums := make([]float64, m.Rows)
	for i := range sums {
		sums[i] = floats.Sum(m.Row(i))
	}
	return sums
}

// Matrix returns the kernel among the training rows, from the start to the last checkpoint.
func Matrix[T linalg.Float](par linalg.Parallel, run train.Run[T]) (linalg.Triangle[T], error) {
	path := train.NewPath(par, run)
	own := path.On(run.Examples)
	kernel := integral[T]{par: par, view: own, gram: new(fixedGram[T]), sum: linalg.NewTriangle[T](run.Examples.Len())}
	pilot := newPilot(par, run, path.On(cornerOf(run.Examples)), own)
	err := path.Walk(func(segment *train.Segment[T]) error {
		for _, panel := range pilot.panels(segment, true) {
			panel.Opens = panel.From == 0 // it goes on across intervals
			kernel.add(segment, panel, func(int, tile[T]) {})
		}
		return nil
	})
	return kernel.sum, err
}
