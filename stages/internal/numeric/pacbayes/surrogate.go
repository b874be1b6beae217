package pacbayes

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// surrogate is the smooth loss that stands in for the error: 4·(1 − p^¼), where p is the softmax of the true class.
// It is bounded, so a hopeless row costs little. Its temperature is learned, since errors ignore the outputs' scale.
type surrogate struct {
	logTemperature scalar
	// meanLoss and meanError are running means, over about the last memorySteps batches.
	meanLoss, meanError float64
	steps               int
}

const (
	// temperatureRate is Adam's, for its logarithm.
	temperatureRate = 0.02
	// memorySteps smooths the batches' scatter out of the penalty.
	memorySteps = 20
	// leastSlope is dropped from a row's gradient, or its products would be denormal.
	leastSlope = 1e-12
)

// apply writes the gradient of a batch's mean loss in its outputs to delta, and moves the temperature.
func (s *surrogate) apply(outputs matrix, targets []float64, delta matrix, p pace) {
	if s.steps == 0 {
		largest := largestMagnitude(outputs.Data)
		if largest > 0 {
			s.logTemperature.value = math.Log(float64(largest) / 3) // about their deviation
		}
	}
	inverseTemperature := math.Exp(-s.logTemperature.value)
	rows := float64(len(targets))
	var loss, errors float64
	for i, target := range targets {
		if !isRight(outputs.Row(i), int(target)) {
			errors++
		}
		slopes := delta.Row(i)
		probability := crossEntropySlopes(outputs.Row(i), int(target), inverseTemperature, slopes)
		weight := math.Sqrt(math.Sqrt(probability)) // The loss's gradient is this times the cross-entropy's.
		loss += 4 * (1 - weight)
		for k, slope := range slopes {
			slopes[k] = 0
			weighted := weight * float64(slope)
			if math.Abs(weighted) > leastSlope {
				slopes[k] = float32(weighted * inverseTemperature / rows)
			}
		}
	}
	s.logTemperature.gradient = -linalg.Dot(delta.Data, outputs.Data)
	s.logTemperature.step(p, temperatureRate)

	s.steps++
	share := 1 / float64(min(s.steps, memorySteps))
	s.meanLoss += share * (loss/rows - s.meanLoss)
	s.meanError += share * (errors/rows - s.meanError)
}

// crossEntropySlopes writes the gradient of −ln p in the logits, and returns p.
// The logits are the outputs times the inverse temperature.
func crossEntropySlopes(outputs []float32, class int, inverseTemperature float64, slopes []float32) (p float64) {
	if len(outputs) == 1 {
		sign := float64(2*class - 1)
		p = 1 / (1 + math.Exp(-sign*inverseTemperature*float64(outputs[0])))
		slopes[0] = float32(sign * (p - 1))
		return p
	}
	linalg.Shift(slopes, outputs, -slices.Max(outputs))
	linalg.Exponential(slopes, slopes, float32(inverseTemperature))
	var sum float32
	for _, e := range slopes {
		sum += e
	}
	linalg.Scale(slopes, slopes, 1/sum)
	p = float64(slopes[class])
	slopes[class]--
	return p
}
