// Package command holds the stages that run another program.
// Start at program.run. It writes the program's inputs to files (handover.go), and returns what the program wrote,
// which is then held to the declared columns (columns.go) or read as a dataset.
package command

import (
	"cmp"
	"errors"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/datasets"
	"github.com/boundlab/boundlab/stages/query"
)

const doc = "A program in any language. It gets JSON on its standard input, " +
	"and writes a Parquet or CSV file at the path in output. " +
	"It runs in the spec's folder, and only run, lock and verify start it. "

// Bound and Analysis take a table from a program.
var (
	Bound    = defineTable(registry.Bounds, "inputs: [flow], ")
	Analysis = defineTable(registry.Analyses, "from: flow, ")
)

// Dataset takes examples from a program.
var Dataset = registry.DefineValue(registry.About{
	Section: registry.Datasets, Name: "command",
	Doc: doc + "The file is read as the stage table reads one. A file at test_output, if it writes one, " +
		"holds the test rows.",
	Example: "run_with: [python3, answer.py], target: answer",
}, datasetParams{Roles: datasets.DefaultRoles}, runForDataset)

func defineTable(section registry.Section, example string) *registry.Kind {
	return registry.Define(registry.About{
		Section: section, Name: "command", Doc: doc + "The file's rows are the stage's table.",
		Example: "run_with: [python3, answer.py], " + example + "columns: {x: int, answer: float}",
	}, tableParams{}, runForTable)
}

type tableParams struct {
	program
	From []registry.Source `param:"from" doc:"Whole tables to hand over. The stage then runs once, not for each job of its inputs."`
	query.Checkpoints
	declaration
}

// Check implements registry.Checker.
func (p *tableParams) Check() error { return cmp.Or(p.program.check(), p.declaration.check()) }

// Tables gives check the declared columns, so that it can find wrong names without running the program.
func (p *tableParams) Tables([]*results.Table) []*results.Table { return []*results.Table{p.table()} }

func runForTable(job *registry.Job, p *tableParams) ([]struct{}, error) {
	output, _, err := p.run(job, p.Choose(p.From))
	if err != nil {
		return nil, err
	}
	return nil, p.emit(job, output, &datasets.Roles{})
}

type datasetParams struct {
	program
	datasets.Roles
	declaration
}

// Check implements registry.Checker.
func (p *datasetParams) Check() error {
	if p.Unlabelled() && len(p.Columns) == 0 {
		return errors.New("give a label or a target, or else the columns of a table to join")
	}
	return cmp.Or(p.program.check(), p.Roles.Check())
}

// Tables is the declared columns if the rows are only a table to join, and otherwise a dataset's usual description.
func (p *datasetParams) Tables(declared []*results.Table) []*results.Table {
	if p.Unlabelled() {
		return []*results.Table{p.table()}
	}
	return declared
}

func runForDataset(job *registry.Job, p *datasetParams) (*dataset.Dataset, []dataset.Description, error) {
	train, test, err := p.run(job, nil)
	if err != nil {
		return nil, nil, err
	}
	if p.Unlabelled() {
		return &dataset.Dataset{}, nil, p.emit(job, train, &p.Roles)
	}
	return p.Read(job, train, test)
}
