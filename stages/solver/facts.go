package solver

import (
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// Facts is what a spec alone tells of a run, for bounds to check their assumptions against.
type Facts struct {
	Name     string
	MLP      *model.MLPParams // nil for any other model
	Data     dataset.Facts
	Loss     nn.Loss
	Schedule train.Schedule // without its times
}

// FactsOf returns what is known of a run before it is computed.
func FactsOf(input registry.Input[*Run]) Facts {
	facts := Facts{}
	if known, ok := input.Params.(interface{ facts() Facts }); ok {
		facts = known.facts()
	}
	facts.Name = input.Stage
	return facts
}

// Refuse says that the run breaks an assumption.
func (f Facts) Refuse(format string, args ...any) error {
	return registry.Faultf("run", "%s %s", f.Name, fmt.Sprintf(format, args...))
}

// RequireMLP refuses other models.
func (f Facts) RequireMLP() error {
	if f.MLP == nil {
		return f.Refuse("does not train an mlp: on other models only gene and loss_path_kernel's u2 work")
	}
	return nil
}

// RequireGradientPath refuses runs that the loss path kernel does not describe.
func (f Facts) RequireGradientPath() error {
	if !f.Schedule.FollowsGradient() {
		return f.Refuse("has momentum, weight decay or augmentation, so its path does not follow the gradient")
	}
	return nil
}
