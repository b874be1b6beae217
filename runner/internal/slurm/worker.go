package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/runner/internal/cache"
	"github.com/boundlab/boundlab/spec"
)

// TaskCommand is the command that an array task starts, which must call Work.
const TaskCommand = "slurm-task"

// grace is how long a task must outlive a job's failure for it to count. Slurm stops a task's processes
// one by one, so a job's program can die of a cancellation or a time limit before the worker hears of it.
const grace = 5 * time.Second

// Work computes an array task's bundle, in whose folder it starts. A job that fails leaves a record there.
func Work(ctx context.Context, kinds registry.Registry, log hclog.Logger) error {
	array, _ := os.Getwd()
	p, err := readPlan(array)
	if err != nil {
		return err
	}
	index, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	if err != nil || index < 0 || index >= len(p.Bundles) {
		return errors.New("this command is for the tasks that `run --on slurm` submits")
	}
	w := &worker{array: array, log: log, keys: map[int]string{}, stopped: ctx.Done()}
	defer w.failures.Wait()
	for i, job := range p.Bundles[index].Indices {
		w.keys[job] = p.Bundles[index].Keys[i]
	}
	if err = w.compute(ctx, p, kinds); err != nil { // Another attempt would fare no better.
		for _, key := range w.keys {
			w.fail(key, err)
		}
	}
	return err
}

type worker struct {
	array string
	log   hclog.Logger
	keys  map[int]string // that the submitter expects, by index

	stopped  <-chan struct{}
	failures sync.WaitGroup // not yet recorded
}

func (w *worker) compute(ctx context.Context, p plan, kinds registry.Registry) error {
	if runner.ExecutableDigest() != p.Program {
		return errors.New("the node's program is not the one that made the plan: run again")
	}
	if err := os.Chdir(p.Folder); err != nil {
		return fmt.Errorf("the node cannot see the experiment's folder: %w", err)
	}
	e, err := spec.Parse(p.Path, p.Text, kinds, p.Overrides...)
	if err != nil {
		return fmt.Errorf("on the node: %w", err)
	}
	_, err = runner.Compute(ctx, e, runner.Options{
		Cache: p.Cache, Remote: p.Remote, Jobs: p.Cores, Log: w.log, Observer: w,
		Select: func(index int) bool { return w.keys[index] != "" },
	})
	return err
}

// fail leaves the record that keeps a job from being sent again, unless the task is stopped first.
func (w *worker) fail(key string, cause error) {
	w.failures.Go(func() {
		select {
		case <-w.stopped:
		case <-time.After(grace):
			if err := cache.Publish(failurePath(w.array, key), []byte(cause.Error())); err != nil {
				w.log.Error("cannot record a failure", "error", err)
			}
		}
	})
}

func (w *worker) Begin(int)                   {}
func (w *worker) Progress(*spec.Job, float64) {}

func (w *worker) Finish(o runner.Outcome) {
	key := w.keys[o.Index]
	if key != "" && o.Err == nil && o.Key != key {
		o.Err = errors.New("its data or inputs on the node are not those that it was planned with: run again")
	}
	switch {
	case o.Err != nil:
		w.log.Error("no result", "job", o.Job.String(), "error", o.Err)
		if key != "" {
			w.fail(key, o.Err)
		}
	case key != "":
		w.log.Info(string(o.Status), "job", o.Job.String(), "seconds", o.Seconds)
	}
}
