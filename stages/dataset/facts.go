package dataset

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Facts is what a spec alone tells of a dataset. Zero means unknown, and so does false.
// That is why some facts come in pairs, of which at most one is set.
type Facts struct {
	Rows, Classes int
	Width         int        // the inputs of a row
	Planes        int        // of an image
	Shape         data.Shape // of an image, or of a table's rows if it gives one
	NotImages     bool
	// The targets are Numbers, or Labels of classes. An Unlabelled table has none.
	Numbers, Labels, Unlabelled bool
	// Gradients says that the targets come with their derivatives.
	Gradients, NoGradients bool

	// These are as in Data.
	Pool             int
	Learned, Replace bool
}

// FactsOf returns what is known of a dataset before it runs: what the method Facts of its parameters says.
func FactsOf(input registry.Input[*Dataset]) Facts {
	if known, ok := input.Params.(interface{ Facts() Facts }); ok {
		return known.Facts()
	}
	return Facts{}
}

// RequireTargets refuses a table that is only there to be joined.
func RequireTargets(param string, input registry.Input[*Dataset]) error {
	if FactsOf(input).Unlabelled {
		return registry.Faultf(param, "%s has nothing to predict: give it a label or a target", input.Stage)
	}
	return nil
}
