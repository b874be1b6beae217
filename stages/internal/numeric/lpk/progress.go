package lpk

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// progress is all that a family needs to go on after an interruption, to the same bits.
type progress[T linalg.Float] struct {
	Finished  bool
	Estimates [][]Estimate // by count and checkpoint
	// WholePilot says that every row, and not a corner of the kernel, places the quadrature nodes.
	WholePilot bool
	// Done counts the members that are folded in or, for a family in step, the intervals.
	Done      int
	Losses    [][][]float64 // by checkpoint, member and row
	Envelopes []Extremes[T]
	Paths     []train.Position[T] // of a family in step
}

func (f Family[T]) noProgress(wholePilot bool) progress[T] {
	p := progress[T]{WholePilot: wholePilot}
	for range f.Counts {
		p.Estimates = append(p.Estimates, make([]Estimate, len(f.Run.Checkpoints)))
	}
	for range f.Run.Checkpoints {
		p.Losses = append(p.Losses, make([][]float64, f.members()))
	}
	return p
}

// Bulk lets a cache store the envelopes without copying them.
func (p *progress[T]) Bulk() (any, []any) {
	rest, arrays := *p, []any(nil)
	rest.Envelopes = make([]Extremes[T], len(p.Envelopes))
	for i := range p.Envelopes {
		rest.Envelopes[i].Maxima = p.Envelopes[i].Maxima
		arrays = append(arrays, &p.Envelopes[i].Low, &p.Envelopes[i].High)
	}
	return &rest, arrays
}

// keepIfDue stores the progress, unless that was done a moment ago.
func (e *estimator[T]) keepIfDue() error {
	if !e.Due() {
		return nil
	}
	e.Envelopes, e.Paths = nil, nil
	if e.inStep() {
		for _, m := range e.walking {
			e.Paths = append(e.Paths, m.path.Position())
		}
	} else {
		for _, envelope := range e.extremes {
			e.Envelopes = append(e.Envelopes, envelope.extremes())
		}
	}
	return e.Keep(&e.progress, e.Run.Accuracy)
}
