package graph

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// An Op is a layer with all that a graph must know of it. Graph.Add takes one.
// Only the first three fields are required. The zero of each other field is right for a smooth layer without weights
// whose Backward needs nothing but DY.
type Op struct {
	// Float32 and Float64 are the layer in each precision.
	Float32 Layer[float32]
	Float64 Layer[float64]
	// Out is the shape of what it gives for each row.
	Out Shape
	// Weights are trained, and Buffers are not.
	Weights, Buffers []Array

	// BackwardReadsX and BackwardReadsY keep the layer's input and output until Backward.
	BackwardReadsX, BackwardReadsY bool
	// Memo is how many numbers Forward saves for Backward, for each row.
	Memo int
	// Kinked says that the gradient jumps somewhere, as ReLU's does.
	Kinked bool
	// Form says what kind of function the layer is.
	Form Form
	// AddsBase says that Forward adds Base to Y, if there is one. The layer can then do the work of a Sum after it.
	AddsBase bool
	// Activates says that the layer applies one function to each unit. The path norm then takes it as the identity.
	Activates bool
	// Pools says that the layer pools pixels, and so counts in a Block's ShortestPath.
	Pools bool

	// coupling says when the rows of a batch affect each other. The layer is then a coupler.
	coupling coupling
	// linear describes a dense or convolutional layer, and role says what any other does to an nn.Chain of those.
	linear *nn.Linear
	role   chainRole
	// activation is set only if nn.Activate computes the layer. pac_bayes takes no other, since it samples by itself.
	activation nn.Activation
	// absorbReLU has the layer do the work of a ReLU before it, which saves a pass over memory. It may be nil.
	absorbReLU func()
	// skipsMemo says that Forward can do without Memo, where no Backward follows.
	skipsMemo bool
	// inPlace says that Forward may write Y over X or Base.
	inPlace bool
}

func (op *Op) isReLU() bool { return op.activation.Kind == nn.ReLU }

// layerOf returns a node's layer in one precision, or nil if it has none.
func layerOf[T linalg.Float](n *node) Layer[T] {
	if layer, ok := n.Float32.(Layer[T]); ok {
		return layer
	}
	layer, _ := n.Float64.(Layer[T])
	return layer
}

// A Form says what kind of function a layer is. A simpler one needs fewer of Curved's methods, and less work for a
// product with the Hessian.
type Form int

// The forms.
const (
	// General is any function. It needs both Tangent and Curve.
	General Form = iota
	// Linear has no weights. It needs neither, since Forward is its own Tangent.
	Linear
	// PiecewiseLinear has no weights. It needs only Tangent.
	PiecewiseLinear
	// Bilinear is linear in its weights, so that weights of zero give zero, and piecewise affine in X.
	// A convolution is, but PReLU is General. It needs both methods, and must leave DWeights alone unless WantsDWeights.
	Bilinear
)

// A coupling says when a layer's output for one row depends on the other rows of its batch.
type coupling int

const (
	never coupling = iota
	inTraining
	always
)

// A chainRole says whether the bounds on an nn.Chain allow a layer between its linear ones.
type chainRole int

const (
	// breaksChain is the default, so that no bound assumes anything of a new layer.
	breaksChain chainRole = iota
	// keepsChain is an activation or a pooling.
	keepsChain
	// contractive is such a layer that also passes through zero, with a slope of at most 1.
	contractive
)
