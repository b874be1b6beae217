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
	view := path.See(run.Network.On(par, examples))
	start := view.Evaluate(par, path.Start()).Losses
	machine := Machine{Influence: linalg.New[float64](len(start), run.Examples.Len())}

	var withBatch *pairing[T]
	quadrature := train.Quadrature[T]{Tolerance: run.Tolerance / 10, Pilot: func(state []T) []float64 {
		return rowSums(withBatch.at(par, state))
	}}
	err := path.Walk(func(span *train.Span[T]) error {
		if span.Opens {
			withBatch = pair(view, path.See(run.Network.On(par, run.Examples.Pick(span.Positions))))
		}
		quadrature.Integrate(span, func(node train.Node, state []T) {
			kernel := withBatch.at(par, state)
			for z := range kernel.Rows {
				influence := machine.Influence.Row(z)
				for i, k := range kernel.Row(z) {
					influence[span.Positions[i]] += node.Weight * k / float64(kernel.Cols)
				}
			}
		})
		if progress(span.To / run.End()); span.Checkpoint < 0 {
			return nil
		}
		predicted := floats.SubTo(slices.Clone(start), start, rowSums(machine.Influence))
		machine.Loss, machine.Predicted = append(machine.Loss, view.Evaluate(par, span.End).Losses), append(machine.Predicted, predicted)
		if !train.Finite(floats.Sum(predicted)) {
			return run.Diverged(span.To)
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
	own, n := run.Network.On(par, run.Examples), run.Examples.Len()
	path := train.NewPath(par, run)
	corner := path.See(run.Network.On(par, pilot(run.Examples)))
	kernel := newIntegral(par, path.See(own), n, new(fixedGram[T]), new(linalg.Scratch[T]))
	quadrature := cornerQuadrature(pair(corner, corner), run.Tolerance)
	err := path.Walk(func(span *train.Span[T]) error {
		quadrature.Integrate(span, func(node train.Node, state []T) { kernel.add(T(node.Weight), state) })
		return nil
	})
	half := linalg.NewTriangle[T](n)
	kernel.read(func(strip int, values linalg.Matrix[T]) { copy(half.Strip(strip).Data, values.Data) })
	return half, err
}
