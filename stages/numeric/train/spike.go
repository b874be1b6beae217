package train

import (
	"cmp"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// This file lets a descent be replayed on another processor. Rounding differs there, and a chaotic path magnifies it.
// Ordinary steps still add up to about the same, but a spike does not: one step may outweigh all the others.
// So a run keeps the states at both ends of each spike, and a replay takes no spike of its own.

// A Landmark is a point on a descent's path: a checkpoint, or an end of a spike.
type Landmark struct {
	Steps int // taken so far
	// Longest is the length of the longest step since the landmark before, as a sum of absolute changes.
	Longest float64
	// State is encoded, and nil at a checkpoint, whose state the run has. After a spike, the optimizer's follows it.
	State []byte
}

const (
	// A step is a spike if its square is this share of the sum of all earlier squares, which kernels grow like.
	spikeShare = 1.0 / 16
	// Early steps all have a large share, so a spike's square must also be so many times their mean.
	spikeRatio = 8
	// A run keeps so many states of spikes, or so many bytes of them. The oldest go first, since they weigh the least.
	spikeStates = 48
	spikeBytes  = 256 << 20
	// A replay's step may be so many times the run's longest between the same landmarks.
	// Rounding alone never reaches that.
	stepAllowance = 1.25
)

// A survey sets landmarks while a run is trained.
type survey struct {
	Landmarks []Landmark
	Squares   float64 // the sum of the steps' squared lengths
	Longest   float64 // since the last landmark
}

// noteStep surveys the step that has just been counted, from the path's state to next.
func (p *Path[T]) noteStep(next []T, length float64) {
	s, earlier := p.survey, p.stride-1
	spike := s.isSpike(p.stride, length)
	if spike && !s.has(earlier) {
		s.mark(earlier, linalg.AsBytes(slices.Clone(p.state)))
	}
	s.add(length)
	switch {
	case p.atCheckpoint():
		s.mark(p.stride, nil)
	case spike:
		s.mark(p.stride, linalg.AsBytes(slices.Concat(next, p.slots)))
	}
}

// isSpike judges a step, counted from 1, by those before it.
func (s *survey) isSpike(step int, length float64) bool {
	return step > 1 && length*length > s.Squares*max(spikeShare, spikeRatio/float64(step-1))
}

func (s *survey) add(length float64) {
	s.Squares += length * length
	s.Longest = max(s.Longest, length)
}

// end closes the survey of a run that stops early, if any step has come since the last landmark.
func (s *survey) end(steps int) {
	if s != nil && s.Longest > 0 {
		s.mark(steps, nil)
	}
}

// has reports whether the last landmark is after so many steps.
func (s *survey) has(steps int) bool {
	return len(s.Landmarks) > 0 && s.Landmarks[len(s.Landmarks)-1].Steps == steps
}

func (s *survey) mark(steps int, state []byte) {
	s.Landmarks = append(s.Landmarks, Landmark{Steps: steps, Longest: s.Longest, State: state})
	s.Longest = 0
	if state == nil {
		return
	}
	states, bytes := 0, 0
	for i, landmark := range slices.Backward(s.Landmarks) {
		if landmark.State == nil {
			continue
		}
		states++
		bytes += len(landmark.State)
		if states > spikeStates || bytes > spikeBytes {
			s.Landmarks[i].State = nil
		}
	}
}

// nextLandmark returns the first one that the step just counted does not pass. A run that was not surveyed has none.
func (p *Path[T]) nextLandmark() (landmark Landmark, found bool) {
	i, _ := slices.BinarySearchFunc(p.run.Landmarks, p.stride, func(l Landmark, steps int) int {
		return cmp.Compare(l.Steps, steps)
	})
	if i == len(p.run.Landmarks) {
		return Landmark{}, false
	}
	return p.run.Landmarks[i], true
}

// storedState returns the run's own state after the step that has just been counted, or nil if it kept none.
func (p *Path[T]) storedState() []T {
	if p.run.States != nil && p.atCheckpoint() {
		return p.run.States[p.checkpoint+1]
	}
	landmark, found := p.nextLandmark()
	if !found || landmark.Steps != p.stride || landmark.State == nil {
		return nil
	}
	return linalg.AsNumbers[T](landmark.State)
}

// restrain shortens a replay's step, to next, if the run took none so long.
func (p *Path[T]) restrain(next []T, length float64) {
	landmark, found := p.nextLandmark()
	allowed := stepAllowance * landmark.Longest
	if !found || length <= allowed {
		return
	}
	weights := next[:p.Network.Trainable()]
	share := allowed / length
	linalg.Scale(weights, weights, T(share))
	linalg.Axpy(weights, p.state, T(1-share))
}
