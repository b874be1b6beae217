// Package spec reads a YAML file into a checked experiment: its stages, and their jobs over the sweep.
//
// Start at Parse, in load.go. The text becomes nodes that know their positions (parse.go), the nodes become axes
// and stages (sweep.go, stage.go), and each stage becomes jobs with decoded parameters (expand.go, jobs.go, decode.go).
package spec

import (
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// An Experiment is a spec without mistakes.
type Experiment struct {
	Name, Description string
	Path, Folder      string
	Text              string   // of the file
	Overrides         []string // as given
	Resolved          string   // the spec as JSON, with aliases and overrides applied
	Axes              []results.Field
	Stages            []*Stage // each after those that it needs

	root *node
}

// Stage returns the named stage.
func (e *Experiment) Stage(name string) (*Stage, error) {
	var names []string
	for _, stage := range e.Stages {
		if stage.Name == name {
			return stage, nil
		}
		names = append(names, stage.Name)
	}
	return nil, fmt.Errorf("%s has no stage %q: %s", e.Path, name, registry.Suggest(name, names))
}
