package measure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A subset is some examples, with the network's view of them.
type subset[T linalg.Float] struct {
	data.Examples
	view nn.View[T]
}

// margins returns, for each example, how far the output of its class is above every other. With one output it is y·f.
func (s subset[T]) margins(par linalg.Parallel, state []T) []float64 {
	outputs := s.view.Outputs(par, state)
	margins := make([]float64, outputs.Rows)
	for i := range margins {
		f := outputs.Row(i)
		if len(f) == 1 {
			margins[i] = s.Sign(i) * float64(f[0])
			continue
		}
		class := int(s.Targets[i])
		own := f[class]
		f[class] = T(math.Inf(-1))
		margins[i] = float64(own) - float64(slices.Max(f))
	}
	return margins
}

// lowMargin is the margin that a tenth of the examples fall below, which a few outliers do not decide.
func lowMargin(margins []float64) float64 {
	margin := slices.Sorted(slices.Values(margins))[len(margins)/10]
	if margin <= 0 {
		return math.NaN()
	}
	return margin
}

// errorRate counts a tie, and outputs that overflow, as mistakes.
func errorRate(margins []float64) float64 {
	right := floats.Count(func(margin float64) bool { return margin > 0 }, margins)
	return 1 - float64(right)/float64(len(margins))
}
