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

// A share is one array task's jobs.
type share struct {
	array string // its folder
	index int
	keys  []string
	tasks []*runner.Task // those of the keys that this run waits for
	ended time.Time      // when it was first missed from the queue
}

func (s *share) logPath() string { return filepath.Join(s.array, fmt.Sprint(s.index, ".log")) }

// pack gives a slow job an array task of its own, unless they would be too many. Quick jobs go together.
func pack(tasks []*runner.Task, most int) [][]*runner.Task {
	var quick, slow []*runner.Task
	for _, task := range slices.SortedFunc(slices.Values(tasks), func(a, b *runner.Task) int { return a.Index - b.Index }) {
		if hint, ok := task.Job.Params.(registry.Quicker); task.Job.Stage.Kind.Quick || ok && hint.Quick() {
			quick = append(quick, task)
		} else {
			slow = append(slow, task)
		}
	}
	size := func(tasks []*runner.Task, least int) int { return max(least, (len(tasks)+most-1)/most) }
	return slices.AppendSeq(slices.Collect(slices.Chunk(slow, size(slow, 1))), slices.Chunk(quick, size(quick, quickShare)))
}

// review settles the shares that have left the queue, and reports whether any task ended.
func (x *Executor) review(states map[place]string) (progress bool) {
	x.shares = slices.DeleteFunc(x.shares, func(s *share) bool {
		state, listed := states[place{filepath.Base(s.array), s.index}]
		if listed && !hasEnded(state) {
			s.ended = time.Time{}
			return false
		}
		waiting := len(s.tasks)
		s.tasks = slices.DeleteFunc(s.tasks, func(task *runner.Task) bool { return task.Collect() || x.collectFailure(s, task) })
		advanced := len(s.tasks) < waiting
		if s.ended, progress = cmp.Or(s.ended, time.Now()), progress || advanced; len(s.tasks) > 0 && (!listed || state == completed) && time.Since(s.ended) < lag {
			return false
		}
		progress = x.retry(s, cmp.Or(state, "gone"), advanced) || progress
		return true
	})
	return progress
}

func (x *Executor) collectFailure(s *share, task *runner.Task) bool {
	message, err := os.ReadFile(failurePath(s.array, task.Key))
	if err == nil {
		x.keepLogs = true
		task.Fail(errors.New(string(message)))
	}
	return err == nil
}

// retry queues again what a share left undone, and reports whether it gave up on any.
// An attempt that finished some jobs is free, so a long share gets through a short time limit.
func (x *Executor) retry(s *share, state string, advanced bool) (gaveUp bool) {
	if len(s.tasks) > 0 {
		x.keepLogs = true
		x.log.Warn("a task ended early", "state", state, "unfinished", len(s.tasks), "log", s.logPath())
	}
	for _, task := range s.tasks {
		if !advanced {
			x.attempts[task.Key]++
		}
		if x.attempts[task.Key] <= x.site.Retries {
			x.pending = append(x.pending, task)
			continue
		}
		gaveUp = true
		task.Fail(fmt.Errorf("its Slurm task ended without a result %d times, last as %s: see %s", x.attempts[task.Key], state, s.logPath()))
	}
	return gaveUp
}
