package train_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A shelf keeps progress at every checkpoint, and then interrupts the work.
type shelf struct{ kept []byte }

var errInterrupted = errors.New("interrupted")

func (s *shelf) Due() bool { return true }

func (s *shelf) Recall(progress any, _ train.Accuracy) bool {
	return cbor.Unmarshal(s.kept, progress) == nil
}

func (s *shelf) Keep(progress any, _ train.Accuracy) (err error) {
	s.kept, err = cbor.Marshal(progress)
	return errors.Join(err, errInterrupted)
}

func TestAnInterruptedDescentGoesOnToTheSameBits(t *testing.T) {
	for name, change := range map[string]func(*train.Schedule){
		"with spikes":     func(*train.Schedule) {},
		"on all the rows": func(s *train.Schedule) { s.BatchSize, s.Optimizer = 0, train.SGD{Momentum: 0.1} },
		"until a loss":    func(s *train.Schedule) { s.BatchSize, s.UntilLoss = 0, new(0.01) },
		"adam": func(s *train.Schedule) {
			s.Cosine, s.Optimizer = true, train.Adam{Beta1: 0.9, Beta2: 0.99, Epsilon: 1}
		},
	} {
		run := chaotic(1)
		run.Checkpoints = []float64{run.StrideEnd(13), run.StrideEnd(27), run.Time}
		change(&run.Schedule)
		whole := run
		want, evidence, err := whole.Train(nil, run.Examples, func(float64) {})
		if err != nil {
			t.Fatal(name, err)
		}

		run.Shelf = &shelf{}
		steps, attempts := 0, 0
		for err = errInterrupted; errors.Is(err, errInterrupted); attempts++ {
			again := run
			got, resumed, failure := again.Train(nil, run.Examples, func(float64) { steps++ })
			err = failure
			kept := []any{got, resumed, again.States, again.Landmarks, again.Checkpoints}
			if err == nil && !reflect.DeepEqual(kept, []any{want, evidence, whole.States, whole.Landmarks, whole.Checkpoints}) {
				t.Errorf("%s: the run differs after its interruptions", name)
			}
		}
		if err != nil || attempts != 3 || steps != whole.Strides(whole.End()) {
			t.Errorf("%s: %d attempts took %d steps in all: %v", name, attempts, steps, err)
		}
	}
}
