package solver

import (
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// The abilities of a run. Those of its network are in package model.
const (
	Retraining   registry.Ability = "training again on other rows"
	Path         registry.Ability = "the path between checkpoints"
	GradientPath registry.Ability = "a path that follows the gradient"
	AllRows      registry.Ability = "training on all the rows at once"
)

// Facts is what is known of a run, for a bound to check its needs against.
// Before it is computed, that is what the spec tells.
type Facts struct {
	Name     string
	Model    model.Lacker // nil if nothing is known of it
	Data     dataset.Facts
	Loss     nn.Loss
	Schedule train.Schedule // perhaps without its times
	Untimed  bool           // its checkpoints come from elsewhere, without their times
}

// FactsOf returns what is known of a run before it is computed.
func FactsOf(input registry.Input[*Run]) (facts Facts) {
	if known, ok := input.Params.(interface{ facts() Facts }); ok {
		facts = known.facts()
	}
	if rule, ok := input.Params.(descentRule); ok {
		facts.Schedule.Optimizer = rule.Optimizer()
	}
	facts.Name = input.Stage
	return facts
}

// Facts returns what is known of the run, which is now everything.
func (t *Training) Facts() Facts {
	data := dataset.Facts{Rows: t.Train.Len(), Pool: t.Pool, Classes: len(t.Classes), Numbers: len(t.Classes) == 0}
	return Facts{Name: t.name, Model: t.Blueprint, Data: data, Loss: t.Loss, Schedule: t.Schedule, Untimed: t.Untimed}
}

// Refuse says that the run breaks an assumption.
func (f Facts) Refuse(format string, args ...any) error {
	return registry.Faultf("run", "%s %s", f.Name, fmt.Sprintf(format, args...))
}

// Require refuses a run that is known to lack one of the abilities, or whose network is.
func (f Facts) Require(abilities ...registry.Ability) error {
	for _, ability := range abilities {
		if why := f.lacks(ability); why != "" {
			return registry.Faultf("run", "this needs %s, and %s", ability, why)
		}
	}
	return nil
}

// Has reports whether Require would accept the run.
func (f Facts) Has(abilities ...registry.Ability) bool { return f.Require(abilities...) == nil }

func (f Facts) lacks(ability registry.Ability) string {
	switch {
	case ability == Retraining && f.Schedule.Elsewhere:
		return f.Name + " was trained elsewhere"
	case ability == Path && f.Untimed:
		return f.Name + " has no times: give the training time of each of its weights"
	case ability == GradientPath && !f.Schedule.FollowsGradient():
		return f.Name + " has momentum, weight decay, augmentation or steps of another kind"
	case ability == AllRows && f.Schedule.Batched():
		return f.Name + " has batches"
	case f.Model != nil && f.Model.Lacks(ability) != "":
		return fmt.Sprintf("the model of %s %s", f.Name, f.Model.Lacks(ability))
	}
	return ""
}
