package train_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

func TestAPilotOfNoiseIsNotHalvedForEver(t *testing.T) {
	run, rng := trained(t, schedules["flow"], 0), rand.New(rand.NewPCG(1, 1))
	path := train.NewPath(nil, run)
	quadrature := train.Quadrature[float32]{Tolerance: 1e-9, Rows: path.On(run.Examples)}
	quadrature.Pilot = func([]float32) []float64 { return []float64{rng.NormFloat64()} }
	defer func() {
		if failure, _ := recover().(nn.Failure); !errors.Is(failure.Err, train.ErrUnsettled) {
			t.Errorf("got %v", failure.Err)
		}
	}()
	_ = path.Walk(func(segment *train.Segment[float32]) error {
		quadrature.Panels(segment)
		return nil
	})
}
