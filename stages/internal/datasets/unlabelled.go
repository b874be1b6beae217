package datasets

import (
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/sheet"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// ReadUnlabelled reads a file of rows to predict, as inputs like those of a dataset whose targets are numbers.
// The file must have the named columns, and may have the dataset's id and any others. Its targets are zero.
// The function that it also returns names a row for a message.
func ReadUnlabelled(job *registry.Job, content *Content, like *dataset.Data, columns []string) (
	examples data.Examples, place func(row int) string, err error,
) {
	roles := Roles{Features: columns, Categorical: like.Categorical(), ID: like.Header.ID, Missing: "mean"}
	rows, err := roles.readFeatures(job, content)
	if err != nil {
		return examples, nil, err
	}
	if !like.FillsGaps() {
		if err := rows.refuseGaps("fill it in, or give the dataset missing: mean"); err != nil {
			return examples, nil, err
		}
	}
	rows.targets = make([]float64, rows.count())
	d, err := roles.assemble([]*fileRows{rows})
	if err != nil {
		return examples, nil, err
	}
	stored, err := d.Stored(job)
	if err != nil {
		return examples, nil, err
	}
	if examples, err = like.Adopt(stored); err != nil {
		return examples, nil, fmt.Errorf("%s: %w", content.Name, err)
	}
	examples.Inputs.IDs = rows.ids
	place = func(row int) string { return fmt.Sprintf("%s, row %d", rows.file.Name, rows.lines[row]) }
	return examples, place, nil
}

// readFeatures reads a file without an outcome, and takes the id only if the file has it.
func (p *Roles) readFeatures(job *registry.Job, content *Content) (*fileRows, error) {
	file, err := p.open(job, content, sheet.Hints{Column: p.Features[0]})
	if err != nil {
		return nil, err
	}
	if file.Lookup(p.ID) == absent {
		p.ID = ""
	}
	l, err := p.layOut(file)
	if err != nil {
		return nil, err
	}
	return p.readRows(l)
}
