package runner

import (
	"context"
	"errors"

	"github.com/boundlab/boundlab/spec"
)

// An Executor decides where the jobs that are not cached are computed.
type Executor interface {
	// Start is given each task whose inputs are cached, perhaps several at once. Now or within
	// a later Wait, the executor must end the task by Run, Fail or a Collect that succeeds.
	Start(task *Task)
	// Wait is called when nothing else can start. It returns once some task has ended.
	Wait(ctx context.Context) error
	// Close is called last. If the run was interrupted, it stops what is still running.
	Close(interrupted bool) error
}

// Local computes each task at once, on the thread that offers it.
type Local struct{}

// Start implements Executor.
func (Local) Start(task *Task) { task.Run() }

// Wait implements Executor.
func (Local) Wait(context.Context) error { return errors.New("a task was started and never ended") }

// Close implements Executor.
func (Local) Close(bool) error { return nil }

// A Task is a job that must be computed.
type Task struct {
	Job   *spec.Job
	Index int // the same in every process that loads the same spec
	Key   string

	run      *run
	job      *job
	lines    []string
	outdated uint64 // the stamp of the entry that it is to replace, or 0
}

// Remote is where the values that the task takes may be, if they are not in the cache.
func (t *Task) Remote() string { return t.run.Remote }

// Run computes the task in this process.
func (t *Task) Run() {
	a := &attempt{lines: t.lines}
	if err := t.run.execute(t.job, a); err != nil {
		t.Fail(err)
		return
	}
	t.job.product.value = a.value
	t.run.adopt(t.job, a.record)
	t.run.finish(t.job, Ran, nil)
}

// Collect ends the task if another process has put its result in the cache, and reports whether so.
// An entry that was there before the task started does not count.
func (t *Task) Collect() bool {
	record, _, found := t.run.cache.Record(t.Key, false)
	if !found || record.Stamp == t.outdated {
		return false
	}
	t.run.adopt(t.job, record)
	t.run.finish(t.job, Ran, nil)
	return true
}

// Fail ends the task with an error.
func (t *Task) Fail(err error) { t.run.finish(t.job, Failed, err) }
