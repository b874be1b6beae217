package pacbayes

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
)

// In raw units, the noise on a large input's weights drowns the small inputs. The prior may not be fitted to the rows'
// scales, but the posterior may: narrowing a weight by a factor costs only its logarithm in KL.

// unevenRatio is how far apart the inputs' sizes must be for shrinking to be worth a trial.
const unevenRatio = 4

// shrinkings returns the factors to try on the first layer's inputs. The first leaves them as they are.
// The others bring the large ones down to the median size or to the smallest, where n rows can pay for that.
func shrinkings(first Layer, survey data.Examples, n int) [][]float64 {
	sizes := inputSizes(first, survey)
	all := [][]float64{slices.Repeat([]float64{1}, len(sizes))}
	sorted := slices.Sorted(slices.Values(sizes))
	sorted = slices.DeleteFunc(sorted, func(size float64) bool { return !(size > 0) })
	if len(sorted) == 0 {
		return all
	}
	previous := sorted[len(sorted)-1]
	median, smallest := sorted[(len(sorted)-1)/2], sorted[0]
	for _, ceiling := range []float64{median, smallest} {
		shrink := make([]float64, len(sizes))
		for j, size := range sizes {
			shrink[j] = ceiling / max(size, ceiling)
		}
		isAffordable := shrinkCost(shrink, first.Start.Cols) < float64(n)/2 // Half a nat a row leaves a bound of no use.
		if previous >= unevenRatio*ceiling && isAffordable {
			all = append(all, shrink)
			previous = ceiling
		}
	}
	return all
}

// inputSizes returns each input's root mean square where it is not zero, so that a rare one does not seem small.
func inputSizes(first Layer, survey data.Examples) []float64 {
	width := survey.Inputs.Width
	row := make([]float64, width)
	squares, counts := make([]float64, width), make([]float64, width)
	for i := range survey.Len() {
		data.Read(survey, i, 1, row)
		for j, x := range row {
			if x != 0 {
				squares[j] += x * x
				counts[j]++
			}
		}
	}
	sizes := slices.Repeat([]float64{1}, first.Start.Rows) // The last may be the bias's.
	for j := range width {
		sizes[j] = math.Sqrt(squares[j] / max(1, counts[j]))
	}
	return sizes
}

// shrinkCost is about the KL of narrowing the weights from each input to so many outputs.
func shrinkCost(shrink []float64, outputs int) (nats float64) {
	for _, factor := range shrink {
		if factor < 1 {
			nats -= float64(outputs) * math.Log(factor)
		}
	}
	return nats
}
