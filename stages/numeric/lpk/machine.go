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

// KernelMachine integrates the kernel between the examples and the batches. It never looks
// at a loss after the start, so the agreement of Loss and Predicted checks the solver and the kernel.
func KernelMachine[T linalg.Float](par linalg.Parallel, run train.Run[T], examples data.Examples, progress func(float64)) (Machine, error) {
	path := train.NewPath(par, run)
	view := path.On(examples)
	start := view.Evaluate(par, path.Start()).Losses
	machine := Machine{Influence: linalg.New[float64](len(start), run.Examples.Len())}

	var withBatch *pairing[T]
	quadrature := train.Quadrature[T]{Tolerance: run.Tolerance / 10, Rows: view, Pilot: func(state []T) []float64 {
		return rowSums(withBatch.at(par, state))
	}}
	err := path.Walk(func(segment *train.Segment[T]) error {
		if segment.Opens {
			withBatch = pair(view, path.On(run.Examples.Pick(segment.Positions)), examples.Len(), len(segment.Positions))
		}
		for _, panel := range quadrature.Panels(segment) {
			var before []float64
			if slices.ContainsFunc(panel.Stops, func(stop train.Stop) bool { return stop.Checkpoint >= 0 }) {
				before = rowSums(machine.Influence)
			}
			means := make([][]float64, len(panel.Nodes))
			for j, t := range panel.Nodes {
				kernel := withBatch.at(par, segment.State(t))
				floats.Scale(1/float64(kernel.Cols), kernel.Data)
				means[j] = rowSums(kernel)
				for z := range kernel.Rows {
					for i, k := range kernel.Row(z) {
						machine.Influence.Row(z)[segment.Positions[i]] += panel.Stops[len(panel.Stops)-1].Weights[j] * k
					}
				}
			}
			for _, stop := range panel.Stops {
				if progress(stop.Time / run.End()); stop.Checkpoint < 0 {
					continue
				}
				predicted := floats.SubTo(slices.Clone(start), start, before)
				for j, weight := range stop.Weights {
					floats.AddScaled(predicted, -weight, means[j])
				}
				machine.Loss, machine.Predicted = append(machine.Loss, view.Evaluate(par, segment.State(stop.Time)).Losses), append(machine.Predicted, predicted)
				if !train.Finite(floats.Sum(predicted)) {
					return run.Diverged(stop.Time)
				}
			}
		}
		return nil
	})
	return machine, err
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
