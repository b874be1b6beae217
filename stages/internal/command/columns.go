package command

import (
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/datasets"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// A declaration is the columns that a program must write.
type declaration struct {
	Columns []registry.Named[string] `param:"columns" enum:"int,float,string,bool,integer,double,text,boolean,int64,float64" doc:"The table's columns and their types: int, float, string or bool. Required, except for a dataset with a label or a target."`
	Keys    []string                 `param:"keys" doc:"The columns that tell one job's rows apart, which tables are joined on. Default: t, if there is one."`
}

// types holds each name that a column's type may be declared by.
var types = map[string]results.Type{
	"int": results.Int, "integer": results.Int, "int64": results.Int,
	"float": results.Float, "double": results.Float, "float64": results.Float,
	"string": results.Text, "text": results.Text,
	"bool": results.Bool, "boolean": results.Bool,
}

// table returns the declared columns, with no rows.
func (d *declaration) table() *results.Table {
	table := &results.Table{}
	for _, c := range d.Columns {
		isKey := slices.Contains(d.Keys, c.Name) || (d.Keys == nil && c.Name == "t")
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
		if err := convertColumn(c, given); err != nil {
			return err
		}
	}
	job.Emit(table)
	return nil
}

// convertColumn appends what the program wrote to a declared column, if each value fits its type.
func convertColumn(declared, given *results.Column) error {
	for row := range given.Len() {
		value := given.Value(row)
		x, isFloat := value.(float64)
		isWhole := isFloat && x == float64(int64(x))
		fits := declared.Type.Unite(results.TypeOf(value)) == declared.Type || (isWhole && declared.Type == results.Int)
		if !fits {
			return registry.Faultf("columns", "row %d of the program's %s is %s, which is not a %s",
				row+1, declared.Name, given.Short(row), declared.Type)
		}
		if isFloat && declared.Key { // Keys are rounded everywhere, so that tables join on them.
			value = results.Round(x)
		}
		declared.Append(value)
	}
	return nil
}
