// Package slurm computes jobs as Slurm job arrays, which share the cache with the submitting process.
//
// Each array has a folder below the cache with a frozen plan, and is named after the experiment. A process
// that finds arrays of its name in the queue waits for them, so a killed run is carried on by running it again.
//
// Start at Executor.Wait for the submitting side, and at Work for a node's.
package slurm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

const (
	// quickBundle is how many quick jobs make one array task.
	quickBundle = 1000
	// lag is how long a finished task's results may take to show on this host.
	lag = time.Minute
	// lateArrival is how long an array may take to show in the queue after sbatch has timed out.
	lateArrival = 30 * time.Second
	// Polls start often, and slow down while nothing ends.
	firstPoll, slowestPoll = time.Second, 30 * time.Second
	// patience is how long Slurm may be out of reach, or turn every array away while none of ours is queued.
	patience = 6 * time.Hour
)

// An Executor sends tasks to Slurm in waves.
type Executor struct {
	site  Site
	log   hclog.Logger
	plan  plan   // without bundles
	dir   string // holds a copy of the program, and a folder for each array
	queue queue

	lock         sync.Mutex
	pending      []*runner.Task
	bundles      []*bundle
	attempts     map[string]int
	arraySize    int             // the most tasks to offer in the next array
	refusedSince time.Time       // zero unless sbatch is failing
	shown        map[string]bool // Slurm's reasons for waiting
	adopted      bool
	keepLogs     bool
}

// New returns the executor for one run of an experiment.
func New(e *spec.Experiment, cache string, site Site, log hclog.Logger) (*Executor, error) {
	folder, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if cache, err = filepath.Abs(cache); err != nil {
		return nil, err
	}
	frozen := plan{
		Program: runner.ExecutableDigest(), Folder: folder, Cache: cache,
		Path: e.Path, Text: e.Text, Overrides: e.Overrides, Cores: site.Cores,
	}
	// The same command gets the same name, by which it finds its arrays again.
	command := fmt.Appendf(nil, "%q", []any{frozen.Program, folder, cache, e.Path, e.Resolved})
	id := string(registry.Sum(command))[:16]
	return &Executor{
		site: site, log: log, plan: frozen, dir: filepath.Join(cache, "slurm", id),
		queue:    queue{name: "boundlab-" + id, clusters: site.clusters(), call: call},
		attempts: map[string]int{}, arraySize: site.MaxQueued, shown: map[string]bool{},
	}, nil
}

// Start implements runner.Executor. Downloads and stages that read tables stay on this host.
func (x *Executor) Start(task *runner.Task) {
	if task.Job.Stage.Kind.Downloads || len(task.Job.Sources) > 0 {
		task.Run()
		return
	}
	x.lock.Lock()
	defer x.lock.Unlock()
	x.plan.Remote = task.Remote()
	x.pending = append(x.pending, task)
}

// Wait implements runner.Executor.
func (x *Executor) Wait(ctx context.Context) error {
	x.lock.Lock()
	defer x.lock.Unlock()
	if err := x.adopt(ctx); err != nil {
		return err
	}
	for pause := firstPoll; ; pause = slower(pause) {
		if err := x.submit(ctx); err != nil {
			return err
		}
		states, err := x.poll(ctx, pause)
		if err != nil {
			return err
		}
		if x.review(states) {
			return nil
		}
	}
}

func slower(pause time.Duration) time.Duration { return min(max(pause*3/2, firstPoll), slowestPoll) }

// poll reads the queue after a pause, and sits out an outage. Once squeue has worked, any failure is taken for one.
func (x *Executor) poll(ctx context.Context, pause time.Duration) (map[place]status, error) {
	var awaySince time.Time
	for ; ; pause = slower(pause) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		states, err := x.queue.states(ctx)
		if err == nil || ctx.Err() != nil {
			return states, err
		}
		if !x.adopted && troubleOf(err) == refused {
			return nil, err
		}
		if err := x.bear(&awaySince, "cannot read the queue: waiting for Slurm", err); err != nil {
			return nil, err
		}
	}
}

// adopt takes on the array tasks that an earlier run of the same command left in the queue.
func (x *Executor) adopt(ctx context.Context) error {
	if x.adopted {
		return nil
	}
	states, err := x.poll(ctx, 0)
	if err != nil {
		return err
	}
	plans := map[string]plan{}
	for at, status := range states {
		if !status.active() {
			continue
		}
		array := filepath.Join(x.dir, at.array)
		if _, read := plans[array]; !read {
			plans[array], _ = readPlan(array) // Without one, its tasks cannot run either.
		}
		if bundles := plans[array].Bundles; at.index < len(bundles) {
			x.bundles = append(x.bundles, &bundle{array: array, index: at.index, keys: bundles[at.index].Keys})
		}
	}
	x.adopted = true
	if len(x.bundles) > 0 {
		x.log.Info("waiting for tasks that are already queued", "tasks", len(x.bundles))
	}
	return nil
}

// Close implements runner.Executor. An interrupt cancels the arrays.
// After an error they stay, for the next run to adopt.
func (x *Executor) Close(interrupted bool) error {
	x.lock.Lock()
	defer x.lock.Unlock()
	switch {
	case interrupted && x.adopted:
		return x.queue.cancel()
	case len(x.bundles) > 0 || !x.adopted:
		return nil
	case x.keepLogs:
		return os.RemoveAll(filepath.Join(x.dir, programName))
	}
	_ = os.RemoveAll(x.dir) // A network file system may hold on to a log for a while.
	return nil
}
