package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/boundlab/boundlab/spec"
)

// A Forecast is what a run would do with a job.
type Forecast string

// The forecasts. A job may run if it is unchanged itself but follows one that will.
// It does so only if its inputs come out differently.
const (
	WillRun  Forecast = "will run"
	MayRun   Forecast = "may run"
	IsCached Forecast = "cached"
)

// A Step is one job's place in a plan.
type Step struct {
	Job      *spec.Job
	Forecast Forecast
	Reason   string
	Remote   bool // it is cached in the remote alone
}

var errPlanned = errors.New("planned")

// planner is the executor that computes nothing.
type planner struct{ Local }

func (planner) Start(task *Task) { task.run.finish(task.job, Skipped, errPlanned) }

// survey visits every job, and computes and writes nothing. It retires no job. The caller ends the run.
func survey(ctx context.Context, e *spec.Experiment, options Options) (*run, error) {
	options.Executor = planner{}
	r, err := newRun(ctx, e, options)
	if err != nil {
		return nil, err
	}
	if err := r.schedule(ctx); err != nil {
		r.abort(nil)
		return nil, err
	}
	return r, nil
}

// Plan says what Run would compute, and why. It writes nothing. Reasons compare with the last run into the same folder.
func Plan(ctx context.Context, e *spec.Experiment, options Options) ([]Step, error) {
	r, err := survey(ctx, e, options)
	if err != nil {
		return nil, err
	}
	defer r.abort(nil)
	last := sync.OnceValue(r.lastRun)
	var steps []Step
	for j := range r.wholeJobs(nil) {
		step := Step{Job: j.Job, Forecast: WillRun, Remote: j.isFetched()}
		switch {
		case j.Status == Failed:
			return nil, fmt.Errorf("%s: %w", j.Job, j.Err)
		case j.Status == Cached:
			step.Forecast = IsCached
		case r.stages[j.Job.Stage].forced:
			step.Reason = "forced"
		default:
			step.Forecast, step.Reason = r.explain(j, last())
		}
		steps = append(steps, step)
	}
	return steps, nil
}
