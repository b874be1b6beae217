package dataset

import (
	"math/rand/v2"

	"github.com/boundlab/boundlab/stages/internal/numeric/testfunc"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// A Generator is the population behind a function dataset: Amplitude·f(Stretch·x), for x uniform in a cube.
type Generator struct {
	Name               string // of f
	Dim                int
	Low, High          float64 // the ends of each coordinate
	Amplitude, Stretch float64
	// These are the standard deviations of Gaussian noise on a value, and on each derivative.
	Noise, GradientNoise float64
}

// Draw appends n rows to inputs, and returns them. A row takes all its random numbers before the next takes any,
// so a larger sample extends a smaller.
func (g Generator) Draw(rng *rand.Rand, n int, inputs *data.Inputs) data.Examples {
	inputs.Width = g.Dim
	first := inputs.Len()
	inputs.Numbers = append(inputs.Numbers, make([]float64, n*g.Dim)...)
	inputs.Gradients = append(inputs.Gradients, make([]float64, n*g.Dim)...)
	drawn := data.Examples{Inputs: inputs, Rows: data.Range(first, first+n), Targets: make([]float64, n)}
	evaluate := testfunc.Formulas[g.Name].Evaluate
	stretched := make([]float64, g.Dim)
	for i, row := range drawn.Rows {
		x := inputs.Numbers[row*g.Dim:][:g.Dim]
		gradient := inputs.Gradients[row*g.Dim:][:g.Dim]
		for m := range x {
			x[m] = g.Low + (g.High-g.Low)*rng.Float64()
			stretched[m] = g.Stretch * x[m]
		}
		value := evaluate(stretched, gradient)
		drawn.Targets[i] = g.Amplitude*value + g.Noise*rng.NormFloat64()
		for m := range gradient {
			gradient[m] = g.Amplitude*g.Stretch*gradient[m] + g.GradientNoise*rng.NormFloat64()
		}
	}
	return drawn
}
