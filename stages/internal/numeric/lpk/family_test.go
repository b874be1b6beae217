package lpk

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A shelf keeps a family's progress, and interrupts it after so many keeps.
type shelf struct {
	kept      []byte
	keeps     int
	resamples int // that were drawn
}

var errInterrupted = errors.New("interrupted")

func (s *shelf) family(schedule train.Schedule, n int) Family[float64] {
	rng := rand.New(rand.NewPCG(1, 1))
	all := data.Examples{Inputs: &data.Inputs{Width: 3}, Rows: data.Range(0, n), Classes: 2}
	for i := range n {
		all.Inputs.Numbers = append(all.Inputs.Numbers, rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64())
		all.Targets = append(all.Targets, float64(i%2))
	}
	a := mlp.Architecture{Widths: []int{3, 5, 1}, Activation: nn.Activation{Kind: nn.Tanh}, NTK: true}
	schedule.Time, schedule.Checkpoints, schedule.Double = 10, []float64{4, 10}, true
	f := Family[float64]{
		Run: train.Run[float64]{Schedule: schedule, Network: mlp.New[float64](a, nn.Logistic, a.Draw(rng)), Examples: all},
	}
	f.Counts, f.Terms = []int{3, 9}, Terms{U1: true, U2: true}
	f.Resample = func(k int) data.Examples {
		s.resamples++
		return all.Pick(data.WithReplacement(data.Random("test", k, 0), n, n))
	}
	f.Shelf = s
	return f
}

func (s *shelf) Due() bool { return true }

func (s *shelf) Recall(progress any, _ train.Accuracy) bool {
	return cbor.Unmarshal(s.kept, progress) == nil
}

func (s *shelf) Keep(progress any, _ train.Accuracy) (err error) {
	s.kept, err = cbor.Marshal(progress)
	s.keeps--
	if s.keeps == 0 {
		return errInterrupted
	}
	return err
}

func (s *shelf) estimate(f Family[float64]) ([][]Estimate, error) {
	s.resamples = 0
	return f.Estimate(nil, func(float64) {})
}

func TestAnInterruptedFamilyGoesOnToTheSameBits(t *testing.T) {
	for name, schedule := range map[string]train.Schedule{
		"in turns": {Tolerance: 1e-4},
		"in step":  {Tolerance: 1e-4, Stride: 1, BatchSize: 25},
	} {
		whole, cut := &shelf{}, &shelf{keeps: 7}
		want, _ := whole.estimate(whole.family(schedule, 60))
		if _, err := cut.estimate(cut.family(schedule, 60)); !errors.Is(err, errInterrupted) {
			t.Fatalf("%s: got %v", name, err)
		}
		got, err := cut.estimate(cut.family(schedule, 60))
		if err != nil || !reflect.DeepEqual(got, want) || name == "in turns" && cut.resamples != 3 {
			t.Errorf("%s: after %d more resamples it gave %v, %v, want %v", name, cut.resamples, got, err, want)
		}
		if again, _ := cut.estimate(cut.family(schedule, 60)); cut.resamples > 0 || !reflect.DeepEqual(again, want) {
			t.Errorf("%s: a finished family trained %d resamples", name, cut.resamples)
		}
	}
}

func TestACornerThatMissesTheTraceGivesWayToAllRows(t *testing.T) {
	for _, factor := range []float64{1, 1.01} {
		s := &shelf{}
		f := s.family(train.Schedule{Tolerance: 1e-4}, 2*train.FewRows)
		_, evidence, _ := f.Run.Train(nil, data.Examples{}, func(float64) {})
		f.Run.Traces = map[float64]float64{10: factor * evidence.Traces[10]}
		known := newEstimator(nil, f, f.noProgress(false), func(float64) {})
		if err := known.run(); errors.Is(err, errPilot) != (factor > 1) {
			t.Errorf("with the trace off by %g, the guard gave %v", factor, err)
		}
		if estimates, err := s.estimate(f); err != nil || estimates[1][1].Trace < evidence.Traces[10]*0.999 {
			t.Errorf("with the trace off by %g: got %v, %v", factor, estimates, err)
		}
	}
}

func TestTheDiameterIsTheLargestOfAllPairs(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, rows := range []int{1, 3, 50} {
		losses, copies, want := make([][]float64, 300), make([]float64, rows), 0.0
		floats.AddConst(1, copies)
		for m := range losses {
			for range rows {
				losses[m] = append(losses[m], rng.ExpFloat64())
			}
			for _, other := range losses[:m] {
				want = max(want, floats.Distance(losses[m], other, 1))
			}
		}
		if got := diameter(nil, losses, copies); !floats.EqualApprox([]float64{got}, []float64{want}, 1e-12) {
			t.Errorf("%d rows: got %v, want %v", rows, got, want)
		}
	}
}
