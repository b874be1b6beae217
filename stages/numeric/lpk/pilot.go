package lpk

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// pilotRows is the size of the corner of the kernel that chooses the quadrature nodes.
const pilotRows = 16

// pilot takes the first two rows, for Parts.Entry. The others lie evenly along the sum of the rows'
// squared lengths, which is about how they weigh in the kernel: most rows may be tiny, or zero.
func pilot(examples data.Examples) data.Examples {
	if examples.Len() <= pilotRows {
		return examples
	}
	sums, x, total := make([]float64, examples.Len()), make([]float64, examples.Inputs.Width), 0.0
	for i := range sums {
		data.Read(examples, i, 1, x)
		total += linalg.Dot(x, x)
		sums[i] = total
	}
	positions := data.Range(0, pilotRows)
	for i := 2; i < pilotRows; i++ {
		// Where one long row would be taken again, the next one is.
		at, _ := slices.BinarySearch(sums, total*(float64(i)-1.5)/(pilotRows-2))
		positions[i] = min(max(at, positions[i-1]+1), len(sums)-pilotRows+i)
	}
	return examples.Pick(positions)
}

// cornerQuadrature chooses nodes that integrate a corner of the kernel well.
func cornerQuadrature[T linalg.Float](corner *pairing[T], run train.Run[T]) train.Quadrature[T] {
	return train.Quadrature[T]{
		Tolerance: run.Tolerance, MostNodes: heldNodes(run), Pilot: func(state []T) []float64 { return corner.at(nil, state).Data },
	}
}
