package datasets

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// sampleRow declares the table rows. That is filled by column, which is several times as fast as by row.
type sampleRow struct {
	Split      string  `column:"split,key" doc:"train or test."`
	Row        int     `column:"row,key" doc:"Its place in that split, from 0."`
	SourceRow  int     `column:"source_row" doc:"Its place among the source's training rows, from 0, or among the source's test rows if it is one."`
	ID         *string `column:"id" doc:"Its name, if the table has an id."`
	Label      *string `column:"label" doc:"Its class after any noise, or NULL if the targets are numbers."`
	CleanLabel *string `column:"clean_label" doc:"Its class in the source."`
}

// listedRowBytes covers a row in the table, and packed for the cache.
const listedRowBytes = 128

// listRows emits the table rows, for a sample that was drawn as train and test.
func listRows(job *registry.Job, d *dataset.Dataset, train, test draw) error {
	count := train.count() + test.count()
	if err := job.Reserve(listedRowBytes*int64(count), "n or n_test"); err != nil {
		return err
	}
	table := results.Rows[sampleRow]("rows", nil)
	for _, c := range table.Columns {
		c.Grow(count)
	}
	train.list(table, "train", d.Train.Targets, d.Classes)
	test.list(table, "test", d.Test.Targets, d.Classes)
	job.Emit(table)
	return nil
}

// list appends the rows of one split, given its targets after any noise.
func (d draw) list(table *results.Table, split string, noisy []float64, classes []string) {
	nameOf := func(target float64) *string {
		if len(classes) == 0 {
			return nil
		}
		return &classes[int(target)]
	}
	count := d.count()
	appendTexts(table.Column("split"), count, func(int) *string { return &split })
	appendInts(table.Column("row"), data.Range(0, count))
	appendInts(table.Column("source_row"), d.positions)
	appendTexts(table.Column("id"), count, func(i int) *string { return d.from.ID(d.positions[i]) })
	appendTexts(table.Column("label"), count, func(i int) *string { return nameOf(noisy[i]) })
	clean := d.from.Targets
	appendTexts(table.Column("clean_label"), count, func(i int) *string { return nameOf(clean[d.positions[i]]) })
}

func appendInts(c *results.Column, values []int) {
	for _, value := range values {
		c.Ints = append(c.Ints, int64(value))
	}
	c.Null = append(c.Null, make([]bool, len(values))...)
}

// appendTexts adds so many texts, of which a nil one is NULL.
func appendTexts(c *results.Column, count int, at func(i int) *string) {
	for i := range count {
		text := at(i)
		c.Null = append(c.Null, text == nil)
		if text == nil {
			c.Texts = append(c.Texts, "")
		} else {
			c.Texts = append(c.Texts, *text)
		}
	}
}
