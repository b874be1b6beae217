package model

import "github.com/boundlab/boundlab/registry"

// The abilities that a bound may ask of a network. Every network has the first three.
const (
	Weights       registry.Ability = "weights"
	Outputs       registry.Ability = "outputs and losses"
	GradientNorms registry.Ability = "the norms of rows' gradients"
	Kernels       registry.Ability = "tangent kernels"
	Hessian       registry.Ability = "exact products with the Hessian"
	OneMode       registry.Ability = "a network that trains as it is scored"
	OwnScores     registry.Ability = "a network that scores each row by itself"
	Limit         registry.Ability = "a limit at infinite width"
	Chain         registry.Ability = "a chain of linear layers"
	PlainChain    registry.Ability = "dense layers without biases, between tanh or relu"
	DenseLayers   registry.Ability = "only dense layers, with activations between them"
	RandomStart   registry.Ability = "initial weights that are drawn at random"
	Blocks        registry.Ability = "layers that can be cut into blocks"
)

// Gives adds the abilities of every network to some others.
func Gives(others registry.Gives) registry.Gives {
	for _, ability := range []registry.Ability{Weights, Outputs, GradientNorms} {
		others[ability] = ""
	}
	return others
}

// A Lacker is a model's parameters that let check refuse a bound before anything runs.
type Lacker interface {
	// Lacks says why the model lacks an ability, in words that follow its name. Otherwise it returns "".
	Lacks(ability registry.Ability) string
}

// Several models give these reasons.
const (
	hasGivenWeights   = "has weights from a file, which may have seen the rows"
	normalizesBatches = "normalizes over its batch"
)

// Lacks implements Lacker, for what only the built network can tell.
func (b Blueprint) Lacks(ability registry.Ability) string {
	switch {
	case ability == OneMode && b.TwoModes:
		return "trains in another mode than it is scored in, as with batch norm or dropout"
	case ability == OwnScores && b.ScoresBatches:
		return normalizesBatches
	case ability == RandomStart && b.Given:
		return hasGivenWeights
	case ability == Kernels && b.NoKernels,
		ability == DenseLayers && b.Activations == nil,
		ability == Limit && b.Limit == nil,
		ability == Chain && b.Chain == nil,
		ability == PlainChain && (b.Chain == nil || !b.Chain.Plain()):
		return "does not have that"
	}
	return ""
}
