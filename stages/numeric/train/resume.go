package train

import "slices"

// A Shelf holds the progress of long work, which then survives an interruption.
type Shelf interface {
	// Keep stores a pointer's value, and Recall fills in the last that was stored at that accuracy, if there is any.
	Keep(progress any, accuracy Accuracy) error
	Recall(progress any, accuracy Accuracy) bool
	// Due reports whether enough work has been done since the last Keep to be worth another.
	Due() bool
}

// progress is all that a descent needs to go on from its last checkpoint, to the same bits.
type progress[T any] struct {
	States [][]T
	Scores Scores
	Losses map[float64][]float64 // as in Evidence
	Survey survey
}

// Bulk lets a cache store the states without copying them.
func (p *progress[T]) Bulk() (any, []any) {
	rest, arrays := *p, []any(nil)
	rest.States = make([][]T, len(p.States))
	for i := range p.States {
		arrays = append(arrays, &p.States[i])
	}
	return &rest, arrays
}

// resumeAt moves a new path of descent to the last of some stored checkpoints.
func (p *Path[T]) resumeAt(states [][]T) {
	checkpoints := len(states) - 1
	stored := slices.Clone(states[checkpoints])
	now := p.run.Checkpoints[checkpoints-1]
	p.Resume(Position[T]{
		State: stored[:len(p.state)], Slots: stored[len(p.state):],
		Now: now, Stride: p.run.Strides(now), Checkpoint: checkpoints,
	})
}
