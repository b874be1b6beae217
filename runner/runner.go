// Package runner computes an experiment's jobs, or finds them in the cache, and gathers their tables.
//
// Start at Run. A job goes through graph.go, schedule.go, key.go, execute.go and retire.go, and its rows through
// assemble.go and output.go.
package runner

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner/internal/cache"
	"github.com/boundlab/boundlab/runner/internal/remote"
	"github.com/boundlab/boundlab/spec"
)

// Options says how to run an experiment. The zero value is ready to use.
type Options struct {
	Out      string   // for the results; default out/NAME
	Cache    string   // default $BOUNDLAB_CACHE, else boundlab in the user's cache folder
	Remote   string   // a folder or s3://BUCKET/PREFIX to look in after the cache; default none
	Jobs     int      // threads; default all
	Only     []string // compute just these stages, and what they need
	Force    []string // compute these stages even if they are cached
	FailFast bool     // start no job after one has failed
	Executor Executor // default Local
	Observer Observer
	Log      hclog.Logger

	// Select, if set, keeps just some jobs and what they need. Jobs are numbered as Task.Index is.
	// It is for a process that computes another's tasks, and a job that the other has forced is forced here too.
	Select func(index int) bool
	// Afresh neither reads results from the cache or a remote nor stores them. It needs the Local executor.
	Afresh bool
	// Spill is a folder where a run that is afresh may leave large tables, which otherwise stay in memory.
	// The caller removes it once it has read the result.
	Spill string
}

// An Observer follows a run. Its methods may be called from several goroutines at once.
type Observer interface {
	// Begin is called again if the run starts over.
	Begin(jobs int)
	Progress(job *spec.Job, share float64)
	Finish(outcome Outcome)
}

// A Status is how a job ended.
type Status string

// The statuses. A job is skipped if one that it needs has no result.
const (
	Ran     Status = "ran"
	Cached  Status = "cached"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// An Outcome is what became of a job.
type Outcome struct {
	Job     *spec.Job
	Index   int
	Key     string
	Status  Status
	Seconds float64 // that computing it took, now or when it was cached
	Err     error
}

func (s Status) succeeded() bool { return s == Ran || s == Cached }

// Folder is where the experiment's results go.
func (o Options) Folder(e *spec.Experiment) results.Folder {
	return results.Folder{Path: cmp.Or(o.Out, filepath.Join("out", e.Name)), Experiment: e.Name, Spec: e.Path}
}

// Check reports whether the options name only stages that the experiment has.
func (o Options) Check(e *spec.Experiment) error {
	for _, name := range slices.Concat(o.Only, o.Force) {
		if _, err := e.Stage(name); err != nil {
			return err
		}
	}
	return nil
}

// Run computes what is not cached, and writes the tables, plots and report.
// A job's failure is not an error: it is in the result.
func Run(ctx context.Context, e *spec.Experiment, options Options) (*Result, error) {
	r, err := newRun(ctx, e, options)
	if err != nil {
		return nil, err
	}
	defer r.abort(nil)
	folder := options.Folder(e)
	if err := folder.Check(r.fileNames()); err != nil {
		return nil, err
	}
	result, err := r.compute(ctx)
	if err != nil {
		return nil, err
	}
	return result, result.run.write(result, folder)
}

// Compute is Run without writing anything but the cache.
func Compute(ctx context.Context, e *spec.Experiment, options Options) (*Result, error) {
	r, err := newRun(ctx, e, options)
	if err != nil {
		return nil, err
	}
	defer r.abort(nil)
	return r.compute(ctx)
}

// A run is the state of one call of Run, Compute or Plan.
type run struct {
	Options
	experiment  *spec.Experiment
	cache       cache.Cache
	remote      *remote.Remote // nil without one
	graph       *graph
	jobs        []*job       // by index, from a job's turn until it is retired
	retired     []retiredJob // by index
	stages      map[*spec.Stage]*stage
	threads     *threads
	memory      *memory
	measured    sync.Map     // answers that once has worked out, such as files' digests
	warned      sync.Map     // of files that changed, by path
	outputBytes atomic.Int64 // of the outputs with further tables so far
	queue

	// These carry over when the run starts over.
	started   time.Time
	passes    int
	ranBefore map[string]bool // by key

	ctx   context.Context
	abort context.CancelCauseFunc
}

func newRun(ctx context.Context, e *spec.Experiment, options Options) (r *run, err error) {
	r = &run{Options: options, experiment: e, memory: newMemory(), started: time.Now(), passes: 1}
	if r.cache, err = cache.At(r.Cache); err != nil {
		return nil, err
	}
	r.cache.Off = r.Afresh
	_, r.cache.ReadOnly = r.Executor.(planner)
	r.Jobs = cmp.Or(max(r.Jobs, 0), runtime.GOMAXPROCS(0))
	r.Log = cmp.Or(r.Log, hclog.NewNullLogger())
	r.Executor = cmp.Or(r.Executor, Executor(Local{}))
	r.threads = newThreads(r.Jobs)
	if err := r.Check(e); err != nil {
		return nil, err
	}
	r.chooseJobs()
	r.ctx, r.abort = context.WithCancelCause(ctx)
	if r.Remote == "" || r.Afresh {
		return r, nil
	}
	if r.remote, err = remote.Open(r.ctx, r.Remote, e.Name, r.cache, r.Log); err != nil {
		r.abort(nil)
		return nil, err
	}
	return r, nil
}

func (r *run) compute(ctx context.Context) (*Result, error) {
	if err := r.schedule(ctx); err != nil {
		return nil, err
	}
	if err := r.updateLedgers(); err != nil {
		return nil, err
	}
	r.warnOfDamage()
	if r.isOutdated() {
		return r.startOver(ctx)
	}
	r.countRecomputed()
	r.ctx = ctx // The result reads tables back after the run's own context has ended.
	result := r.gather()
	result.Seconds = time.Since(r.started).Seconds()
	return result, nil
}
