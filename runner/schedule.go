package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

// A queue hands out the jobs whose needs have finished, newest first, so that values are used soon and dropped.
type queue struct {
	lock             sync.Mutex
	changed          sync.Cond
	ready            []int32
	busy, unfinished int
	products         map[string]*product
	stopping         bool // after a failure, with FailFast
	parked           int  // bytes of values that wait for jobs that cannot start yet
}

// grace is how long an interrupted run waits for jobs to stop. The cache does not need them to.
const grace = 600 * time.Millisecond

// schedule visits every job once those that it needs have finished. ctx is the caller's, which only an interrupt ends.
func (r *run) schedule(ctx context.Context) error {
	r.changed.L = &r.lock
	r.unfinished = r.graph.size
	r.products = map[string]*product{}
	r.ready = r.graph.firstJobs()
	if r.Observer != nil {
		r.Observer.Begin(r.graph.size)
	}
	go r.hashCode()
	done := make(chan struct{})
	go func() {
		defer close(done)
		var workers sync.WaitGroup
		for range r.Jobs {
			workers.Go(r.work)
		}
		workers.Wait()
	}()
	select {
	case <-done:
	case <-r.ctx.Done():
		select {
		case <-done:
		case <-time.After(grace):
		}
	}
	return errors.Join(context.Cause(r.ctx), r.Executor.Close(ctx.Err() != nil))
}

// work is one worker's loop. When no job is ready and no worker busy, the rest are with the executor.
func (r *run) work() {
	r.lock.Lock()
	defer r.lock.Unlock()
	defer r.changed.Broadcast()
	unlocked := func(do func()) {
		r.busy++
		r.lock.Unlock()
		do()
		r.lock.Lock()
		r.busy--
	}
	for r.unfinished > 0 && r.ctx.Err() == nil {
		switch {
		case len(r.ready) > 0:
			j := r.begin(int(r.ready[len(r.ready)-1]))
			r.ready = r.ready[:len(r.ready)-1]
			stopping := r.stopping
			unlocked(func() { r.threads.occupy(func() { r.visit(j, stopping) }) })
		case r.busy > 0:
			r.changed.Wait()
		default:
			unlocked(func() {
				if err := r.Executor.Wait(r.ctx); err != nil {
					r.abort(err)
				}
			})
		}
	}
}

var errStopping = errors.New("another job failed, and --fail-fast is set")

// visit finds a job's result, or starts computing it.
func (r *run) visit(j *job, stopping bool) {
	r.describe(j)
	if err := r.blocked(j); err != nil {
		r.finish(j, Skipped, err)
		return
	}
	lines, err := r.makeKey(j)
	if err != nil {
		r.finish(j, Failed, err)
		return
	}
	if !r.claim(j) {
		return
	}
	record, found := r.lookUp(j)
	if found {
		r.adopt(j, record)
		r.finish(j, Cached, nil)
		return
	}
	if r.ctx.Err() != nil { // An outage is no miss.
		return
	}
	if stopping {
		r.finish(j, Skipped, errStopping)
		return
	}
	task := &Task{Job: j.Job, Index: j.Index, Key: j.Key, run: r, job: j, lines: lines, outdated: record.Stamp}
	if r.fatal(task.announce()) == nil {
		r.Executor.Start(task)
	}
}

// lookUp returns a job's result from the cache or the remote. If the job must be computed, it returns whatever record
// the new one will replace.
func (r *run) lookUp(j *job) (record cache.Record, usable bool) {
	record, _, found := r.cache.Record(j.Key, false)
	j.forced = r.isForced(j, record.Stamp)
	j.doubtful = record.Doubtful
	if j.forced || j.doubtful {
		return record, false
	}
	if found && r.hasFiles(record) {
		return record, true
	}
	if fetched, found := r.fetch(j); found {
		j.product.fetched = true
		return fetched, true
	}
	return record, false
}

// blocked says why a job cannot run.
func (r *run) blocked(j *job) error {
	tolerant, mayTolerate := j.Job.Params.(registry.Tolerant)
	for index := range r.graph.needs(j.Index) {
		need := r.whole(index)
		switch {
		case need == nil || need.Status.succeeded():
		case slices.Contains(j.inputs, need) || !mayTolerate:
			return fmt.Errorf("%s has no result", need.Job)
		case !tolerant.Tolerates():
			return fmt.Errorf("%s has no result (partial: true would go on without it)", need.Job)
		}
	}
	return nil
}

// claim reports whether the job is the first with its key. Any other takes the first one's result.
func (r *run) claim(j *job) bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.products[j.Key] == nil {
		r.products[j.Key] = &product{maker: j}
	}
	j.product = r.products[j.Key]
	j.product.users++
	switch {
	case j.product.maker == j:
		return true
	case j.product.maker.Status == "":
		j.product.followers = append(j.product.followers, j)
	default:
		r.follow(j)
	}
	return false
}

// follow ends a job as the first one with its key ended.
func (r *run) follow(j *job) {
	maker := j.product.maker
	if maker.Status == Ran {
		r.settle(j, Cached, nil)
		return
	}
	r.settle(j, maker.Status, maker.Err)
}

// finish ends a job, unless the run has ended.
func (r *run) finish(j *job, status Status, err error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.ctx.Err() == nil {
		r.settle(j, status, err)
	}
}

func (r *run) enqueue(index int32) {
	r.ready = append(r.ready, index)
	for input := range r.graph.inputs(int(index)) {
		r.jobs[input].takersWaiting--
		r.jobs[input].takersReady++
	}
}

// settle is finish for a caller that holds the lock.
func (r *run) settle(j *job, status Status, err error) {
	j.Status, j.Err = status, err
	r.unfinished--
	if r.FailFast && status == Failed && !errors.Is(err, errOutdated) {
		r.stopping = true
	}
	if status.succeeded() {
		j.Seconds = j.product.Seconds
	}
	if r.Observer != nil {
		r.Observer.Finish(j.Outcome)
	}
	for _, dependant := range r.graph.dependantsOf(j.Index) {
		r.graph.waiting[dependant]--
		if r.graph.waiting[dependant] == 0 {
			r.enqueue(dependant)
		}
	}
	if j.product != nil && j.product.maker == j {
		for _, follower := range j.product.followers {
			r.follow(follower)
		}
	}
	r.park(j)
	for _, input := range j.inputs {
		input.takersReady--
		r.park(input)
	}
	r.release(j)
	r.changed.Broadcast()
}
