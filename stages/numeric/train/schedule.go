// Package train follows the path of gradient flow or descent, and integrates along it. Start at Run and Path.
package train

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Schedule says how a network is trained. Time is cut into strides: the steps
// of descent, or the intervals in which a stochastic flow keeps its batch.
type Schedule struct {
	Time        float64
	Checkpoints []float64 // increasing; where there are strides, at their ends
	Stride      float64   // zero for a plain flow
	BatchSize   int       // zero for all rows throughout
	InOrder     bool
	Seed        int

	Tolerance float64 // of a flow; zero means descent
	Accuracy
	Kinked bool // the network's gradient jumps somewhere, as ReLU's does

	// These are for descent. Rule is how the optimizer is stored.
	Optimizer       Optimizer `cbor:"-"`
	Rule            nn.Rule
	Cosine, Augment bool
	UntilLoss       *float64

	// Elsewhere says that the run was trained by another program, and is known only at its checkpoints.
	Elsewhere bool
}

// Descends tells descent from a flow.
func (s Schedule) Descends() bool { return s.Tolerance == 0 }

// Batched reports whether each stride is an interval of its own.
func (s Schedule) Batched() bool { return s.BatchSize > 0 }

// FollowsGradient reports whether the loss path kernel describes the path.
func (s Schedule) FollowsGradient() bool {
	return (s.Optimizer == nil || s.Optimizer.FollowsGradient()) && !s.Augment
}

// staysInSpan reports whether every state is the start plus a sum of gradients, as a network's shortcuts may need.
func (s Schedule) staysInSpan() bool {
	sgd, isSGD := s.Optimizer.(SGD)
	return !s.Descends() || isSGD && sgd.WeightDecay == 0
}

// Rate is the learning rate of a step, counted from 0. The cosine is PyTorch's CosineAnnealingLR over all the steps.
func (s Schedule) Rate(step int) float64 {
	if !s.Cosine {
		return s.Stride
	}
	return s.Stride * (1 + math.Cos(math.Pi*float64(step)/float64(s.Strides(s.Time)))) / 2
}

// Duration is how much gradient flow the training up to t stands for. Under a cosine, t only names the step.
func (s Schedule) Duration(t float64) (duration float64) {
	if !s.Cosine {
		return t
	}
	for step := range s.Strides(t) {
		duration += s.Rate(step)
	}
	return duration
}

// Strides counts the strides that it takes to reach time t.
func (s Schedule) Strides(t float64) int {
	if s.Stride == 0 {
		return 1
	}
	return max(1, int(math.Ceil(t/s.Stride-1e-6)))
}

// StrideEnd is the time at which the given number of strides are done.
func (s Schedule) StrideEnd(strides int) float64 {
	if strides >= s.Strides(s.Time) {
		return s.Time
	}
	return float64(strides) * s.Stride
}

// End is the last checkpoint, after which nothing is observed.
func (s Schedule) End() float64 { return s.Checkpoints[len(s.Checkpoints)-1] }

// Evenly returns count checkpoints up to Time, or every stride's end if there are fewer.
func (s Schedule) Evenly(count int) (times []float64) {
	strides := s.Strides(s.Time)
	if s.Stride > 0 {
		count = min(count, strides)
	}
	for i := 1; i < count; i++ {
		share := float64(i) / float64(count)
		if s.Stride > 0 {
			times = append(times, s.StrideEnd(int(math.Round(share*float64(strides)))))
		} else {
			times = append(times, s.Time*share)
		}
	}
	return append(times, s.Time)
}

// StepsPerEpoch is the number of batches that cover n rows.
func (s Schedule) StepsPerEpoch(n int) int {
	if !s.Batched() {
		return 1
	}
	return (n + s.BatchSize - 1) / s.BatchSize
}

// batches hands out the positions of each stride's batch.
type batches struct {
	Schedule
	n     int
	order []int
}

// positions must be called for consecutive strides. An epoch's last batch wraps round to its first rows.
func (b *batches) positions(stride int) []int {
	if !b.Batched() {
		return data.Range(0, b.n)
	}
	if !b.InOrder {
		perEpoch := b.StepsPerEpoch(b.n)
		if stride%perEpoch == 0 || b.order == nil {
			b.order = data.Random("batches", b.Seed, stride/perEpoch).Perm(b.n)
		}
		stride %= perEpoch
	}
	positions := make([]int, b.BatchSize)
	for i := range positions {
		positions[i] = (stride*b.BatchSize + i) % b.n
		if !b.InOrder {
			positions[i] = b.order[positions[i]]
		}
	}
	return positions
}
