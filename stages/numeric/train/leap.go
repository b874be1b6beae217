package train

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// longestLeap keeps a leap short enough to show progress, and its batches small in memory.
const longestLeap = 256

// leap has the network take the steps up to the next one that something looks at, and leaves their end in p.next.
// The survey needs the states round a spike. So a leap that had one is taken again, step by step up to there.
func (p *Path[T]) leap(descender nn.Descender[T], first *Segment[T]) {
	p.trail = nil
	if p.survey == nil || p.isLookedAt() { // Neither a replay nor a single step is ever taken again.
		p.delegate(descender, first, false)
		return
	}
	from, slots := p.stride, slices.Clone(p.slots)
	lengths := p.delegate(descender, first, true)
	surveyed := *p.survey
	for i, length := range lengths {
		if surveyed.isSpike(from+i, float64(length)) {
			p.singleUntil = from + i
		}
		surveyed.add(float64(length))
	}
	if p.singleUntil >= from {
		p.stride, p.batches.order = from, nil
		copy(p.slots, slots)
		p.delegate(descender, first, false)
		return
	}
	*p.survey = surveyed
	if p.atCheckpoint() {
		p.survey.mark(p.stride, nil)
	}
}

// delegate hands the steps to the network, and returns their lengths if it is to measure them.
// It hands over a single step too, so that a replay rounds as the training did.
func (p *Path[T]) delegate(descender nn.Descender[T], first *Segment[T], measure bool) []T {
	copy(p.next, p.state)
	steps := nn.Steps[T]{Rule: p.run.Rule, Seed: p.run.Seed, First: p.stride - 1, State: p.next, Slots: p.slots}
	positions := first.Positions
	for {
		steps.Rates = append(steps.Rates, p.run.Rate(p.stride-1))
		steps.Batches = append(steps.Batches, p.batch(positions, p.stride-1))
		if p.isLookedAt() || len(steps.Rates) == longestLeap {
			break
		}
		positions = p.batches.positions(p.stride)
		p.stride++
	}
	if measure {
		steps.Lengths = make([]T, len(steps.Rates))
	}
	descender.Descend(p.par, steps)
	return steps.Lengths
}

// isLookedAt reports whether anything needs the state after the step that has just been counted.
func (p *Path[T]) isLookedAt() bool {
	mayStop := p.until != nil && p.endsEpoch()
	return !p.OnlyCheckpoints || p.atCheckpoint() || mayStop || p.stride <= p.singleUntil
}
