package runner

import (
	"context"
	"fmt"

	"github.com/boundlab/boundlab/spec"
)

// Finished gathers the tables of the jobs that the cache has, and counts the others as skipped.
// It computes nothing and writes nothing, so it is safe beside a run.
func Finished(ctx context.Context, e *spec.Experiment, options Options) (*Result, error) {
	r, err := survey(ctx, e, options)
	if err != nil {
		return nil, err
	}
	defer r.abort(nil)
	for j := range r.wholeJobs(nil) {
		if j.Status == Failed { // Its key could not be made, so nothing says whether it has finished.
			return nil, fmt.Errorf("%s: %w", j.Job, j.Err)
		}
	}
	r.ctx = ctx // The result reads tables back after the run's own context has ended.
	return r.gather(), nil
}
