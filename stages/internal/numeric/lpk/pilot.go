package lpk

import (
	"errors"
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A pilot places the quadrature nodes of a kernel, each of which is costly. The shortcut is to follow only
// a corner of the kernel along the path. The whole pilot also follows every row's entry on the diagonal.
type pilot[T linalg.Float] struct {
	par        linalg.Parallel
	run        train.Run[T]
	corner     *pairing[T]
	rows       nn.View[T]
	quadrature train.Quadrature[T]
}

const (
	// cornerRows is the size of the corner.
	cornerRows = 16
	// fewNumbers divides the tolerance of a pilot of only a few numbers, which can fit a rule by chance.
	fewNumbers = 10
	// shortInterval is the most steps on a batch across which the kernel changes too little for any row to surprise.
	shortInterval = 2
)

func newPilot[T linalg.Float](par linalg.Parallel, run train.Run[T], corner, rows nn.View[T]) pilot[T] {
	size := min(cornerRows, run.Examples.Len())
	return pilot[T]{par: par, run: run, corner: pair(corner, corner, size, size), rows: rows}
}

// panels covers a segment.
func (p *pilot[T]) panels(segment *train.Segment[T], whole bool) []train.Panel {
	if segment.Opens {
		p.quadrature = train.Quadrature[T]{Tolerance: p.run.Tolerance, MostNodes: heldNodes(p.run), Pilot: p.ofCorner}
		switch {
		case whole || p.run.Batched() && segment.Steps() > shortInterval:
			p.quadrature.Pilot, p.quadrature.Rows = p.ofAllRows, p.rows
			p.quadrature.Tolerance /= p.margin()
		case !p.run.Descends():
			shortcut.Take(shortcut.PilotQuadrature)
		}
	}
	return p.quadrature.Panels(segment)
}

// margin tightens the whole pilot's tolerance, since few or wild rows do not average out each other's errors.
// It follows the run's first extra digits, so that a twin tests the quadrature too.
// Each kink would cost a piece for every digit.
func (p *pilot[T]) margin() float64 {
	if p.run.Kinked {
		return 10
	}
	return math.Pow10(1 + min(p.run.Digits, 3))
}

func (p *pilot[T]) ofCorner(state []T) []float64 { return p.corner.at(nil, state).Data }

func (p *pilot[T]) ofAllRows(state []T) []float64 {
	return append(p.ofCorner(state), p.rows.Norms(p.par, state, false).Rows...)
}

// entry is the tangent kernel between the first two rows.
func (p *pilot[T]) entry(state []T) float64 {
	first := p.corner.at(nil, state).Row(0)
	return first[min(1, len(first)-1)]
}

var errPilot = errors.New("the kernel's corner does not stand for the other rows")

// misses is the corner's guard.
// It compares the run's own trace, at the corner's nodes, with the one that the solver took on every step.
func misses[T linalg.Float](run train.Run[T], t, trace float64) bool {
	known, witnessed := run.Traces[t]
	allowed := max(3*run.Tolerance, 100*linalg.Epsilon[T]())
	return witnessed && !run.Batched() && math.Abs(trace-known) > allowed*known
}

// cornerOf takes the first two rows, for Parts.Entry. The others lie evenly along the sum of the rows'
// squared lengths, which is about how they weigh in the kernel: most rows may be tiny, or zero.
func cornerOf(examples data.Examples) data.Examples {
	if examples.Len() <= cornerRows {
		return examples
	}
	sums := make([]float64, examples.Len())
	x := make([]float64, examples.Inputs.Width)
	total := 0.0
	for i := range sums {
		data.Read(examples, i, 1, x)
		total += linalg.Dot(x, x)
		sums[i] = total
	}
	positions := data.Range(0, cornerRows)
	for i := 2; i < cornerRows; i++ {
		// Where one long row would be taken again, the next one is.
		at, _ := slices.BinarySearch(sums, total*(float64(i)-1.5)/(cornerRows-2))
		positions[i] = min(max(at, positions[i-1]+1), len(sums)-cornerRows+i)
	}
	return examples.Pick(positions)
}
