package train_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// chaotic returns a descent at a rate so high that it has spikes.
func chaotic(seed uint64) train.Run[float32] {
	const rows, width = 60, 12
	rng := rand.New(rand.NewPCG(seed, 1))
	examples := data.Examples{Inputs: &data.Inputs{Width: width}, Rows: data.Range(0, rows), Classes: 3}
	for row := range rows {
		for range width {
			examples.Inputs.Numbers = append(examples.Inputs.Numbers, rng.NormFloat64())
		}
		examples.Targets = append(examples.Targets, float64(row%3))
	}
	a := mlp.Architecture{Widths: []int{width, 16, 16, 3}, Activation: nn.Activation{Kind: nn.ReLU}}
	const rate, steps = 0.5, 400
	schedule := train.Schedule{
		Stride: rate, Time: rate * steps, Checkpoints: []float64{rate * steps}, BatchSize: 6, Optimizer: train.SGD{},
	}
	network := mlp.New[float32](a, nn.CrossEntropy, a.Draw(rng))
	return train.Run[float32]{Schedule: schedule, Network: network, Examples: examples}
}

// withOutlier returns one epoch of a linear model, in which a late row alone has a huge second feature.
// That row makes a spike if the second weight starts negative, and no step at all if it starts positive.
func withOutlier(second float64) train.Run[float32] {
	const rows, outlier = 100, 60
	examples := data.Examples{Inputs: &data.Inputs{Width: 2}, Rows: data.Range(0, rows), Classes: 2}
	for row := range rows {
		features, class := []float64{math.Sin(float64(row)), 0}, row%2
		if row == outlier {
			features, class = []float64{0, 1000}, 1
		}
		examples.Inputs.Numbers = append(examples.Inputs.Numbers, features...)
		examples.Targets = append(examples.Targets, float64(class))
	}
	schedule := train.Schedule{
		Stride: 1, Time: rows, Checkpoints: []float64{rows}, BatchSize: 1, InOrder: true, Optimizer: train.SGD{},
	}
	network := mlp.New[float32](mlp.Architecture{Widths: []int{2, 1}}, nn.Logistic, []float64{0, second})
	return train.Run[float32]{Schedule: schedule, Network: network, Examples: examples}
}

// follow sums the squared gradient norms at the start of each step, and finds the largest weights before the end.
func follow(t *testing.T, run train.Run[float32]) (energy, farthest float64) {
	err := train.NewPath(nil, run).Walk(func(segment *train.Segment[float32]) error {
		state := segment.State(segment.From)
		energy += segment.Batch.SquaredGradientNorm(nil, state)
		farthest = max(farthest, linalg.Norm(state))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return energy, farthest
}

func mustTrain(t *testing.T, run train.Run[float32]) train.Run[float32] {
	if _, _, err := run.Train(nil, data.Examples{}, func(float64) {}); err != nil {
		t.Fatal(err)
	}
	return run
}

// Another start stands for another processor's rounding, after a chaotic path has magnified it.
func TestAReplayElsewhereHasTheRunsSpikesAndNoOthers(t *testing.T) {
	spiked, calm := mustTrain(t, withOutlier(-1)), mustTrain(t, withOutlier(1))
	spikedEnergy, spikedWeights := follow(t, spiked)
	calmEnergy, calmWeights := follow(t, calm)
	if spikedEnergy < 1000*calmEnergy || spikedWeights < 100*calmWeights {
		t.Fatalf("the energies are %g and %g, so there is no spike", spikedEnergy, calmEnergy)
	}
	spiked.Network, calm.Network = calm.Network, spiked.Network
	if energy, _ := follow(t, spiked); math.Abs(energy/spikedEnergy-1) > 1e-6 {
		t.Errorf("the replay misses the run's spike: its energy is %g, want %g", energy, spikedEnergy)
	}
	if _, weights := follow(t, calm); weights > 2*calmWeights {
		t.Errorf("the replay has a spike of its own: its weights reach %g, and the run's %g", weights, calmWeights)
	}
}

func TestLandmarksChangeNothingOnTheProcessorThatTrained(t *testing.T) {
	spikes := 0
	for seed := range uint64(4) {
		run := chaotic(seed)
		run.Optimizer = train.SGD{Momentum: 0.1 * float64(seed%2)}
		run = mustTrain(t, run)
		spikes += len(run.Landmarks) - 1
		want, _ := follow(t, run.With(run.Examples))
		if got, _ := follow(t, run); got != want {
			t.Errorf("seed %d: a replay's energy is %v, want %v", seed, got, want)
		}
	}
	if spikes == 0 {
		t.Error("no run had a spike")
	}
}

// A leaper takes plain steps by itself, as a network on another device would.
type leaper struct {
	nn.Network[float32]
	leaps *int
}

func (leaper) Descends(nn.Rule) bool { return true }

func (l leaper) Descend(_ linalg.Parallel, steps nn.Steps[float32]) {
	*l.leaps++
	next := make([]float32, len(steps.State))
	for i, batch := range steps.Batches {
		l.On(nil, batch).Gradient(nil, steps.State, 1, next)
		train.SGD{}.Step32(train.Step[float32]{Rate: steps.Rates[i], Weights: steps.State, Gradient: next, Next: next})
		if steps.Lengths != nil {
			steps.Lengths[i] = float32(linalg.Manhattan(next, steps.State))
		}
		copy(steps.State, next)
	}
}

func TestLeapsKeepTheSameSpikes(t *testing.T) {
	for name, run := range map[string]train.Run[float32]{"an outlier": withOutlier(-1), "chaos": chaotic(1)} {
		want := mustTrain(t, run)
		leaps := 0
		run.Network = leaper{run.Network, &leaps}
		got := mustTrain(t, run)
		same := func(a, b train.Landmark) bool {
			return a.Steps == b.Steps && bytes.Equal(a.State, b.State) && math.Abs(a.Longest-b.Longest) <= 1e-6*b.Longest
		}
		if !slices.EqualFunc(got.Landmarks, want.Landmarks, same) || !slices.Equal(got.States[1], want.States[1]) {
			t.Errorf("%s: leaps give %d landmarks, and steps %d", name, len(got.Landmarks), len(want.Landmarks))
		}
		if leaps >= run.Strides(run.Time) {
			t.Errorf("%s: it never leapt", name)
		}
	}
}
