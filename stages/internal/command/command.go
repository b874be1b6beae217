// Package command holds the stages that run another program.
// Start at program.run, which hands it its inputs and reads what it writes.
package command

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/datasets"
	"github.com/boundlab/boundlab/stages/internal/sheet"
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

// declaration is the columns that a program must write.
type declaration struct {
	Columns []registry.Named[string] `param:"columns" enum:"int,float,string,bool,integer,double,text,boolean,int64,float64" doc:"The table's columns and their types: int, float, string or bool. Required, except for a dataset with a label or a target."`
	Keys    []string                 `param:"keys" doc:"The columns that tell one job's rows apart, which tables are joined on. Default: t, if there is one."`
}

var types = map[string]results.Type{
	"int": results.Int, "integer": results.Int, "int64": results.Int,
	"float": results.Float, "double": results.Float, "float64": results.Float,
	"string": results.Text, "text": results.Text,
	"bool": results.Bool, "boolean": results.Bool,
}

func (d *declaration) table() *results.Table {
	table := &results.Table{}
	for _, c := range d.Columns {
		isKey := slices.Contains(d.Keys, c.Name) || d.Keys == nil && c.Name == "t"
		table.Add(results.Field{Name: c.Name, Type: types[c.Value], Key: isKey})
	}
	return table
}

func (d *declaration) check() error {
	if len(d.Columns) == 0 {
		return registry.Faultf("columns", "declare what the program writes, as in {t: float, bound: float}")
	}
	table := d.table()
	for _, key := range d.Keys {
		if table.Column(key) == nil {
			return registry.Faultf("keys", "%q is not in columns: %s", key, registry.Suggest(key, table.Names()))
		}
	}
	return nil
}

// hints keeps the declared text as it is written.
// Such text may look like a comment or like units, so no row is skipped.
func (d *declaration) hints() sheet.Hints {
	hints := sheet.Hints{Column: d.Columns[0].Name}
	for _, c := range d.Columns {
		if types[c.Value] == results.Text {
			hints.Text = append(hints.Text, c.Name)
			hints.Bare = true
		}
	}
	return hints
}

// emit gives the program's rows the declared order and types.
func (d *declaration) emit(job *registry.Job, output *datasets.Content, roles *datasets.Roles) error {
	written, err := roles.Rows(job, output, d.hints())
	if err != nil {
		return err
	}
	table := d.table()
	for _, name := range written.Names() {
		if table.Column(name) == nil {
			return registry.Faultf("columns", "the program wrote the column %q, which is not declared", name)
		}
	}
	for _, c := range table.Columns {
		given := written.Column(c.Name)
		if given == nil {
			return registry.Faultf("columns", "the program wrote no column %q", c.Name)
		}
		for row := range given.Len() {
			value := given.Value(row)
			x, isFloat := value.(float64)
			whole := isFloat && c.Type == results.Int && x == float64(int64(x))
			if !whole && c.Type.Unite(results.TypeOf(value)) != c.Type {
				return registry.Faultf("columns", "row %d of the program's %s is %s, which is not a %s",
					row+1, c.Name, given.Short(row), c.Type)
			}
			if isFloat && c.Key {
				value = results.Round(x)
			}
			c.Append(value)
		}
	}
	job.Emit(table)
	return nil
}

type tableParams struct {
	program
	From []registry.Source `param:"from" doc:"Whole tables to hand over. The stage then runs once, not for each job of its inputs."`
	query.Checkpoints
	declaration
}

func (p *tableParams) Check() error { return cmp.Or(p.program.check(), p.declaration.check()) }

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

func (p *datasetParams) Check() error {
	if p.Unlabelled() && len(p.Columns) == 0 {
		return fmt.Errorf("give a label or a target, or else the columns of a table to join")
	}
	return cmp.Or(p.program.check(), p.Roles.Check())
}

func (p *datasetParams) Tables(declared []*results.Table) []*results.Table {
	if p.Unlabelled() {
		return []*results.Table{p.table()}
	}
	return declared
}

func runForDataset(job *registry.Job, p *datasetParams) (*dataset.Dataset, []dataset.Description, error) {
	train, test, err := p.run(job, nil)
	switch {
	case err != nil:
		return nil, nil, err
	case p.Unlabelled():
		return &dataset.Dataset{}, nil, p.emit(job, train, &p.Roles)
	}
	return p.Read(job, train, test)
}
