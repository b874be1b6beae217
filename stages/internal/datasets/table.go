package datasets

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// Table reads a dataset from a file of rows.
var Table = registry.DefineValue(registry.About{
	Section: registry.Datasets, Name: "table", Downloads: true,
	Doc: "Rows of a CSV, TSV, Parquet or .npz file. With neither label nor target, its result is the file's own rows, " +
		"for analyses to join. Scales, means and categories are learned from the training rows: " +
		"its own, or those of a sample of it.",
	Example: "path: points.csv, test: points-test.csv, label: kind, features: [x1, x2]",
}, tableParams{Roles: DefaultRoles}, readTable)

type tableParams struct {
	Path   *registry.File `param:"path" doc:"The file. It is used in place of url if both are given."`
	URL    string         `param:"url" doc:"Where to download the file."`
	SHA256 string         `param:"sha256" doc:"The digest that the download must have."`
	Test   *registry.File `param:"test" doc:"A file of test rows, whose columns are matched by name."`
	Roles
}

var sha256Pattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (p *tableParams) Check() error {
	p.SHA256 = strings.ToLower(p.SHA256)
	if p.Path != nil {
		p.URL, p.SHA256 = "", "" // They are not used, so they stay out of the key.
	}
	switch {
	case p.Path == nil && p.URL == "":
		return registry.Faultf("path", "give a path, or a url with its sha256")
	case p.Path == nil && !sha256Pattern.MatchString(p.SHA256):
		return registry.Faultf("sha256", "a url needs its file's SHA-256, as 64 hexadecimal digits")
	case p.Unlabelled() && p.Test != nil:
		return registry.Faultf("test", "it needs a label or a target")
	}
	return p.Roles.Check()
}

// Facts counts the inputs only in a text file, since elsewhere one column may be a list of them.
func (p *tableParams) Facts() dataset.Facts {
	facts := p.Roles.Facts()
	isText := p.Path != nil && slices.Contains([]string{".csv", ".tsv"}, filepath.Ext(p.Path.Path))
	if isText && p.Features != nil && p.Categorical == nil {
		facts.Width = len(p.Features)
	}
	return facts
}

// Tables leaves the columns of a file's own rows open, since only the file tells them.
func (p *tableParams) Tables(declared []*results.Table) []*results.Table {
	if p.Unlabelled() {
		return []*results.Table{{Open: true}}
	}
	return declared
}

func readTable(job *registry.Job, p *tableParams) (*dataset.Dataset, []dataset.Description, error) {
	train, err := p.content(job, p.Path)
	if err != nil {
		return nil, nil, err
	}
	if p.Unlabelled() {
		rows, err := p.Rows(job, train, sheet.Hints{})
		if err != nil {
			return nil, nil, err
		}
		job.Emit(rows)
		return &dataset.Dataset{}, nil, nil
	}
	var test *Content
	if p.Test != nil {
		if test, err = p.content(job, p.Test); err != nil {
			return nil, nil, err
		}
	}
	return p.Read(job, train, test)
}

// content reads a file, or the download if that is nil.
func (p *tableParams) content(job *registry.Job, file *registry.File) (*Content, error) {
	if file == nil {
		content, err := fetch(job, p.URL, registry.Digest(p.SHA256))
		return &Content{p.URL, content}, err
	}
	content, err := job.Read(file.Parts[0])
	return &Content{file.Path, content}, err
}
