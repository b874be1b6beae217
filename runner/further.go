package runner

import (
	"fmt"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

// A stage's further tables, such as a sample's rows, can be far larger than its main one. So a sweep leaves them
// in the cache, and reads them back one job at a time.
const (
	// outputSpace is how many bytes of outputs with further tables a run keeps whole.
	outputSpace = 4 << 20
	// An output of up to smallOutput bytes is always kept, since its job's other records take about as much.
	smallOutput = 4 << 10
)

// A shedding says what was taken out of a product's output.
type shedding struct {
	whole registry.Digest // of the output as the cache has it
	rows  map[string]int  // of each further table, whose columns stay
}

func isFurther(table *results.Table) bool { return table.Name != "" }

func unpack(packed cache.Packed) (output registry.Output) {
	if err := packed.Unpack(&output); err != nil {
		panic(err) // It passed its checksum, and its key covers the code that packed it.
	}
	return output
}

// adopt makes a record a job's result. It keeps the rows of further tables only while there is room.
func (r *run) adopt(j *job, record cache.Record) {
	j.product.Record = record
	size := record.Output.Size()
	hasFurther := slices.ContainsFunc(j.Job.Stage.Tables, isFurther)
	// A survey keeps its outputs as the cache has them, since Push goes by their digests.
	if size <= smallOutput && !hasFurther && !r.cache.ReadOnly {
		r.storeRows(j)
	}
	if size > smallOutput && hasFurther && r.outputBytes.Add(int64(size)) > outputSpace {
		r.shed(j)
	}
}

// shed drops the rows of a job's further tables, if they can be read back.
func (r *run) shed(j *job) {
	p := j.product
	record := p.Record
	if p.fetched && r.cache.ReadOnly { // A plan has not stored it.
		return
	}
	if r.Afresh && !r.spill(j, record) {
		return
	}
	output := unpack(record.Output)
	p.shed = &shedding{whole: r.sum(record.Output), rows: map[string]int{}}
	for i, table := range output.Tables {
		if isFurther(table) {
			p.shed.rows[table.Name] = table.Len()
			output.Tables[i] = table.Take(nil)
		}
	}
	p.Output, _ = cache.Pack(&output) // It has been packed before.
}

// spill stores an output for a run that has no cache, and reports whether it could.
func (r *run) spill(j *job, record cache.Record) bool {
	return r.Spill != "" && r.outputs().PutRecord(j.Key, record, nil, nil) == nil
}

// outputs returns the cache that has the outputs whole.
func (r *run) outputs() cache.Cache {
	if r.Afresh {
		return cache.Cache{Dir: r.Spill}
	}
	return r.cache
}

// wholeOutput reads back what a job has shed. If that has left the cache, the job is computed again.
func (r *run) wholeOutput(j *job) (registry.Output, error) {
	p := j.product
	if record, _, found := r.outputs().Record(j.Key, false); found && r.sum(record.Output) == p.shed.whole {
		return unpack(record.Output), nil
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	again := &attempt{}
	if err := r.repair(j, again); err != nil {
		return registry.Output{}, err
	}
	if r.sum(again.record.Output) != p.shed.whole {
		return registry.Output{}, cameOutDifferently(j)
	}
	return unpack(again.record.Output), nil
}

// A furtherTable is one of a stage's further tables, as a list of the jobs that have rows of it.
type furtherTable struct {
	results.Stream
	run      *run
	stage    *stage
	portions []portion
	// whole assembles it, for a stage that reads it or for Result.
	whole func() (*results.Table, error)
}

// A portion is one job's rows of a table.
type portion struct {
	job  *job
	rows *results.Table // nil if they were shed
}

// add takes a job's table, which has no rows if they were shed.
func (f *furtherTable) add(j *job, table *results.Table) {
	f.Head.Extend(f.stage.withAxes(j, table.Take(nil)))
	count := table.Len()
	if shed := j.product.shed; shed != nil {
		count = shed.rows[table.Name]
		table = nil
	}
	if count > 0 {
		f.Len += count
		f.portions = append(f.portions, portion{j, table})
	}
}

func (f *furtherTable) parts(yield func(*results.Table, error) bool) {
	for _, portion := range f.portions {
		part, err := f.part(portion)
		if !yield(part, err) || err != nil {
			return
		}
	}
}

func (f *furtherTable) part(portion portion) (*results.Table, error) {
	if err := f.run.ctx.Err(); err != nil {
		return nil, err
	}
	part := f.Head.Take(nil)
	if portion.rows != nil {
		part.Extend(f.stage.withAxes(portion.job, portion.rows))
		return part, nil
	}
	output, err := f.run.wholeOutput(portion.job)
	if err != nil {
		return nil, err
	}
	for _, table := range output.Tables {
		if table.Name == part.Name {
			part.Extend(f.stage.withAxes(portion.job, table))
			break
		}
	}
	return part, nil
}

// digest identifies the rows without reading them back.
func (f *furtherTable) digest() registry.Digest {
	text := []byte(f.run.tableDigest(f.Head))
	for _, portion := range f.portions {
		j := portion.job
		text = fmt.Appendf(text, "\n%s %#v %q", f.run.outputDigest(j.product), j.Job.Coordinates, f.stage.paths[j])
	}
	return registry.Sum(text)
}

func (r *run) outputDigest(p *product) registry.Digest {
	if p.shed != nil {
		return p.shed.whole
	}
	return r.sum(p.Output)
}
