package nn

import (
	"encoding/json"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A StepView is a view that a step of descent sees in another mode than all else does, as with batch norm or dropout.
type StepView[T linalg.Float] interface {
	// StepGradient writes the mean loss's gradient in training mode to the trainable part of next,
	// and the buffers as the step leaves them to the rest. Its randomness depends on seed and step alone.
	StepGradient(par linalg.Parallel, state []T, seed, step int, next []T)
}

// A Rule names an optimizer, with its exported fields as JSON.
type Rule struct {
	Name     string
	Settings json.RawMessage
}

// A Descender is a network whose weights live elsewhere, such as on a GPU.
// It can take many steps there, and so spare the copies of the states between them.
// If it knows a rule it is given every step of that rule, so that a replay rounds as the training did.
type Descender[T linalg.Float] interface {
	// Descends reports whether it knows the rule, and gains by taking the steps itself.
	Descends(rule Rule) bool
	Descend(par linalg.Parallel, steps Steps[T])
}

// Steps is a stretch of descent.
type Steps[T linalg.Float] struct {
	Rule        Rule
	Seed, First int // as for StepGradient, of the first of them
	// These have an entry for each step.
	Rates   []float64
	Batches []data.Examples
	// State and Slots are changed in place.
	// Slots holds the optimizer's vectors one after another, each as long as the trainable part.
	State, Slots []T
	// Lengths takes the length of each step, as the sum of the absolute changes in the trainable weights.
	// If it is nil, they need not be measured.
	Lengths []T
}

// A Failure is a panic from deep within a computation that cannot go on, as when a network's worker has died.
// The job then fails with Err.
type Failure struct{ Err error }
