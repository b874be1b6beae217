package nn

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// A KernelView also gives the loss tangent kernel ⟨∇ℓ(z), ∇ℓ(z′)⟩.
type KernelView[T linalg.Float] interface {
	View[T]
	// Kernel writes a row for each of the view's examples, and a column for each of the other's.
	// That is a view of the same network, and may be this one.
	Kernel(par linalg.Parallel, state []T, other View[T], kernel linalg.Matrix[T])
}

// A FactoredView gives that kernel as a sum of products, which can be integrated without ever being held whole.
// A view needs only one of the two forms.
type FactoredView[T linalg.Float] interface {
	View[T]
	// Tangent returns terms that live in scratch. The first one has an Input, which is the same in every state.
	Tangent(par linalg.Parallel, state []T, scratch *linalg.Scratch[T]) []Term[T]
}

// A Term is (Delta·Deltaᵀ) ∘ (Scale·Input·Inputᵀ + Shift), with a row of each matrix for each example.
// Delta is the loss's gradient in a layer's outputs. Without an Input, the term is Delta·Deltaᵀ.
type Term[T linalg.Float] struct {
	Delta, Input linalg.Matrix[T]
	Scale, Shift T
}
