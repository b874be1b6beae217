package runner

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"time"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/cache"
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
	work := &registry.Job{
		Last: !j.isTaken(), Context: r.ctx, Log: r.Log, Folder: r.experiment.Folder, Downloads: r.cache.Downloads(),
		For: r.threads.parallelFor(r.ctx), Threads: r.Jobs, Reserve: lease.extend, Pieces: pieces{r, j, a.saw},
		Value: func(digest registry.Digest) (any, error) { return r.load(j.ancestor(digest)) },
		Progress: func(share float64) {
			if r.Observer != nil && !a.repair {
				r.Observer.Progress(j.Job, share)
			}
		},
	}
	for _, file := range j.Job.Files {
		work.Files = append(work.Files, file.File)
	}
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

// installed returns the version of the software that a job depends on, or "" if there is none.
func (r *run) installed(j *job) (string, error) {
	dependent, ok := j.Job.Params.(registry.Dependent)
	if !ok {
		return "", nil
	}
	dependency := dependent.Dependency()
	return once(&r.measured, dependency, func() (string, error) { return dependency.Version(r.ctx, r.experiment.Folder) })
}

// store completes a job's record, and writes its entry.
func (r *run) store(j *job, a *attempt, output *registry.Output, files state) (err error) {
	var packed cache.Packed
	if j.Job.Stage.Kind.Value != nil {
		if packed, err = cache.Pack(a.value); err != nil {
			return fmt.Errorf("its value cannot be stored: %w", err)
		}
		a.record.Size = packed.Size()
		a.record.Value = r.valueDigest(j, packed)
	}
	if a.record.Output, err = cache.Pack(output); err != nil {
		return err
	}
	for _, file := range output.Saved {
		a.record.Files = append(a.record.Files, file.Digest)
	}
	a.record.Doubtful = !r.trusts(j, a.record, files)
	a.record.Stamp = max(1, rand.Uint64())
	return r.fatal(r.cache.PutRecord(j.Key, a.record, a.lines, packed))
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
		if cause := recover(); cause != nil {
			if err = r.ctx.Err(); err == nil {
				r.Log.Debug("panic", "job", j.Job.String(), "stack", string(debug.Stack()))
				err = fmt.Errorf("panic: %v (--log-level debug shows where)", cause)
			}
		}
	}()
	if value, err = j.Job.Stage.Kind.Run(work, j.Job.Params); err != nil {
		return nil, err
	}
	return value, r.ctx.Err()
}

// load returns a finished job's value. If its entry was damaged or removed meanwhile, it is computed again.
func (r *run) load(j *job) (any, error) {
	if j == nil {
		return nil, errors.New("the stage asked for a value that none of its inputs has")
	}
	p := j.product
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.value == nil && p.lost == nil {
		p.value, p.lost = r.restore(j)
	}
	return p.value, p.lost
}

// restore takes a value from the cache, or else from the remote, or else from computing its job again.
func (r *run) restore(j *job) (value any, err error) {
	p := j.product
	record, packed, found := r.cache.Record(j.Key, true)
	found = found && record.Value == p.Value
	leftBehind := found && packed == nil
	if leftBehind {
		if packed, err = r.fetchValue(j); err != nil {
			return nil, err
		}
	}
	value = reflect.New(j.Job.Stage.Kind.Value.Elem()).Interface()
	if found && packed.Unpack(value) == nil {
		return value, nil
	}
	again := &attempt{}
	if err := r.repair(j, again); err != nil {
		return nil, err
	}
	p.recomputed = p.recomputed || leftBehind
	if again.record.Value != p.Value {
		return nil, cameOutDifferently(j)
	}
	return again.value, nil
}

// repair computes a finished job again.
func (r *run) repair(j *job, a *attempt) error {
	a.lines, a.repair = r.keyLines(j), true
	if err := r.execute(j, a); err != nil {
		return fmt.Errorf("recomputing %s: %w", j.Job, err)
	}
	return nil
}

func cameOutDifferently(j *job) error { return fmt.Errorf("%s %w", j.Job, errOutdated) }
