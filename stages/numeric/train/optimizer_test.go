package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// foreign is an optimizer of a type that Step does not know.
type foreign struct{ Optimizer }

func TestAStepInPartsIsTheWholeStep(t *testing.T) {
	for _, count := range []int{sharedWeights + 1, 3*partWeights + 5} {
		for _, o := range []Optimizer{SGD{Momentum: 0.9, WeightDecay: 0.1}, &Adam{Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8}} {
			take := func(o Optimizer) (state []float32, length float64, parts int) {
				rng := rand.New(rand.NewPCG(1, 2))
				state = make([]float32, (2+o.Slots())*count)
				for i := range state {
					state[i] = rng.Float32()
				}
				vectors := slices.Collect(slices.Chunk(state, count))
				s := Step[float32]{Number: 3, Rate: 0.1, Weights: vectors[0], Gradient: vectors[1], Next: vectors[1], Slots: vectors[2:]}
				length = s.take(func(n int, body func(int)) {
					for parts = 0; parts < n; parts++ {
						body(n - 1 - parts)
					}
				}, o)
				return state, length, parts
			}
			got, length, parts := take(o)
			want, wholeLength, wholeParts := take(foreign{o})
			if parts < 2 || wholeParts > 0 || !slices.Equal(got, want) || math.Abs(length/wholeLength-1) > 1e-6 {
				t.Errorf("%T on %d weights: %d parts went %g, and %d went %g", o, count, parts, length, wholeParts, wholeLength)
			}
		}
	}
}
