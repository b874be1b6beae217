package cli

import (
	"testing"
	"time"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// twoStages has 100 jobs of train, and 100 of bound, which needs it.
func twoStages() (e *spec.Experiment, train, bound []*spec.Job) {
	e = &spec.Experiment{}
	var jobs []*spec.Job
	for _, name := range []string{"train", "bound"} {
		stage := &spec.Stage{Name: name, Kind: &registry.Kind{}, Needs: e.Stages, Jobs: 100}
		for range stage.Jobs {
			jobs = append(jobs, &spec.Job{Stage: stage})
		}
		e.Stages = append(e.Stages, stage)
	}
	return e, jobs[:100], jobs[100:]
}

func at(seconds int) time.Time { return time.Unix(int64(seconds), 0) }

func finishAll(est *estimator, jobs []*spec.Job, status runner.Status, seconds float64) {
	for _, job := range jobs {
		est.finish(runner.Outcome{Job: job, Status: status, Seconds: seconds})
	}
}

func wantLeft(t *testing.T, est *estimator, now int, want string) {
	t.Helper()
	if got := est.describe(at(now)); got != want {
		t.Errorf("after %d s, got %q, want %q", now, got, want)
	}
}

func TestTimeLeftWeighsEachStageByItsOwnJobs(t *testing.T) {
	e, train, bound := twoStages()
	est := newEstimator(e, nil, at(0))
	wantLeft(t, est, 1, "")
	finishAll(est, train[:2], runner.Ran, 2) // Two run at once.
	wantLeft(t, est, 2, "at least 1m38s")
	finishAll(est, bound[:2], runner.Ran, 100)
	wantLeft(t, est, 102, "about 1h23m") // 49 more rounds of 102 s
}

func TestTimeLeftIgnoresAnEarlierRunsWork(t *testing.T) {
	e, train, bound := twoStages()
	est := newEstimator(e, nil, at(0))
	finishAll(est, train[:91], runner.Cached, 500)
	finishAll(est, bound[:90], runner.Cached, 500)
	finishAll(est, bound[90:91], runner.Ran, 10)
	wantLeft(t, est, 10, "about 1m30s")
}

func TestTimeLeftFollowsAJobThatResumed(t *testing.T) {
	e, train, _ := twoStages()
	est := newEstimator(e, []string{"train"}, at(0))
	finishAll(est, train[:99], runner.Cached, 500)
	est.progress(train[99], 0, at(0))
	est.progress(train[99], 0.5, at(0))
	est.progress(train[99], 0.6, at(10))
	wantLeft(t, est, 10, "about 40s")

	est.progress(train[99], 0, at(50)) // Now it starts again.
	est.progress(train[99], 0.5, at(70))
	wantLeft(t, est, 70, "about 20s")
}
