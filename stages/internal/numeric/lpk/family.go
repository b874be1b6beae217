package lpk

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A Family is a run and the same training on resamples of its data.
type Family[T linalg.Float] struct {
	Run train.Run[T]
	Request
}

// A Request says which resamples to train, and what to estimate from them.
type Request struct {
	Resample func(k int) data.Examples
	Counts   []int // increasing numbers of resamples to report on
	Terms
	train.Shelf
}

// Terms says what to estimate. U1 needs whole kernels, Trace only their diagonals and one entry, and U2 none.
type Terms struct{ U1, Trace, U2 bool }

// An Estimate is what a family shows at one checkpoint.
type Estimate struct {
	Parts          // of a run without batches
	U1, U2 float64 // Theorem 3; with batches, U1 is Theorem 5's sum over intervals
	Worst  float64 // the largest loss of any member on the run's rows
}

// inStep reports whether the members advance together, interval by interval, to share one envelope.
// Otherwise they take turns, and each checkpoint has an envelope.
func (f Family[T]) inStep() bool { return f.Run.Batched() && f.integrates() }

func (f Family[T]) integrates() bool { return f.U1 || f.Trace }
func (f Family[T]) members() int     { return 1 + slices.Max(f.Counts) }

func (f Family[T]) envelopes() int {
	if f.inStep() {
		return 1
	}
	return len(f.Run.Checkpoints)
}

// remembers reports whether each member keeps its last kernel.
// On batches, one step of descent ends where the next starts.
func (f Family[T]) remembers() bool {
	const room = 1 << 30 // bytes
	n := f.Run.Examples.Len()
	return f.inStep() && f.Run.Descends() && linalg.Bytes[T](f.members()*n*n) <= room
}

// Bytes estimates the memory that Estimate takes on so many threads.
func (f Family[T]) Bytes(threads int) int64 {
	n := f.Run.Examples.Len()
	workers := min(threads, f.members())
	size := int64(workers)*f.Run.PathBytes() + linalg.Bytes[float64](f.members()*len(f.Run.Checkpoints)*n)
	if f.inStep() {
		size += int64(f.members()) * f.Run.Footprint().State
	}
	if f.U1 {
		size += linalg.Bytes[T](linalg.TriangleSize(n)) * int64(2*f.envelopes()+workers+1)
		size += int64(workers) * (int64(heldNodes(f.Run))*nodeBytes(f.Run) + f.Run.Network.Footprint(n).Kernel)
	}
	if f.U1 && f.remembers() {
		size += linalg.Bytes[T](f.members() * n * n)
	}
	return size
}

// Estimate returns an estimate for each count and checkpoint. It may answer with a train.Doubt.
//
// The run's own twin vouches for the resamples, unless they can be far more sensitive than it.
// Then the whole family has a twin.
func (f Family[T]) Estimate(par linalg.Parallel, report func(share float64)) ([][]Estimate, error) {
	if !f.erratic() {
		return f.estimate(par, report)
	}
	estimates, err := f.estimate(par, func(share float64) { report(share / 2) })
	if err != nil {
		return nil, err
	}
	twin := Family[T]{f.Run.With(f.Run.Examples), f.Request}
	twin.Run.Digits--
	coarser, err := twin.estimate(par, func(share float64) { report((1 + share) / 2) })
	if err != nil || !f.confirms(slices.Concat(estimates...), slices.Concat(coarser...)) {
		return nil, train.Doubt{Better: f.Run.Finer()}
	}
	return estimates, nil
}

// fewWeights is the size of a network up to which one unit can hold much of the kernel.
const fewWeights = 4096

// erratic reports whether one path of a flow says little of the others' errors: the data is not tidy,
// or the network is so small that a single kink matters.
func (f Family[T]) erratic() bool {
	return !f.Run.Descends() && (f.Run.Plain || f.Run.Kinked && f.Run.Network.Trainable() <= fewWeights)
}

func (f Family[T]) estimate(par linalg.Parallel, report func(share float64)) ([][]Estimate, error) {
	var known progress[T]
	if !f.Recall(&known, f.Run.Accuracy) {
		known = f.noProgress(f.erratic() || f.Run.Examples.Len() <= train.FewRows)
	}
	if known.Finished {
		return known.Estimates, nil
	}
	e := newEstimator(par, f, known, report)
	err := e.run()
	if errors.Is(err, errPilot) {
		e = newEstimator(par, f, f.noProgress(true), report)
		err = e.run()
	}
	if err != nil {
		return nil, err
	}
	if !f.Run.Double && f.swamped(e.progress) {
		return nil, train.Doubt{Better: f.Run.InDouble()}
	}
	return e.Estimates, f.Keep(&progress[T]{Finished: true, Estimates: e.Estimates}, f.Run.Accuracy)
}

// kinkDigits is how many extra digits a family with kinks may be asked for, to agree closely with its twin.
// Across a kink a digit does not cut the error tenfold. If they still differ then, the flow slides along one.
const kinkDigits = 3

// confirms reports whether estimates agree with a twin's, as far as float64's rounding lets differences agree.
func (f Family[T]) confirms(estimates, twins []Estimate) bool {
	const rounding = 1e-10
	ofLosses, ofKernels := f.Run.TwinAllowances()
	if f.Run.Kinked && f.Run.Digits < kinkDigits {
		ofLosses, ofKernels = ofLosses/4, ofLosses/2
	}
	n := float64(f.Run.Examples.Len())
	floor := train.LossFloor(f.Run.Examples)
	for i, e := range estimates {
		twin := twins[i]
		lossScale := max(rounding*e.Worst, floor-e.Worst)
		if math.Abs(e.U2-twin.U2) > ofLosses*max(e.U2, lossScale) ||
			math.Abs(e.U1-twin.U1) > ofKernels*max(e.U1, rounding*e.Trace) ||
			math.Abs(e.Trace-twin.Trace) > ofKernels*e.Trace ||
			math.Abs(e.Spread-twin.Spread) > ofKernels*max(e.Spread, rounding*n*e.Trace) {
			return false
		}
	}
	return true
}

// mostCancellation is how many times smaller than the numbers themselves a difference between
// members may be, in float32.
const mostCancellation = 4000

// swamped reports whether the members differ too little for float32.
// Members that do not differ at all have the same rows.
func (f Family[T]) swamped(p progress[T]) bool {
	n := float64(f.Run.Examples.Len())
	for c, e := range p.Estimates[0] {
		if e.Spread > 0 && n*e.Trace > mostCancellation*e.Spread { // n·trace is at least Σ|K|
			return true
		}
		if e.U2 > 0 && stat.Mean(p.Losses[c][0], nil) > mostCancellation*e.U2 {
			return true
		}
	}
	return false
}

// Confidence is Corollary 1's last term, for losses in [0, lossRange].
func Confidence(lossRange, delta float64, n int) float64 {
	return 3 * lossRange * math.Sqrt(math.Log(2/delta)/float64(2*n))
}
