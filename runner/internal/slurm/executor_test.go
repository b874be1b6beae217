package slurm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// These tests take hours of simulated time. Those on a real Slurm are in runner/cli.

const (
	away      = "Unable to contact slurm controller (connect failure)"
	timedOut  = "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation"
	policy    = "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit limit, ...)"
	overLimit = "sbatch: error: QOSMaxSubmitJobPerUserLimit\n" + policy

	jobs     = 12
	taskTime = 10 * time.Minute
	// minJobAge is how long Slurm remembers a task that has ended.
	minJobAge = 5 * time.Minute
)

// A cluster stands in for Slurm's commands.
type cluster struct {
	*testing.T
	// fault may fail a command before it has any effect.
	fault func(command string, tasks int) string
	// lostReplies is how many accepted arrays time out all the same. They show in the queue a little later.
	lostReplies int

	cache   string
	started time.Time
	tasks   []*fakeTask
	log     strings.Builder
}

type fakeTask struct {
	place
	from time.Time
	done bool
}

func (c *cluster) elapsed() time.Duration { return time.Since(c.started) }

func (c *cluster) queued() (count int) {
	for _, task := range c.tasks {
		if !task.done {
			count++
		}
	}
	return count
}

func (c *cluster) call(_ context.Context, _, command string, args ...string) (string, error) {
	c.work()
	var array string
	last := -1
	for _, arg := range args {
		_, _ = fmt.Sscanf(arg, "--array=0-%d", &last)
		if folder, ok := strings.CutPrefix(arg, "--chdir="); ok {
			array = folder
		}
	}
	if c.fault != nil {
		if message := c.fault(command, last+1); message != "" {
			return "", errors.New(message)
		}
	}
	if command == "squeue" {
		return c.list(), nil
	}
	from, err := time.Now(), error(nil)
	if c.lostReplies > 0 {
		c.lostReplies--
		from, err = from.Add(10*time.Second), errors.New(timedOut)
	}
	for index := range last + 1 {
		c.tasks = append(c.tasks, &fakeTask{place: place{array, index}, from: from})
	}
	return "", err
}

func (c *cluster) list() string {
	text := "CLUSTER: far\n"
	for _, task := range c.tasks {
		age := time.Since(task.from)
		if age >= 0 && age < taskTime+minJobAge {
			state := map[bool]string{false: "RUNNING", true: completed}[task.done]
			text += fmt.Sprintf("%d|%s|None|%s\n%[1]d|REVOKED|None|%[3]s\n", task.index, state, task.array)
		}
	}
	return text
}

// work computes the tasks whose time is up.
func (c *cluster) work() {
	for _, task := range c.tasks {
		if task.done || time.Since(task.from) < taskTime {
			continue
		}
		task.done = true
		p, err := readPlan(task.array)
		if err == nil {
			own := func(index int) bool { return slices.Contains(p.Bundles[task.index].Indices, index) }
			_, err = runner.Compute(c.Context(), c.load(), runner.Options{Cache: c.cache, Select: own})
		}
		if err != nil {
			c.Error(err)
		}
	}
}

type (
	echoParams struct {
		N int `param:"n" doc:"."`
	}
	echoRow struct {
		Echo int `column:"echo"`
	}
)

var kinds = registry.Registry{}.With(registry.Define(
	registry.About{Section: registry.Bounds, Name: "echo"}, echoParams{},
	func(_ *registry.Job, p *echoParams) ([]echoRow, error) { return []echoRow{{p.N}}, nil }))

func (c *cluster) load() *spec.Experiment {
	text := fmt.Sprintf("version: 1\nsweep: {n: {range: %d}}\nbounds: {e: {use: echo, n: $n}}", jobs)
	e, err := spec.Parse("test.yaml", text, kinds)
	if err != nil {
		c.Error(err)
	}
	return e
}

// run allows no retry. If it succeeds, each job must have been submitted once.
func (c *cluster) run(t *testing.T) (err error) {
	synctest.Test(t, func(t *testing.T) {
		c.T, c.cache, c.started = t, t.TempDir(), time.Now()
		e := c.load()
		x, _ := New(e, c.cache, Site{Cores: 1, MaxQueued: 100}, hclog.New(&hclog.LoggerOptions{Output: &c.log}))
		x.queue.call = c.call
		var result *runner.Result
		result, err = runner.Compute(t.Context(), e, runner.Options{Cache: c.cache, Executor: x})
		if err == nil && (result.Ran != jobs || len(c.tasks) != jobs) {
			t.Errorf("%d tasks gave %+v\n%s", len(c.tasks), result.Counts, &c.log)
		}
	})
	return err
}

func TestTheRunWaitsAndGoesOn(t *testing.T) {
	faults := map[string]func(c *cluster, command string, tasks int) (bool, string){
		"the controller is away at the start": func(c *cluster, _ string, _ int) (bool, string) {
			return c.elapsed() < 30*time.Minute, away
		},
		"it leaves just before sbatch": func(c *cluster, command string, _ int) (bool, string) {
			return (command == "sbatch" || c.elapsed() > 0) && c.elapsed() < 30*time.Minute, away
		},
		"it is away until the tasks are forgotten": func(c *cluster, _ string, _ int) (bool, string) {
			return len(c.tasks) > 0 && c.elapsed() < 30*time.Minute, "squeue: error: something new"
		},
		"sbatch times out and accepts nothing": func(c *cluster, command string, _ int) (bool, string) {
			return command == "sbatch" && c.elapsed() < 5*time.Minute, timedOut
		},
		"the limit is below the array's size": func(c *cluster, _ string, tasks int) (bool, string) {
			return c.queued()+tasks > 5, overLimit
		},
		"other jobs fill the limit": func(c *cluster, command string, _ int) (bool, string) {
			return command == "sbatch" && c.elapsed() < time.Hour, policy
		},
	}
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		t.Run(name, func(t *testing.T) {
			c := &cluster{}
			c.fault = func(command string, tasks int) string {
				if fails, message := faults[name](c, command, tasks); fails {
					return message
				}
				return ""
			}
			if err := c.run(t); err != nil || !strings.Contains(c.log.String(), "WARN") {
				t.Errorf("%v\n%s", err, &c.log)
			}
		})
	}
}

func TestAnArrayIsFoundAfterSbatchTimesOut(t *testing.T) {
	if err := (&cluster{lostReplies: 1}).run(t); err != nil {
		t.Error(err)
	}
}

func TestWhatEndsARun(t *testing.T) {
	for _, test := range []struct {
		command, message string
		atOnce           bool
	}{
		{"sbatch", "sbatch: error: QOSMaxWallDurationPerJobLimit\n" + policy, true},
		{"squeue", "squeue: error: 'typo' can't be reached now, or it is an invalid entry for --cluster.", true},
		{"squeue", away, false}, {"sbatch", timedOut, false}, {"sbatch", overLimit, false},
	} {
		calls := 0
		c := &cluster{fault: func(command string, _ int) string {
			if command != test.command {
				return ""
			}
			calls++
			return test.message
		}}
		if err := c.run(t); err == nil || !strings.Contains(err.Error(), test.message) || test.atOnce != (calls == 1) {
			t.Errorf("%s: after %d calls, got %v", test.message, calls, err)
		}
	}
}

func TestClustersAreFoundHoweverTheyAreGiven(t *testing.T) {
	for _, args := range []string{
		"--clusters=a,b", "--clusters a,b", "--cluster=a,b", "-M a,b", "-Mc -Ma,b --cluster-constraint=x",
	} {
		if got := (Site{Sbatch: strings.Fields(args)}).clusters(); got != "a,b" {
			t.Errorf("%s gives %q", args, got)
		}
	}
	t.Setenv("SBATCH_CLUSTERS", "a,b")
	var calls []string
	q := queue{name: "n", clusters: Site{}.clusters(),
		call: func(_ context.Context, _, _ string, args ...string) (string, error) {
			calls = append(calls, strings.Join(args, " "))
			return "", nil
		}}
	want := fmt.Sprintf("[--clusters=a --user=%d --name=n --clusters=b --user=%[1]d --name=n]", os.Getuid())
	if err := q.cancel(); err != nil || fmt.Sprint(calls) != want {
		t.Errorf("scancel got %q: %v", calls, err)
	}
}
