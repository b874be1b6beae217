package datasets

import (
	"fmt"
	"math"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// A gap is a cell that is empty, or marked as missing.

// settleGaps does what the parameter missing says. The gaps that mean allows are filled as the rows are read.
func (r *fileRows) settleGaps(job *registry.Job, missing string) error {
	if missing == "drop" {
		return r.dropGaps(job)
	}
	for row := range r.count() {
		if r.lacksOutcome(row) {
			return fmt.Errorf("%s: the cell is empty or marked as missing, and it is what is predicted: "+
				"fill it in, or set missing: drop", r.place(row, r.outcome))
		}
	}
	if missing == "mean" {
		return nil
	}
	return r.refuseGaps("fill it in, or set missing to mean or drop")
}

func (r *fileRows) dropGaps(job *registry.Job) error {
	before := r.count()
	r.keep(func(row int) bool { return !r.lacksOutcome(row) && r.firstGap(row) == absent })
	kept := r.count()
	if kept == 0 {
		return fmt.Errorf("%s: every row has a missing value: "+
			"set missing: mean, or name the empty columns in ignore", r.file.Name)
	}
	if kept < before {
		job.Log.Info("dropped rows with missing values", "file", r.file.Name, "dropped", before-kept, "kept", kept)
	}
	return nil
}

// refuseGaps names the first feature that is missing, if any is.
func (r *fileRows) refuseGaps(advice string) error {
	for row := range r.count() {
		if position := r.firstGap(row); position != absent {
			place := r.place(row, r.inputColumns()[position])
			return fmt.Errorf("%s: the cell is empty or marked as missing: %s", place, advice)
		}
	}
	return nil
}

func (r *fileRows) lacksOutcome(row int) bool {
	if r.labels != nil {
		return sheet.IsMissing(r.labels[row])
	}
	return math.IsNaN(r.targets[row])
}

// firstGap returns the position of a row's first missing feature, or absent.
func (r *fileRows) firstGap(row int) int {
	for position, x := range r.numbers[row*r.width:][:r.width] {
		if !math.IsNaN(x) {
			continue
		}
		cells, isCategorical := r.categories[position] // Its number is NaN until it gets a code.
		if !isCategorical || sheet.IsMissing(cells[row]) {
			return position
		}
	}
	return absent
}
