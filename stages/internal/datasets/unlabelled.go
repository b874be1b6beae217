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
	file, err := roles.open(job, content, sheet.Hints{Column: columns[0]})
	if err != nil {
		return examples, nil, err
	}
	if file.Lookup(roles.ID) == absent {
		roles.ID = ""
	}
	l, err := roles.layOut(file)
	if err != nil {
		return examples, nil, err
	}
	rows, err := roles.readRows(l)
	if err != nil {
		return examples, nil, err
	}
	if err := rows.refuseGaps("fill it in, or give the dataset missing: mean"); err != nil && !like.FillsGaps() {
		return examples, nil, err
	}
	rows.targets = make([]float64, len(rows.lines))
	d, err := roles.assemble([]*fileRows{rows})
	if err != nil {
		return examples, nil, err
	}
	stored, err := d.Stored(job)
	if err != nil {
		return examples, nil, err
	}
	if examples, err = like.Adopt(stored); err != nil {
		return examples, nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	examples.Inputs.IDs = rows.ids
	return examples, func(row int) string { return fmt.Sprintf("%s, row %d", file.Name, rows.lines[row]) }, nil
}
