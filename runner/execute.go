package runner

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

// An attempt is one computation of a job.
type attempt struct {
	lines []string // of its key
	// A repair runs within another job, so it must not wait for memory.
	repair bool
	// saw, if set, is shown each file that the job saves.
	saw func(registry.Digest, []byte)

	record cache.Record
	value  any
}

// execute computes a job and caches its result.
func (r *run) execute(j *job, a *attempt) (err error) {
	lease := lease{memory: r.memory, threads: r.threads, patient: !a.repair}
	defer lease.end()
	work := r.newWork(j, a, &lease)
	if work.Installed, err = r.installed(j); err != nil {
		return err
	}
	before, err := r.inspect(j, false)
	if err != nil {
		return err
	}
	started := time.Now()
	if a.value, err = r.call(j, work); err != nil {
		return err
	}
	a.record.Seconds = time.Since(started).Seconds()
	after, err := r.inspect(j, true)
	if err != nil {
		return err
	}
	return r.store(j, a, &work.Output, max(before, after))
}

// newWork makes what a stage's function is handed.
func (r *run) newWork(j *job, a *attempt, lease *lease) *registry.Job {
	work := &registry.Job{
		Context:   r.ctx,
		Log:       r.Log,
		Folder:    r.experiment.Folder,
		Downloads: r.cache.Downloads(),
		For:       r.threads.parallelFor(r.ctx),
		Threads:   r.Jobs,
		Reserve:   lease.extend,
		Pieces:    pieces{r, j, a.saw},
		Value:     func(digest registry.Digest) (any, error) { return r.load(j.ancestor(digest)) },
		Progress: func(share float64) {
			if r.Observer != nil && !a.repair {
				r.Observer.Progress(j.Job, share)
			}
		},
	}
	if r.graph.takers[j.Index] > 0 {
		work.Spare = r.memory.spare(min(r.Jobs, j.Job.Stage.Jobs))
	}
	for _, file := range j.Job.Files {
		work.Files = append(work.Files, file.File)
	}
	return work
}

// installed returns the version of the software that a job depends on, or "" if there is none.
func (r *run) installed(j *job) (string, error) {
	dependent, ok := j.Job.Params.(registry.Dependent)
	if !ok {
		return "", nil
	}
	dependency := dependent.Dependency()
	return once(&r.measured, dependency, func() (string, error) {
		return dependency.Version(r.ctx, r.experiment.Folder)
	})
}

// store completes a job's record, and writes its entry.
func (r *run) store(j *job, a *attempt, output *registry.Output, files state) (err error) {
	var packed cache.Packed
	if j.Job.Stage.Kind.Value != nil {
		if packed, err = cache.Pack(a.value); err != nil {
			return fmt.Errorf("its value cannot be stored: %w", err)
		}
		a.record.Size = packed.Size()
	}
	if a.record.Output, err = cache.Pack(output); err != nil {
		return err
	}
	for _, file := range output.Saved {
		a.record.Files = append(a.record.Files, file.Digest)
	}
	a.record.Stamp = max(1, rand.Uint64())
	complete := func() {
		if packed != nil {
			a.record.Value = r.valueDigest(j, packed)
		}
		a.record.Doubtful = !r.trusts(j, a.record, files)
	}
	parallelFor := r.threads.parallelFor(context.Background())
	return r.fatal(r.cache.PutDraft(j.Key, &a.record, a.lines, packed, complete, parallelFor))
}

// valueDigest covers a value's content, its type and the code of that type.
func (r *run) valueDigest(j *job, packed cache.Packed) registry.Digest {
	s := r.stages[j.Job.Stage]
	return registry.Sum(fmt.Appendf(nil, "%v %s %s", s.Kind.Value, s.valueCode(), r.sum(packed)))
}

// fatal ends the run if the cache could not be written, or the remote read.
// Every later job would meet the same, and the old tables should stay.
func (r *run) fatal(err error) error {
	if err != nil {
		r.abort(err)
	}
	return err
}

func (r *run) sum(packed cache.Packed) registry.Digest {
	return packed.Sum(r.threads.parallelFor(context.Background()))
}

// call turns a panic into the job's failure.
func (r *run) call(j *job, work *registry.Job) (value any, err error) {
	defer func() {
		cause := recover()
		switch {
		case cause == nil:
		case r.ctx.Err() != nil: // A parallel loop panics to abandon an interrupted job.
			err = r.ctx.Err()
		default:
			r.Log.Debug("panic", "job", j.Job.String(), "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v (--log-level debug shows where)", cause)
		}
	}()
	if value, err = j.Job.Stage.Kind.Run(work, j.Job.Params); err != nil {
		return nil, err
	}
	return value, r.ctx.Err()
}
