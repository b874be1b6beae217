package dataset

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Table reads a dataset from a file of rows.
var Table = registry.DefineValue(registry.About{
	Section: registry.Datasets, Name: "table", Downloads: true,
	Doc: "Rows of a CSV, TSV or Parquet file with a header. With neither label nor target, its result is the file's own rows, " +
		"for analyses to join.",
	Example: "path: points.csv, test: points-test.csv, label: kind, features: [x1, x2]",
}, tableParams{}, readTable)

type tableParams struct {
	Path      *registry.File `param:"path" doc:"The file. It is used in place of url if both are given."`
	URL       string         `param:"url" doc:"Where to download the file."`
	SHA256    string         `param:"sha256" doc:"The digest that the download must have."`
	Test      *registry.File `param:"test" doc:"A file of test rows, whose columns are matched by name."`
	Label     string         `param:"label" doc:"The column of classes."`
	Target    string         `param:"target" doc:"The column of numbers to predict."`
	Gradients []string       `param:"gradients" doc:"The columns of the target's derivatives, one for each feature, in the same order."`
	Features  []string       `param:"features" doc:"The input columns. Default: all the others, in the file's order."`
}

var sha256Pattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (p *tableParams) unlabelled() bool { return p.Label == "" && p.Target == "" }

func (p *tableParams) facts() Facts {
	return Facts{
		Width: len(p.Features), Numbers: p.Target != "", Labels: p.Label != "", NotImages: true,
		Gradients: len(p.Gradients) > 0, NoGradients: len(p.Gradients) == 0, Unlabelled: p.unlabelled(),
	}
}

func (p *tableParams) Check() error {
	if p.SHA256 = strings.ToLower(p.SHA256); p.Path != nil {
		p.URL, p.SHA256 = "", ""
	}
	named := slices.Concat([]string{p.Label + p.Target}, p.Gradients, p.Features)
	switch {
	case p.Path == nil && p.URL == "":
		return registry.Faultf("path", "give a path, or a url with its sha256")
	case p.Path == nil && !sha256Pattern.MatchString(p.SHA256):
		return registry.Faultf("sha256", "a url needs its file's SHA-256, as 64 hexadecimal digits")
	case p.Label != "" && p.Target != "":
		return registry.Faultf("target", "give label (classes) or target (numbers), not both")
	case len(p.Gradients) > 0 && p.Target == "":
		return registry.Faultf("gradients", "they need a target")
	case p.unlabelled() && (p.Test != nil || p.Features != nil):
		return registry.Faultf("label", "test and features need a label or a target")
	}
	for i, name := range named {
		if slices.ContainsFunc(named[:i], func(other string) bool { return strings.EqualFold(other, name) }) {
			return registry.Faultf("features", "the column %q is used twice", name)
		}
	}
	return nil
}

func (p *tableParams) Tables(declared []*results.Table) []*results.Table {
	if p.unlabelled() {
		return []*results.Table{{Open: true}}
	}
	return declared
}

func readTable(job *registry.Job, p *tableParams) (*Dataset, []description, error) {
	file, err := p.open(job, p.Path)
	if err != nil {
		return nil, nil, err
	}
	if p.unlabelled() {
		rows, err := file.table()
		job.Emit(rows)
		return &Dataset{}, nil, err
	}
	d := &Dataset{Inputs: &data.Inputs{}, Features: p.Features}
	if len(d.Features) == 0 {
		others, err := findColumns(file.columns(), append([]string{p.Label + p.Target}, p.Gradients...))
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", file, err)
		}
		for i, name := range file.columns() {
			if name != "" && !slices.Contains(others, i) {
				d.Features = append(d.Features, name)
			}
		}
	}
	if d.Inputs.Width = len(d.Features); d.Inputs.Width == 0 {
		return nil, nil, fmt.Errorf("%s has no column left to use as a feature", file)
	}
	if len(p.Gradients) > 0 && len(p.Gradients) != len(d.Features) {
		return nil, nil, registry.Faultf("gradients", "there are %d, for %d features (%s)", len(p.Gradients), len(d.Features), strings.Join(d.Features, ", "))
	}
	if d.Train, err = p.append(d, file, true); err == nil && p.Test != nil {
		if file, err = p.open(job, p.Test); err == nil {
			d.Test, err = p.append(d, file, false)
		}
	}
	return d, d.describe(d.Inputs.Width), err
}

func (p *tableParams) open(job *registry.Job, file *registry.File) (_ sheet, err error) {
	name, content := p.URL, []byte(nil)
	if file == nil {
		content, err = fetch(job, p.URL, registry.Digest(p.SHA256))
	} else {
		name = file.Path
		content, err = file.Read()
	}
	if err != nil {
		return nil, err
	}
	if err := job.Reserve(5*int64(len(content)), "the size of "+name); err != nil {
		return nil, err
	}
	return openSheet(job.For, name, content, p.Label+p.Target)
}

// append adds a file's rows to the dataset. A test file may lack the gradients.
func (p *tableParams) append(d *Dataset, file sheet, training bool) (split Split, err error) {
	features, err := findColumns(file.columns(), d.Features)
	outcome, lacksOutcome := findColumns(file.columns(), []string{p.Label + p.Target})
	gradients, lacksGradients := findColumns(file.columns(), p.Gradients)
	if !training && !slices.ContainsFunc(p.Gradients, func(name string) bool { return findColumn(file.columns(), name) >= 0 }) {
		lacksGradients = nil
	}
	if err := cmp.Or(lacksOutcome, err, lacksGradients); err != nil {
		return split, fmt.Errorf("%s: %w", file, err)
	}
	numeric, textual := [][]int{features, gradients, outcome}, []int(nil)
	if p.Label != "" {
		numeric[2], textual = nil, outcome
	}
	cells, err := file.read(numeric, textual)
	if err != nil {
		return split, err
	}
	first := len(d.Train.Rows)
	if training {
		d.Inputs.Numbers, d.Inputs.Gradients = cells.numbers[0], cells.numbers[1]
	} else {
		d.Inputs.Numbers, d.Inputs.Gradients = append(d.Inputs.Numbers, cells.numbers[0]...), append(d.Inputs.Gradients, cells.numbers[1]...)
	}
	split = Split{data.Range(first, first+len(cells.lines)), cells.numbers[2]}
	if p.Label != "" {
		split.Targets, err = classify(d, cells.texts[0], training, func(row int) string { return place(file, cells.lines[row], outcome[0]) })
	}
	return split, err
}
