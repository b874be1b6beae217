package datasets

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Roles are the parameters that say what a file's columns are.
type Roles struct {
	Label       string                       `param:"label" doc:"The column of classes."`
	Target      string                       `param:"target" doc:"The column of numbers to predict."`
	Gradients   registry.Either[any, string] `param:"gradients" doc:"The columns of the target's derivatives: a mapping from feature to column, or a list with one for each numeric feature, in order. An empty cell is unobserved."`
	Features    []string                     `param:"features" doc:"The input columns. A column of lists gives an input for each value. Default: all the others, in the file's order."`
	ID          string                       `param:"id" doc:"The column that names the rows. It is no feature, and its text stays as written."`
	Ignore      []string                     `param:"ignore" doc:"Columns to leave out."`
	Categorical []string                     `param:"categorical" doc:"Features that become one input of 0 or 1 for each category in the training rows. An unseen category is all zeros."`
	Classes     []class                      `param:"classes" doc:"The labels whose rows to keep. An entry that is a list is one class. Default: all."`
	Missing     string                       `param:"missing" enum:"error,mean,drop" doc:"What an empty cell gets. mean gives a feature its mean over the training rows. drop leaves out the row, also if it lacks its label or target."`
	Normalize   string                       `param:"normalize" enum:"none,standard" doc:"standard gives each numeric feature mean 0 and variance 1 over the training rows. The target keeps its units."`
	Shape       []int                        `param:"shape" min:"1" max:"1e6" doc:"[planes, height, width], which makes the features of a row an image."`
}

// DefaultRoles are the defaults of a stage that embeds Roles.
var DefaultRoles = Roles{Missing: "error", Normalize: "none"}

// Unlabelled reports whether there is nothing to predict.
func (p *Roles) Unlabelled() bool { return p.outcome() == "" }

// outcome names the column to predict. Check allows only one of the two.
func (p *Roles) outcome() string { return p.Label + p.Target }

func (p *Roles) fillsGaps() bool { return p.Missing == "mean" }

func (p *Roles) standardizes() bool { return p.Normalize == "standard" }

// shape is zero unless the rows are images.
func (p *Roles) shape() data.Shape {
	if len(p.Shape) != 3 {
		return data.Shape{}
	}
	return data.Shape{Planes: p.Shape[0], Height: p.Shape[1], Width: p.Shape[2]}
}

// Facts returns what the roles tell of the dataset.
func (p *Roles) Facts() dataset.Facts {
	shape := p.shape()
	return dataset.Facts{
		Numbers:     p.Target != "",
		Labels:      p.Label != "",
		Unlabelled:  p.Unlabelled(),
		Classes:     len(p.Classes),
		Shape:       shape,
		Planes:      shape.Planes,
		Width:       shape.Size(),
		NotImages:   p.Shape == nil,
		Gradients:   p.hasGradients(),
		NoGradients: !p.hasGradients(),
		Learned:     len(p.Categorical) > 0 || p.fillsGaps() || p.standardizes(),
	}
}

// Check implements registry.Checker.
func (p *Roles) Check() (err error) {
	switch {
	case p.Label != "" && p.Target != "":
		return registry.Faultf("target", "give label (classes) or target (numbers), not both")
	case p.hasGradients() && p.Target == "":
		return registry.Faultf("gradients", "they need a target")
	case p.Classes != nil && p.Label == "":
		return registry.Faultf("classes", "they need a label")
	case p.Shape != nil && len(p.Shape) != 3:
		return registry.Faultf("shape", "write it as [planes, height, width]")
	case p.Shape != nil && len(p.Categorical) > 0:
		return registry.Faultf("shape", "an image cannot have categorical features")
	}
	if p.Classes != nil {
		spell := func(label string) (string, error) { return className(label), nil }
		if p.Classes, err = settleClasses(p.Classes, spell); err != nil {
			return err
		}
	}
	if err := p.checkUnlabelled(); err != nil {
		return err
	}
	if err := p.settleGradients(); err != nil {
		return err
	}
	return p.checkUsedOnce()
}

// checkUnlabelled refuses what only examples can have.
func (p *Roles) checkUnlabelled() error {
	if !p.Unlabelled() {
		return nil
	}
	given := []registry.Named[bool]{
		{Name: "features", Value: p.Features != nil},
		{Name: "missing", Value: p.Missing != DefaultRoles.Missing},
		{Name: "normalize", Value: p.Normalize != DefaultRoles.Normalize},
		{Name: "shape", Value: p.Shape != nil},
	}
	for _, param := range given {
		if param.Value {
			return registry.Faultf(param.Name, "it needs a label or a target")
		}
	}
	return nil
}

// named lists the columns that have a role, by parameter. No column may have two.
func (p *Roles) named() []registry.Named[[]string] {
	gradients, _ := p.derivatives()
	return []registry.Named[[]string]{
		{Name: "label", Value: ifGiven(p.Label)},
		{Name: "target", Value: ifGiven(p.Target)},
		{Name: "id", Value: ifGiven(p.ID)},
		{Name: "gradients", Value: gradients},
		{Name: "ignore", Value: p.Ignore},
		{Name: "features", Value: p.Features},
	}
}

// ifGiven returns a list of one name, or of none if it is empty.
func ifGiven(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

func (p *Roles) checkUsedOnce() error {
	roles := map[string]string{}
	for _, param := range p.named() {
		for _, name := range param.Value {
			if roles[name] != "" {
				return usedTwice(name, roles[name], param.Name)
			}
			roles[name] = param.Name
		}
	}
	return nil
}

func usedTwice(column, first, second string) error {
	return registry.Faultf(second, "the column %q is used twice: it is already in %s", column, first)
}
