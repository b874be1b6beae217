package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/boundlab/boundlab/runner"
)

// submit sends what is pending as one array, as far as the site's limits allow.
func (x *Executor) submit(ctx context.Context) error {
	x.joinBundles()
	groups := pack(x.pending, x.site.MaxQueued)
	size := min(len(groups), x.site.MaxQueued-len(x.bundles), x.arraySize)
	if size <= 0 {
		return nil
	}
	frozen := x.plan
	for _, group := range groups[:size] {
		frozen.Bundles = append(frozen.Bundles, assign(group))
	}
	array, err := frozen.write(x.dir)
	if err != nil {
		return err
	}
	id, err := x.queue.submit(ctx, array, size, x.site)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil && troubleOf(err) != unanswered {
		return errors.Join(x.turnedAway(err, size), os.RemoveAll(array))
	}
	for index, group := range groups[:size] {
		x.bundles = append(x.bundles, &bundle{
			array: array, index: index, keys: frozen.Bundles[index].Keys, tasks: group, doubtful: err != nil,
		})
	}
	x.pending = slices.Concat(groups[size:]...)
	if err != nil {
		return x.bear(&x.refusedSince, "sbatch gave no answer: looking for the array", err)
	}
	x.refusedSince = time.Time{}
	x.arraySize = min(2*x.arraySize, x.site.MaxQueued)
	x.log.Info("submitted", "array", id, "tasks", size, "jobs", len(slices.Concat(groups[:size]...)))
	return nil
}

// joinBundles hands the pending tasks that an adopted bundle will compute to that bundle.
func (x *Executor) joinBundles() {
	holders := map[string]*bundle{}
	for _, s := range x.bundles {
		for _, key := range s.keys {
			holders[key] = s
		}
	}
	x.pending = slices.DeleteFunc(x.pending, func(task *runner.Task) bool {
		s := holders[task.Key]
		if s != nil {
			s.tasks = append(s.tasks, task)
		}
		return s != nil
	})
}

// turnedAway returns nil if an array that sbatch did not accept is worth sending again.
func (x *Executor) turnedAway(err error, size int) error {
	trouble := troubleOf(err)
	switch {
	case trouble == arrayTooLarge:
		return fmt.Errorf("%w\nan array of %d tasks is too large here: set --max-queued to at most "+
			"the MaxArraySize and max_array_tasks of `scontrol show config`", err, size)
	case trouble == queueFull:
		x.arraySize = max(1, size/2) // The whole array may be over the limit even when the queue is empty.
		return x.bear(&x.refusedSince, "the limit on submitted jobs is reached: waiting for room", err)
	case trouble == unreachable || lostCluster(err):
		return x.bear(&x.refusedSince, "cannot reach Slurm: waiting for it", err)
	}
	return err
}

// bear warns at the start of a spell of failures, and gives up once the spell has outlasted our patience.
func (x *Executor) bear(since *time.Time, warning string, err error) error {
	if since.IsZero() {
		x.log.Warn(warning, "error", err)
	}
	*since = cmp.Or(*since, time.Now())
	if time.Since(*since) > patience {
		return fmt.Errorf("gave up after %v hours; the same command carries on: %w", patience.Hours(), err)
	}
	return nil
}
