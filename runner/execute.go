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

// execute computes a job and caches its result. A repair runs within another job, so it must not wait for memory.
func (r *run) execute(j *job, lines []string, repair bool) (made cache.Record, value any, err error) {
	lease := lease{memory: r.memory, patient: !repair}
	defer lease.end()
	work := &registry.Job{
		Context: r.ctx, Log: r.Log, Folder: r.experiment.Folder, Downloads: r.cache.Downloads(),
		For: r.threads.parallelFor(r.ctx), Threads: r.Jobs, Reserve: lease.extend, Pieces: pieces{r, j},
		Value: func(digest registry.Digest) (any, error) { return r.load(j.ancestor(digest)) },
		Progress: func(share float64) {
			if r.Observer != nil && !repair {
				r.Observer.Progress(j.Job, share)
			}
		},
	}
	started := time.Now()
	if value, err = r.call(j, work); err != nil {
		return made, nil, err
	}
	made.Seconds = time.Since(started).Seconds()
	err = r.store(j, &made, lines, value, &work.Output)
	return made, value, err
}

// store completes a job's record, and writes its entry.
func (r *run) store(j *job, made *cache.Record, lines []string, value any, output *registry.Output) (err error) {
	var packed cache.Packed
	if kind := j.Job.Stage.Kind; kind.Value != nil {
		if packed, err = cache.Pack(value); err != nil {
			return fmt.Errorf("its value cannot be stored: %w", err)
		}
		made.Value = registry.Sum(fmt.Appendf(nil, "%v %s", kind.Value, r.sum(packed)))
	}
	if made.Output, err = cache.Pack(output); err != nil {
		return err
	}
	made.Stamp = max(1, rand.Uint64())
	return r.stored(r.cache.PutRecord(j.Key, *made, lines, packed))
}

// stored ends the run if a write to the cache failed. Every later job would be lost too, and the old tables should stay.
func (r *run) stored(err error) error {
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
	return value, errors.Join(r.ctx.Err(), r.filesUnchanged(j))
}

// load returns a finished job's value. If its entry was damaged or removed meanwhile, it is computed again.
func (r *run) load(j *job) (any, error) {
	if j == nil {
		return nil, errors.New("the stage asked for a value that none of its inputs has")
	}
	p := j.product
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.value != nil {
		return p.value, nil
	}
	if found, packed, ok := r.cache.Record(j.Key, true); ok && found.Value == p.Value {
		value := reflect.New(j.Job.Stage.Kind.Value.Elem()).Interface()
		if packed.Unpack(value) == nil {
			p.value = value
			return value, nil
		}
	}
	made, value, err := r.execute(j, keyLines(j), true)
	if err != nil {
		return nil, fmt.Errorf("recomputing %s: %w", j.Job, err)
	}
	if made.Value != p.Value {
		return nil, fmt.Errorf("%s left the cache, and came out differently when it was recomputed: run again", j.Job)
	}
	p.value = value
	return value, nil
}
