package runner

import (
	"slices"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// A rowStore holds the tables of a stage's jobs end to end, in the order in which they finished.
// An output of its own would repeat the columns' declarations, which take more memory than a row does.
type rowStore struct {
	lock  sync.Mutex
	table *results.Table
}

// storedRows are one job's rows in a store.
type storedRows struct {
	store        *rowStore // nil if they are not in one
	first, count int
}

// storeRows moves a job's output to its stage's store, if it is a main table like the others there and no more.
func (r *run) storeRows(j *job) {
	p := j.product
	output := unpack(p.Output)
	hasFiles := len(output.Files) > 0 || len(output.Saved) > 0 || len(output.Fetched) > 0
	if hasFiles || len(output.Tables) != 1 || isFurther(output.Tables[0]) {
		return
	}
	s := r.stages[j.Job.Stage]
	p.rows = s.rows.add(output.Tables[0], s.count)
	if p.rows.store != nil {
		p.Output = nil
	}
}

// add takes a table, unless its columns differ from those of the first. The stage has so many jobs.
func (s *rowStore) add(table *results.Table, jobs int) storedRows {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.table == nil {
		s.table = table.Take(nil)
	}
	sameField := func(a, b *results.Column) bool { return a.Field == b.Field }
	if !slices.EqualFunc(s.table.Columns, table.Columns, sameField) {
		return storedRows{}
	}
	rows := storedRows{store: s, first: s.table.Len(), count: table.Len()}
	extendSweep(s.table, table, jobs)
	return rows
}

// extendSweep adds one job's rows to those of a sweep. After the first, it makes room for a row of each job,
// since growing step by step would leave several times the table's size as garbage.
func extendSweep(sweep, rows *results.Table, jobs int) {
	first := sweep.Len() == 0
	sweep.Extend(rows)
	if first && sweep.Len() > 0 {
		for _, c := range sweep.Columns {
			c.Grow(jobs - 1)
		}
	}
}

// output returns a product's output, less any rows of further tables that it has shed.
func (p *product) output() registry.Output {
	store := p.rows.store
	if store == nil {
		return unpack(p.Output)
	}
	rows := make([]int, p.rows.count)
	for i := range rows {
		rows[i] = p.rows.first + i
	}
	store.lock.Lock()
	defer store.lock.Unlock()
	return registry.Output{Tables: []*results.Table{store.table.Take(rows)}}
}
