package cli

import (
	"slices"
	"time"

	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// warmUp is how long a job runs before its pace is measured. In that time it may skip the work that an
// interrupted run has kept.
const warmUp = time.Second

// A pace follows one running job.
type pace struct {
	started time.Time
	share   float64 // of its work that is done
	// The pace is measured from the last report within the warm-up of the job's latest pass.
	warm      time.Time
	baseTime  time.Time
	baseShare float64
}

// left extrapolates the job's progress, if it has made any.
func (p *pace) left(now time.Time) (seconds float64, known bool) {
	if p.share <= p.baseShare {
		return 0, false
	}
	return now.Sub(p.baseTime).Seconds() * (1 - p.share) / (p.share - p.baseShare), true
}

// A stageTally has what a stage's jobs have cost so far.
type stageTally struct {
	unfinished int
	cached     bool // whether any job was
	// Cached jobs before the first that ran are an earlier run's, and say nothing of the rest.
	// Later ones count as free.
	counted int
	seconds float64 // of the counted jobs
}

// An estimator works out the time that a run has left. Stages differ too much for a count of jobs to tell,
// so each job is taken to cost what the others of its own stage did.
type estimator struct {
	started time.Time
	stages  map[*spec.Stage]*stageTally
	running map[*spec.Job]*pace
}

// newEstimator follows the stages in only and those that they need, or all if it is empty.
func newEstimator(e *spec.Experiment, only []string, now time.Time) *estimator {
	est := &estimator{started: now, stages: map[*spec.Stage]*stageTally{}, running: map[*spec.Job]*pace{}}
	needed := map[*spec.Stage]bool{}
	for _, stage := range slices.Backward(e.Stages) {
		if len(only) > 0 && !needed[stage] && !slices.Contains(only, stage.Name) {
			continue
		}
		est.stages[stage] = &stageTally{unfinished: stage.Jobs}
		for _, need := range stage.Needs {
			needed[need] = true
		}
	}
	return est
}

func (e *estimator) progress(job *spec.Job, share float64, now time.Time) {
	p := e.running[job]
	if p == nil {
		p = &pace{started: now, warm: now.Add(warmUp)}
		e.running[job] = p
	}
	if share < p.share/2 { // It has started again, as a run does that needs more precision.
		p.warm = now.Add(warmUp)
	}
	p.share = share
	if now.Before(p.warm) {
		p.baseTime, p.baseShare = now, share
	}
}

func (e *estimator) finish(o runner.Outcome) {
	delete(e.running, o.Job)
	tally := e.stages[o.Job.Stage]
	tally.unfinished--
	if o.Status == runner.Ran {
		tally.seconds += o.Seconds
	}
	tally.cached = tally.cached || o.Status == runner.Cached
	if tally.seconds > 0 {
		tally.counted++
	}
}

// left estimates the run's remaining seconds. They are only a floor while some stage that may be slow has
// shown nothing of its cost.
func (e *estimator) left(now time.Time) (seconds float64, floor bool) {
	// Work is in seconds of one job. Running jobs count as finished ones, at the cost that their pace predicts.
	var workDone, workLeft, longest float64
	tallies := map[*spec.Stage]stageTally{}
	for stage, tally := range e.stages {
		tallies[stage] = *tally
		workDone += tally.seconds
	}
	for job, p := range e.running {
		left, known := p.left(now)
		if !known {
			continue
		}
		elapsed := now.Sub(p.started).Seconds()
		workDone += elapsed
		workLeft += left
		longest = max(longest, left)
		tally := tallies[job.Stage]
		tally.unfinished--
		tally.counted++
		tally.seconds += elapsed + left
		tallies[job.Stage] = tally
	}
	for stage, tally := range tallies {
		seemsFree := tally.cached || stage.Kind.Quick || stage.Kind.Rehearses
		if tally.counted > 0 {
			workLeft += float64(tally.unfinished) * tally.seconds / float64(tally.counted)
		} else if tally.unfinished > 0 && !seemsFree {
			floor = true
		}
	}
	if workDone == 0 {
		return 0, true
	}
	// The work that is done in a second shows how many jobs run at once, here or on a cluster.
	workPerSecond := workDone / now.Sub(e.started).Seconds()
	return max(longest, workLeft/workPerSecond), floor
}

// describe gives the time left as people say it, or nothing if that would tell them nothing.
func (e *estimator) describe(now time.Time) string {
	seconds, floor := e.left(now)
	switch {
	case seconds < 1:
		return ""
	case floor:
		return "at least " + roughly(seconds)
	}
	return "about " + roughly(seconds)
}
