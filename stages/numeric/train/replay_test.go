package train_test

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

var schedules = map[string]train.Schedule{
	"flow":            {Tolerance: 1e-4},
	"stochastic flow": {Tolerance: 1e-4, Stride: 1, BatchSize: 8},
	"descent":         {Stride: 0.5, BatchSize: 8, Optimizer: train.SGD{Momentum: 0.9}},
	"adam": {
		Stride: 0.5, BatchSize: 8, Optimizer: train.Adam{Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8}, Cosine: true,
	},
}

// trained returns a ReLU network's run on random labels. Its start is off by a share of each weight.
func trained(t *testing.T, schedule train.Schedule, off float64) train.Run[float32] {
	rng := rand.New(rand.NewPCG(1, 1))
	examples := data.Examples{Inputs: &data.Inputs{Width: 5}, Rows: data.Range(0, 40), Classes: 2}
	for i := range 200 {
		examples.Inputs.Numbers = append(examples.Inputs.Numbers, rng.NormFloat64())
		if i < 40 {
			examples.Targets = append(examples.Targets, float64(i%2))
		}
	}
	a := mlp.Architecture{Widths: []int{5, 16, 1}, Activation: nn.Activation{Kind: nn.ReLU}, NTK: true}
	weights := a.Draw(rng)
	for i := range weights {
		weights[i] *= 1 + off*rng.NormFloat64()
	}
	schedule.Time, schedule.Checkpoints = 12, []float64{4, 8, 12}
	run := train.Run[float32]{Schedule: schedule, Network: mlp.New[float32](a, nn.Logistic, weights), Examples: examples}
	if _, _, err := run.Train(nil, data.Examples{}, func(float64) {}); err != nil {
		t.Fatal(err)
	}
	return run
}

// replay returns the state at the end of each segment, by its time, and at each checkpoint.
func replay(t *testing.T, run train.Run[float32]) map[float64][]float32 {
	states := map[float64][]float32{}
	err := train.NewPath(nil, run).Walk(func(segment *train.Segment[float32]) error {
		for _, at := range segment.Samples() {
			states[at] = slices.Clone(segment.State(at))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return states
}

func TestAReplayIsExactOnTheProcessorThatTrained(t *testing.T) {
	for name, schedule := range schedules {
		run := trained(t, schedule, 0)
		again, guided := replay(t, run.With(run.Examples)), replay(t, run)
		for at, state := range again {
			if !slices.Equal(state, guided[at]) {
				t.Errorf("%s: starting again from the checkpoints changes the state at t = %g", name, at)
			}
		}
		for c, at := range run.Checkpoints {
			if !slices.Equal(again[at], run.States[c+1][:len(again[at])]) {
				t.Errorf("%s: training again misses the checkpoint at t = %g", name, at)
			}
		}
	}
}

func TestATrailIsKeptOnlyIfItFitsAndChangesNoState(t *testing.T) {
	for _, schedule := range []train.Schedule{schedules["flow"], {Stride: 0.5, Optimizer: train.SGD{Momentum: 0.5}}} {
		plain := trained(t, schedule, 0)
		want := replay(t, plain)
		for room, fits := range map[int64]bool{1000: false, 1 << 30: true} {
			run := plain.With(plain.Examples)
			run.TrailRoom = room
			if _, _, err := run.Train(nil, data.Examples{}, func(float64) {}); err != nil {
				t.Fatal(err)
			}
			if kept := !reflect.ValueOf(run.Trail).IsZero(); kept != fits {
				t.Errorf("with %d bytes and a stride of %g, that it keeps a trail is %v", room, run.Stride, kept)
			}
			if !maps.EqualFunc(replay(t, run), want, slices.Equal) {
				t.Errorf("with %d bytes and a stride of %g, the states change", room, run.Stride)
			}
		}
	}
}

// A start that is off stands for another processor's rounding, after a chaotic path has magnified it.
func TestAReplayStartsAgainFromEachCheckpoint(t *testing.T) {
	for name, schedule := range schedules {
		elsewhere, here := trained(t, schedule, 0), trained(t, schedule, 0.05)
		want := replay(t, elsewhere)
		here.States = elsewhere.States
		got := replay(t, here)
		for _, at := range here.Checkpoints {
			if distance := linalg.Manhattan(got[at], want[at]); distance > 1e-4*linalg.Manhattan(want[at], here.States[0]) {
				t.Errorf("%s: the replay is %g from the checkpoint at t = %g", name, distance, at)
			}
		}
		if here.Descends() && (slices.Equal(got[3.5], want[3.5]) || !slices.Equal(got[7.5], want[7.5])) {
			t.Errorf("%s: the replay does not go on with the stored weights and momentum", name)
		}
	}
}
