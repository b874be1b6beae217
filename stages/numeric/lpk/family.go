package lpk

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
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

// Bytes estimates the memory that Estimate takes on so many threads.
func (f Family[T]) Bytes(threads int) int64 {
	n, workers := f.Run.Examples.Len(), min(threads, f.members())
	size := int64(workers)*f.Run.PathBytes() + linalg.Bytes[float64](f.members()*len(f.Run.Checkpoints)*n)
	if f.inStep() {
		size += int64(f.members()) * f.Run.StateBytes()
	}
	if f.U1 {
		size += linalg.Bytes[T](linalg.TriangleSize(n))*int64(2*f.envelopes()+workers+1) + int64(workers*heldNodes(f.Run))*nodeBytes(f.Run)
	}
	return size
}

// An estimator is the state that a family's members share.
type estimator[T linalg.Float] struct {
	Family[T]
	par           linalg.Parallel
	sample, pilot nn.View[T]
	copies        []float64 // of each row of sample, among the run's
	gram          fixedGram[T]
	extremes      []*envelope[T]
	losses        [][][]float64 // by checkpoint, member and row

	lock     sync.Mutex
	walked   float64
	progress func(share float64)
}

// Estimate returns an estimate for each count and checkpoint.
func (f Family[T]) Estimate(par linalg.Parallel, progress func(share float64)) ([][]Estimate, error) {
	e, n := newEstimator(par, f, progress), f.Run.Examples.Len()
	estimates := make([][]Estimate, len(f.Counts))
	for group := range estimates {
		estimates[group] = make([]Estimate, len(f.Run.Checkpoints))
	}
	rounds := 1
	if f.inStep() {
		rounds = f.Run.Strides(f.Run.End())
	}
	members := make([]*member[T], f.members())
	for round := range rounds {
		done := 0
		for group, count := range f.Counts {
			if err := e.advance(members[done:count+1], done); err != nil {
				return nil, err
			}
			done = count + 1
			for c := range estimates[group] {
				if estimate := &estimates[group][c]; !f.inStep() {
					estimate.Parts = e.extremes[c].parts(par, e.copies)
					estimate.U1 = estimate.u1(n)
				}
			}
			if f.inStep() {
				u1 := e.extremes[0].parts(par, e.copies).u1(n)
				for c, t := range f.Run.Checkpoints {
					if round < f.Run.Strides(t) {
						estimates[group][c].U1 += u1
					}
				}
			}
		}
		e.extremes[0].reset()
	}
	e.compareLosses(estimates)
	return estimates, nil
}

func newEstimator[T linalg.Float](par linalg.Parallel, f Family[T], progress func(float64)) *estimator[T] {
	e := &estimator[T]{Family: f, par: par, progress: progress}
	sample, rows := f.Run.Examples, 0
	if e.copies = slices.Repeat([]float64{1}, sample.Len()); f.U1 { // a row that is drawn twice has one row of the kernel
		sample, e.copies = sample.Distinct()
		rows = sample.Len()
	}
	if e.sample = f.Run.Network.On(par, sample); f.integrates() {
		e.pilot = f.Run.Network.On(par, pilot(f.Run.Examples))
	}

	for range f.envelopes() {
		e.extremes = append(e.extremes, newEnvelope[T](rows))
	}
	for range f.Run.Checkpoints {
		e.losses = append(e.losses, make([][]float64, f.members()))
	}
	return e
}

// advance takes some members, numbered from first, through one round.
func (e *estimator[T]) advance(members []*member[T], first int) error {
	failures := make([]error, len(members))
	e.par.For(len(members), func(i int) {
		if members[i] == nil {
			members[i] = e.newMember(first + i)
		}
		if failures[i] = members[i].advance(); failures[i] != nil && first+i > 0 {
			failures[i] = fmt.Errorf("resample %d: %w", first+i, failures[i])
		}
		if members[i].path.Done() {
			members[i] = nil
		}
	})
	return cmp.Or(failures...)
}

// compareLosses fills in U2, the largest mean distance between two members' losses, and Worst.
func (e *estimator[T]) compareLosses(estimates [][]Estimate) {
	for c, losses := range e.losses {
		farthest, worst := make([]float64, len(losses)), make([]float64, len(losses))
		e.par.For(len(losses), func(m int) {
			worst[m] = floats.Max(losses[m])
			for other := 0; e.U2 && other < m; other++ {
				farthest[m] = max(farthest[m], linalg.WeightedGap(losses[m], losses[other], e.copies)/float64(e.Run.Examples.Len()))
			}
		})
		for group, count := range e.Counts {
			estimates[group][c].U2, estimates[group][c].Worst = floats.Max(farthest[:count+1]), floats.Max(worst[:count+1])
		}
	}
}

func (e *estimator[T]) report(time float64) {
	e.lock.Lock()
	defer e.lock.Unlock()
	e.walked += time
	e.progress(e.walked / (e.Run.End() * float64(e.members())))
}

// Confidence is Corollary 1's last term, for losses in [0, lossRange].
func Confidence(lossRange, delta float64, n int) float64 {
	return 3 * lossRange * math.Sqrt(math.Log(2/delta)/float64(2*n))
}
