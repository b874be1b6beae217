// Package nn says what solvers and estimators may ask of a network: losses,
// gradients and tangent kernels. It also defines the losses.
package nn

import (
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Network is an architecture with its initial weights and its loss.
type Network[T linalg.Float] interface {
	// On prepares to evaluate the network on some examples.
	On(par linalg.Parallel, examples data.Examples) View[T]
	// Coordinates holds any weights.
	Coordinates() Coordinates[T]
	// Along returns the mean loss on some examples, in coordinates that need only hold
	// what its gradient leads to. Both may be cheaper than the general ones.
	Along(par linalg.Parallel, examples data.Examples) (Objective[T], Coordinates[T])
	// StateBytes bounds the size of a state, in the coordinates along so many examples or in the general ones.
	StateBytes(rows int) int64
	// Bytes estimates the memory that a gradient on so many rows takes.
	Bytes(rows int) int64
	// ViewBytes estimates the memory that a view of so many rows holds.
	ViewBytes(rows int) int64
}

// Coordinates represent weights as a state vector, which solvers add and scale but do not interpret.
type Coordinates[T linalg.Float] interface {
	// Start is the initial state. It must not be changed.
	Start() []T
	// Weights lists the weights of a state, in the order that the architecture documents.
	Weights(par linalg.Parallel, state []T) []T
	// See adapts a view from Network.On to states in these coordinates.
	See(par linalg.Parallel, view View[T]) View[T]
}

// An Objective is a network's mean loss on fixed examples. Several goroutines may share one.
type Objective[T linalg.Float] interface {
	Loss(par linalg.Parallel, state []T) float64
	// Gradient writes scale times the gradient, as a change of state.
	Gradient(par linalg.Parallel, state []T, scale T, gradient []T)
	// Steepness is Norms.OfMean.
	Steepness(par linalg.Parallel, state []T) float64
}

// A Trackable objective is cheaper for one goroutine whose states follow each other closely.
type Trackable[T linalg.Float] interface {
	// Track returns the objective with a first layer that may be off by a share tolerance of its change since the start.
	Track(par linalg.Parallel, tolerance float64) Objective[T]
}

// A View also tells of each example.
type View[T linalg.Float] interface {
	Objective[T]
	Evaluate(par linalg.Parallel, state []T) Fit
	Norms(par linalg.Parallel, state []T) Norms
}

// A Fit says how well each example is predicted.
type Fit struct {
	Losses []float64
	Wrong  []bool // the class is mistaken
}

// NewFit has room for n examples.
func NewFit(n int) Fit { return Fit{make([]float64, n), make([]bool, n)} }

// From views the examples from first on.
func (f Fit) From(first int) Fit { return Fit{f.Losses[first:], f.Wrong[first:]} }

// Norms summarizes the gradients of the examples' own losses.
type Norms struct {
	OfMean float64 // ‖mean gradient‖², the mean of the tangent kernel
	Trace  float64 // Σ‖gradient‖², its trace
}

// A KernelView also gives the loss tangent kernel ⟨∇ℓ(z), ∇ℓ(z′)⟩, as a sum of terms.
type KernelView[T linalg.Float] interface {
	View[T]
	// Tangent returns terms that live in scratch. The first one has an Input, which is the same in every state.
	Tangent(par linalg.Parallel, state []T, scratch *linalg.Scratch[T]) []Term[T]
}

// A Term is (Signal·Signalᵀ) ∘ (Scale·Input·Inputᵀ + Shift), with a row of each
// matrix for each example. Without an Input it is Signal·Signalᵀ.
type Term[T linalg.Float] struct {
	Signal, Input linalg.Matrix[T]
	Scale, Shift  T
}
