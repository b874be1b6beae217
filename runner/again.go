package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// A job's value may be gone when another asks for it: it was left in a remote that this run does not have, or is
// damaged there. It is then computed again, and on another kind of processor may come out differently. The keys that
// were made from the old value no longer hold, so the run starts over, and finds the rest of its work in the cache.

// mostPasses stops a run whose values never stay. Each pass settles at least one more level of the graph.
const mostPasses = 6

var errOutdated = errors.New("left the cache, and came out differently when it was recomputed: run again")

// startOver makes the next pass.
func (r *run) startOver(ctx context.Context) (*Result, error) {
	r.Log.Warn("a recomputed value differs from the one that was cached, so what follows it is computed again too")
	next, err := newRun(ctx, r.experiment, r.Options)
	if err != nil {
		return nil, err
	}
	defer next.abort(nil)
	next.passes = r.passes + 1
	next.started = r.started
	next.ranBefore = map[string]bool{}
	for index := range r.graph.chosenIn(0, len(r.jobs)) {
		j := r.finished(index)
		if j.Status == Ran || j.product != nil && j.product.recomputed {
			next.ranBefore[j.Key] = true
		}
	}
	maps.Copy(next.ranBefore, r.ranBefore)
	return next.compute(ctx)
}

// countRecomputed marks as run the jobs that were found in the cache, and yet were computed by this run.
func (r *run) countRecomputed() {
	for j := range r.wholeJobs(nil) {
		if j.Status == Cached && j.product.maker == j && (j.product.recomputed || r.ranBefore[j.Key]) {
			j.Status = Ran
		}
	}
}

// isOutdated reports whether a job failed that takes a value which the cache has since replaced.
// It asks the cache, because the job may have failed in another process.
func (r *run) isOutdated() bool {
	if r.Select != nil || r.passes == mostPasses { // With Select, the process that handed out the tasks starts over.
		return false
	}
	seen := map[*job]bool{}
	var isReplaced func(j *job) bool
	isReplaced = func(j *job) bool {
		if seen[j] || !j.Status.succeeded() {
			return false
		}
		seen[j] = true
		record, _, found := r.cache.Record(j.Key, false)
		return found && record.Value != j.product.Value || slices.ContainsFunc(j.inputs, isReplaced)
	}
	for j := range r.wholeJobs(nil) {
		if j.Status == Failed && slices.ContainsFunc(j.inputs, isReplaced) {
			return true
		}
	}
	return false
}
