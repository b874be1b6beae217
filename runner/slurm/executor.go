// Package slurm computes jobs as Slurm job arrays, which share the cache with the submitting process.
//
// Each array has a folder below the cache with a frozen plan, and is named after the experiment. A process
// that finds arrays of its name in the queue waits for them, so a killed run is carried on by running it again.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// A Site is what a cluster needs to know. None of it is in a job's key.
type Site struct {
	Partition, Account, Time, Memory string
	Cores                            int
	Sbatch                           []string // further arguments
	MaxQueued                        int      // array tasks
	Retries                          int
}

const (
	// quickShare is how many quick jobs make one array task.
	quickShare = 1000
	// lag is how long a finished task's results may take to show on this host.
	lag = time.Minute
	// Polls start often, and slow down while nothing ends.
	firstPoll, slowestPoll = time.Second, 30 * time.Second
	// patience is how many polls in a row may fail, as they do while the controller restarts.
	patience = 10
)

// An Executor sends tasks to Slurm in waves.
type Executor struct {
	site  Site
	log   hclog.Logger
	plan  plan   // without shares
	dir   string // holds a copy of the program, and a folder for each array
	queue queue

	lock     sync.Mutex
	pending  []*runner.Task
	shares   []*share
	attempts map[string]int
	adopted  bool
	keepLogs bool
}

// New returns the executor for one run of an experiment.
func New(e *spec.Experiment, cache string, site Site, log hclog.Logger) (*Executor, error) {
	folder, err := os.Getwd()
	if err == nil {
		cache, err = filepath.Abs(cache)
	}
	frozen := plan{Program: runner.ExecutableDigest(), Folder: folder, Cache: cache, Path: e.Path, Text: e.Text, Overrides: e.Overrides, Cores: site.Cores}
	id := string(registry.Sum(fmt.Appendf(nil, "%q", []any{frozen.Program, folder, cache, e.Path, e.Resolved})))[:16]
	return &Executor{
		site: site, log: log, plan: frozen, dir: filepath.Join(cache, "slurm", id), queue: queue{"boundlab-" + id}, attempts: map[string]int{},
	}, err
}

// Start implements runner.Executor. Downloads and stages that read tables stay on this host.
func (x *Executor) Start(task *runner.Task) {
	if task.Job.Stage.Kind.Downloads || len(task.Job.Sources) > 0 {
		task.Run()
		return
	}
	x.lock.Lock()
	defer x.lock.Unlock()
	x.pending = append(x.pending, task)
}

// Wait implements runner.Executor.
func (x *Executor) Wait(ctx context.Context) error {
	x.lock.Lock()
	defer x.lock.Unlock()
	if err := x.adopt(ctx); err != nil {
		return err
	}
	for pause, failures := firstPoll, 0; ; pause = min(pause*3/2, slowestPoll) {
		if err := x.submit(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		states, err := x.queue.states(ctx)
		if err != nil {
			if failures++; failures == patience {
				return err
			}
			x.log.Warn("cannot read the queue", "error", err)
			continue
		}
		if failures = 0; x.review(states) {
			return nil
		}
	}
}

// adopt takes on the array tasks that an earlier run of the same command left in the queue.
func (x *Executor) adopt(ctx context.Context) error {
	if x.adopted {
		return nil
	}
	states, err := x.queue.states(ctx)
	plans := map[string]plan{}
	for at, state := range states {
		array := filepath.Join(x.dir, at.array)
		if _, read := plans[array]; !read && !hasEnded(state) {
			plans[array], _ = readPlan(array) // without one, its tasks cannot run either
		}
		if shares := plans[array].Shares; !hasEnded(state) && at.index < len(shares) {
			x.shares = append(x.shares, &share{array: array, index: at.index, keys: shares[at.index].Keys})
		}
	}
	if x.adopted = true; len(x.shares) > 0 {
		x.log.Info("waiting for tasks that are already queued", "tasks", len(x.shares))
	}
	return err
}

// submit sends what is pending as one array, as far as the site's limit allows.
func (x *Executor) submit(ctx context.Context) error {
	holders := map[string]*share{}
	for _, s := range x.shares {
		for _, key := range s.keys {
			holders[key] = s
		}
	}
	x.pending = slices.DeleteFunc(x.pending, func(task *runner.Task) bool {
		if s := holders[task.Key]; s != nil {
			s.tasks = append(s.tasks, task)
		}
		return holders[task.Key] != nil
	})
	groups := pack(x.pending, x.site.MaxQueued)
	room := max(0, min(len(groups), x.site.MaxQueued-len(x.shares)))
	if room == 0 {
		return nil
	}
	groups, x.pending = groups[:room], slices.Concat(groups[room:]...)
	frozen := x.plan
	for _, group := range groups {
		frozen.Shares = append(frozen.Shares, assign(group))
	}
	array, err := frozen.write(x.dir)
	if err != nil {
		return err
	}
	id, err := x.queue.submit(ctx, array, len(groups), x.site)
	if err != nil {
		return errors.Join(err, os.RemoveAll(array))
	}
	for index, group := range groups {
		x.shares = append(x.shares, &share{array: array, index: index, keys: frozen.Shares[index].Keys, tasks: group})
	}
	x.log.Info("submitted", "array", id, "tasks", len(groups), "jobs", len(slices.Concat(groups...)))
	return nil
}

// Close implements runner.Executor. An interrupt cancels the arrays. After an error they stay, for the next run to adopt.
func (x *Executor) Close(interrupted bool) error {
	x.lock.Lock()
	defer x.lock.Unlock()
	switch {
	case interrupted && x.adopted:
		return x.queue.cancel()
	case len(x.shares) > 0 || !x.adopted:
		return nil
	case x.keepLogs:
		return os.RemoveAll(filepath.Join(x.dir, programName))
	}
	_ = os.RemoveAll(x.dir) // a network file system may hold on to a log for a while
	return nil
}
