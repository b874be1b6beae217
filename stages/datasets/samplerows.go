package datasets

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
)

type sampleRow struct {
	Split      string  `column:"split,key" doc:"train or test."`
	Row        int     `column:"row,key" doc:"Its place in that split, from 0."`
	SourceRow  int     `column:"source_row" doc:"Its place among the source's training rows, from 0, or among the source's test rows if it is one."`
	ID         *string `column:"id" doc:"Its name, if the table has an id."`
	Label      *string `column:"label" doc:"Its class after any noise, or NULL if the targets are numbers."`
	CleanLabel *string `column:"clean_label" doc:"Its class in the source."`
}

// maxListed is the size of the largest sample that lists its rows unasked. A small sample of a large table
// is tested on all the rest, and a sweep of those would fill the memory with their lists.
const maxListed = 100_000

// Tables implements registry.Shaper.
func (p *sampleParams) Tables(declared []*results.Table) []*results.Table {
	if p.Rows != nil && !*p.Rows {
		return declared[:1]
	}
	return declared
}

// listRows emits the table rows, for a sample that was drawn as train and test.
func (p *sampleParams) listRows(job *registry.Job, d *dataset.Dataset, train, test draw) error {
	count := len(train.positions) + len(test.positions)
	if p.Rows != nil && !*p.Rows {
		return nil
	}
	if p.Rows == nil && count > maxListed {
		job.Log.Info("a large sample lists its rows only with rows: true", "rows", count)
		return nil
	}
	const rowBytes = 256
	if err := job.Reserve(rowBytes*int64(count), "n or n_test, or set rows: false"); err != nil {
		return err
	}
	rows := make([]sampleRow, 0, count)
	list := func(split string, drawn draw, noisy []float64) {
		for i, at := range drawn.positions {
			row := sampleRow{Split: split, Row: i, SourceRow: at, ID: drawn.from.ID(at)}
			if len(d.Classes) > 0 {
				row.Label, row.CleanLabel = &d.Classes[int(noisy[i])], &d.Classes[int(drawn.from.Targets[at])]
			}
			rows = append(rows, row)
		}
	}
	list("train", train, d.Train.Targets)
	list("test", test, d.Test.Targets)
	job.Emit(results.Rows("rows", rows))
	return nil
}
