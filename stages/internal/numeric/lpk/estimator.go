package lpk

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// An estimator is the state that a family's members have in common.
type estimator[T linalg.Float] struct {
	Family[T]
	progress[T]
	par            linalg.Parallel
	sample, corner watched[T]
	copies         []float64 // of each row of sample, among the run's
	gram           fixedGram[T]
	extremes       []*envelope[T]
	walking        []*member[T] // of a family in step

	lock   sync.Mutex
	walked float64 // training time, over all members
	report func(share float64)
}

// watched is examples that every member looks at, with one view for all those that train the network itself.
type watched[T linalg.Float] struct {
	data.Examples
	view func() nn.View[T]
}

func newEstimator[T linalg.Float](
	par linalg.Parallel, f Family[T], known progress[T], report func(float64),
) *estimator[T] {
	e := &estimator[T]{Family: f, progress: known, par: par, report: report}
	watch := func(examples data.Examples) watched[T] {
		return watched[T]{examples, sync.OnceValue(func() nn.View[T] { return f.Run.Network.On(par, examples) })}
	}
	sample := f.Run.Examples
	kernelRows := 0
	e.copies = slices.Repeat([]float64{1}, sample.Len())
	if f.U1 { // A row that is drawn twice has one row of the kernel.
		sample, e.copies = sample.Distinct()
		kernelRows = sample.Len()
	}
	e.sample = watch(sample)
	if f.integrates() {
		e.corner = watch(cornerOf(f.Run.Examples))
	}
	for _, kept := range known.Envelopes {
		e.extremes = append(e.extremes, resumeEnvelope(kernelRows, kept))
	}
	for len(e.extremes) < f.envelopes() {
		e.extremes = append(e.extremes, newEnvelope[T](kernelRows))
	}
	return e
}

func (e *estimator[T]) run() error {
	walk := e.takeTurns
	if e.inStep() {
		walk = e.walkInStep
	}
	if err := walk(); err != nil {
		return err
	}
	for c, losses := range e.Losses {
		for group, count := range e.Counts {
			e.Estimates[group][c].Worst = worst(losses[:count+1])
			if e.U2 {
				n := float64(e.Run.Examples.Len())
				e.Estimates[group][c].U2 = diameter(e.par, losses[:count+1], e.copies) / n
			}
		}
	}
	return nil
}

// takeTurns walks each member's whole path, and reads off Theorem 3 at each count.
func (e *estimator[T]) takeTurns() error {
	e.walked = float64(e.Done) * e.Run.End()
	for group, count := range e.Counts {
		for e.Done <= count {
			if err := e.walkUntilDue(count + 1); err != nil {
				return err
			}
			if e.Done > count {
				e.readEnvelopes(e.Estimates[group])
			}
			if e.Done == e.members() {
				return nil
			}
			if err := e.keepIfDue(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *estimator[T]) readEnvelopes(byCheckpoint []Estimate) {
	for c, envelope := range e.extremes {
		parts := envelope.parts(e.par, e.copies)
		byCheckpoint[c] = Estimate{Parts: parts, U1: parts.u1(e.Run.Examples.Len())}
	}
}

// walkUntilDue takes members in order, up to end. It starts no more once progress is due to be kept, or one has failed.
func (e *estimator[T]) walkUntilDue(end int) error {
	first := e.Done
	var started atomic.Int64
	var stopping atomic.Bool
	failures := make([]error, end-first)
	e.par.For(len(failures), func(int) {
		if stopping.Load() {
			return
		}
		i := int(started.Add(1)) - 1
		m, err := e.newMember(first + i)
		if err == nil {
			err = m.advance()
		}
		failures[i] = blame(first+i, err)
		if err != nil || e.Due() {
			stopping.Store(true)
		}
	})
	e.Done += int(started.Load())
	return cmp.Or(failures...)
}

// walkInStep takes all members through one interval after another, and sums Theorem 5.
func (e *estimator[T]) walkInStep() error {
	for index := range e.members() {
		m, err := e.newMember(index)
		if err != nil {
			return err
		}
		if e.Paths != nil {
			m.path.Resume(e.Paths[index])
		}
		e.walking = append(e.walking, m)
	}
	e.walked = float64(e.members()) * e.Run.StrideEnd(e.Done)
	for e.Done < e.Run.Strides(e.Run.End()) {
		if err := e.walkInterval(); err != nil {
			return err
		}
		e.Done++
		if err := e.keepIfDue(); err != nil {
			return err
		}
	}
	return nil
}

func (e *estimator[T]) walkInterval() error {
	e.extremes[0].reset()
	first := 0
	for group, count := range e.Counts {
		failures := make([]error, count+1-first)
		e.par.For(len(failures), func(i int) { failures[i] = blame(first+i, e.walking[first+i].advance()) })
		if err := cmp.Or(failures...); err != nil {
			return err
		}
		first = count + 1
		u1 := e.extremes[0].parts(e.par, e.copies).u1(e.Run.Examples.Len())
		for c, t := range e.Run.Checkpoints {
			if e.Done < e.Run.Strides(t) {
				e.Estimates[group][c].U1 += u1
			}
		}
	}
	return nil
}

// blame names the member in its error, unless it is the run itself.
func blame(index int, err error) error {
	if err == nil || index == 0 {
		return err
	}
	return fmt.Errorf("resample %d: %w", index, err)
}

// count adds some training time to what is reported as done.
func (e *estimator[T]) count(time float64) {
	e.lock.Lock()
	defer e.lock.Unlock()
	e.walked += time
	e.report(e.walked / (e.Run.End() * float64(e.members())))
}
