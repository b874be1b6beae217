package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
)

// A bundle is one array task's jobs.
type bundle struct {
	array string // its folder
	index int
	keys  []string
	tasks []*runner.Task // those of the keys that this run waits for
	ended time.Time      // when it was first missed from the queue

	advanced bool // some of its jobs have ended
	doubtful bool // sbatch gave no answer, and the queue has not shown it yet
}

func (s *bundle) logPath() string { return filepath.Join(s.array, fmt.Sprint(s.index, ".log")) }

// pack gives a slow job an array task of its own, unless they would be too many. Quick jobs go together.
func pack(tasks []*runner.Task, most int) [][]*runner.Task {
	var quick, slow []*runner.Task
	byIndex := func(a, b *runner.Task) int { return a.Index - b.Index }
	for _, task := range slices.SortedFunc(slices.Values(tasks), byIndex) {
		if isQuick(task) {
			quick = append(quick, task)
		} else {
			slow = append(slow, task)
		}
	}
	cut := func(tasks []*runner.Task, leastSize int) [][]*runner.Task {
		size := max(leastSize, (len(tasks)+most-1)/most)
		return slices.Collect(slices.Chunk(tasks, size))
	}
	return append(cut(slow, 1), cut(quick, quickBundle)...)
}

func isQuick(task *runner.Task) bool {
	hint, hasHint := task.Job.Params.(registry.Quicker)
	return task.Job.Stage.Kind.Quick || hasHint && hint.Quick()
}

// review settles the bundles that have left the queue, and reports whether any task ended.
func (x *Executor) review(states map[place]status) (progress bool) {
	x.bundles = slices.DeleteFunc(x.bundles, func(s *bundle) bool {
		status, listed := states[place{filepath.Base(s.array), s.index}]
		if listed {
			s.doubtful = false
			if !x.refusedSince.IsZero() { // The queue will have room when this bundle ends, so patience starts anew.
				x.refusedSince = time.Now()
			}
		}
		if status.active() {
			s.ended = time.Time{}
			x.showReason(status)
			return false
		}
		waiting := len(s.tasks)
		s.tasks = slices.DeleteFunc(s.tasks, func(task *runner.Task) bool {
			return task.Collect() || x.collectFailure(s, task)
		})
		if len(s.tasks) < waiting {
			s.advanced = true
			progress = true
		}
		s.ended = cmp.Or(s.ended, time.Now())
		if len(s.tasks) > 0 && time.Since(s.ended) < s.allowance(status) {
			return false
		}
		if gaveUp := x.retry(s, status); gaveUp {
			progress = true
		}
		return true
	})
	return progress
}

// allowance is how long to wait for a bundle that is not in the queue, or for its results.
func (s *bundle) allowance(last status) time.Duration {
	switch {
	case s.doubtful:
		return lateArrival
	case last.state == "" || last.state == completed:
		return lag
	}
	return 0
}

// showReason says why tasks are waiting, once for each reason.
func (x *Executor) showReason(s status) {
	switch {
	case x.shown[s.reason] || s.reason == "None":
		return
	case s.obstructed():
		x.log.Warn("Slurm will not start the tasks as things stand: "+
			"Ctrl-C cancels them, so that you can change the time, cores or partition, "+
			"or `scontrol release` ends a hold",
			"reason", s.reason)
	case s.state == pending:
		x.log.Info("tasks are waiting", "reason", s.reason)
	}
	x.shown[s.reason] = true
}

func (x *Executor) collectFailure(s *bundle, task *runner.Task) bool {
	message, err := os.ReadFile(failurePath(s.array, task.Key))
	if err == nil {
		x.keepLogs = true
		task.Fail(errors.New(string(message)))
	}
	return err == nil
}

// retry queues again what a bundle left undone, and reports whether it gave up on any.
// An attempt that finished some jobs is free, so a long bundle gets through a short time limit. So is a preempted one.
func (x *Executor) retry(s *bundle, last status) (gaveUp bool) {
	if s.doubtful {
		// Should the array arrive after all, it then computes nothing.
		_ = os.Remove(filepath.Join(s.array, planName))
		x.pending = append(x.pending, s.tasks...)
		return false
	}
	if len(s.tasks) > 0 {
		x.keepLogs = true
		x.log.Warn("a task ended early", "state", last.String(), "unfinished", len(s.tasks), "log", s.logPath())
	}
	for _, task := range s.tasks {
		if !s.advanced && last.state != preempted {
			x.attempts[task.Key]++
		}
		if x.attempts[task.Key] <= x.site.Retries {
			x.pending = append(x.pending, task)
			continue
		}
		gaveUp = true
		task.Fail(fmt.Errorf("its Slurm task ended without a result %d times, last as %s: see %s",
			x.attempts[task.Key], last, s.logPath()))
	}
	return gaveUp
}
