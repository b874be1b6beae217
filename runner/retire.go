package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"

	"github.com/boundlab/boundlab/registry"
)

// Most jobs of a sweep succeed, and leave only a few rows. Once nothing can ask for such a job's value, it is retired:
// the run keeps its row of the table of jobs, and forgets the rest. So memory grows with the tables alone.

// A retiredJob is what is left of one.
type retiredJob struct {
	key          [sha256.Size]byte
	seconds      float64
	first, count int32 // its rows, in its stage's store
	ran          bool  // It was not cached.
}

func (left retiredJob) status() Status {
	if left.ran {
		return Ran
	}
	return Cached
}

// retire forgets a released job, if it may. A later job with the same key finds the result in the cache.
func (r *run) retire(j *job) {
	if !r.mayRetire(j) {
		return
	}
	p := j.product
	left := retiredJob{seconds: j.Seconds, first: int32(p.rows.first), count: int32(p.rows.count), ran: j.Status == Ran}
	_, _ = hex.Decode(left.key[:], []byte(j.Key)) // A key is a digest.
	r.retired[j.Index] = left
	r.jobs[j.Index] = nil
	delete(r.products, j.Key)
}

func (r *run) mayRetire(j *job) bool {
	p := j.product
	if p == nil || p.rows.store == nil || p.maker != j || p.users > 0 {
		return false
	}
	_, handsOver := j.Job.Params.(registry.FileNamer)
	cacheAnswers := !r.Afresh && !j.forced
	// A run looks at these again when it ends.
	isReviewed := handsOver || len(j.Job.Files) > 0 || p.recomputed || r.passes > 1 || r.remote != nil
	return cacheAnswers && !isReviewed
}

// finished returns a job that has finished. If it was retired, it has only its outcome and its rows.
func (r *run) finished(index int) *job {
	r.lock.Lock()
	j, left := r.jobs[index], r.retired[index]
	r.lock.Unlock()
	if j != nil {
		return j
	}
	place := r.graph.place(index)
	rows := storedRows{store: &r.stages[place.Stage].rows, first: int(left.first), count: int(left.count)}
	j = &job{product: &product{rows: rows}}
	j.Outcome = Outcome{
		Job: place.Stage.Outline(place.Index), Index: index,
		Key: hex.EncodeToString(left.key[:]), Status: left.status(), Seconds: left.seconds,
	}
	return j
}

// status is that of a job that has finished.
func (r *run) status(index int) Status {
	if j := r.whole(index); j != nil {
		return j.Status
	}
	return r.retired[index].status()
}

// whole returns a job that has finished, or nil if it was retired, and so succeeded.
func (r *run) whole(index int) *job {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.jobs[index]
}

// wholeJobs yields those jobs of a finished stage that were not retired, or those of a finished run if it is nil.
func (r *run) wholeJobs(s *stage) iter.Seq[*job] {
	first, count := 0, len(r.jobs)
	if s != nil {
		first, count = s.first, s.Jobs
	}
	return func(yield func(*job) bool) {
		for index := range r.graph.chosenIn(first, count) {
			if j := r.whole(index); j != nil && !yield(j) {
				return
			}
		}
	}
}

// outcomes yields those of all the jobs of a finished run.
func (r *run) outcomes(yield func(Outcome) bool) {
	for index := range r.graph.chosenIn(0, len(r.jobs)) {
		if !yield(r.finished(index).Outcome) {
			return
		}
	}
}
