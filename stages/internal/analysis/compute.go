package analysis

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/query"
)

// Compute adds columns.
var Compute = registry.DefineReader(registry.About{
	Section: registry.Analyses, Name: "compute",
	Doc: "The joined tables with more columns, each an expression of the others. " +
		"Expressions have arithmetic, comparisons, a ? b : c, a ?? b, abs, min, max, sqrt, exp, log and log10. " +
		"They see one row at a time, with SQL's logic for NULL. " +
		"Columns whose names clash are kept as stage_column.",
	Example: "from: flow, columns: {gap: test_loss - train_loss}",
}, computeParams{}, compute)

type computeParams struct {
	query.Params
	Columns []registry.Named[string] `param:"columns" doc:"Names and their expressions. Each may use the earlier ones."`
	On      []registry.Named[string] `param:"on" doc:"Also join where these columns agree: one of an earlier table, then one of a later. Every row must find a match."`
}

func compute(job *registry.Job, p *computeParams) (*results.Table, error) {
	f, err := p.Read(job, p.On...)
	if err != nil {
		return nil, err
	}
	for _, c := range f.Columns {
		c.Main = false
	}
	for _, definition := range p.Columns {
		if old := f.Column(definition.Name); old != nil && old.Key {
			return nil, registry.Faultf("columns", "%s is a key, and cannot be replaced", definition.Name)
		}
		c, err := f.Evaluate(definition.Value)
		if err != nil {
			return nil, registry.Faultf("columns", "%s: %v", definition.Name, err)
		}
		c.Name = definition.Name
		c.Doc = definition.Value
		c.Main = true
		f.Put(c)
	}
	return f.AddMissing(f.Table), nil
}
