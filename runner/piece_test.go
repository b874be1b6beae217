package runner_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/runner/internal/cache"
	"github.com/boundlab/boundlab/spec"
)

type member struct{ Weights []float64 }

func (m *member) Bulk() (any, []any) { return &member{}, []any{&m.Weights} }

// A family is a job of ten members, which depend on the node's number and not on its id.
type family struct {
	*testing.T
	cache, code string
	stopAt      int
}

// trains runs the family, and counts the members that it had to compute.
func (f family) trains(params string, options runner.Options) (trained int) {
	ctx, interrupt := context.WithCancel(f.Context())
	defer interrupt()
	kinds := kindsWith(func(job *registry.Job, p *nodeParams) error {
		for i := range 10 {
			if f.stopAt > 0 && i == f.stopAt {
				interrupt()
				return ctx.Err()
			}
			want := slices.Repeat([]float64{float64(p.Number), math.Sqrt(float64(i))}, 5000)
			var m member
			if !job.Recall(&m, p.Number, i) {
				m.Weights = want
				trained++
				must(0, job.Keep(&m, p.Number, i))
			}
			if !slices.Equal(m.Weights, want) {
				f.Errorf("member %d came back as another", i)
			}
		}
		return nil
	})
	kinds[0].Code = func() string { return f.code }
	options.Cache = f.cache
	e := must(spec.Parse("test.yaml", "version: 1\ndatasets: {a: {use: node, "+params+"}}", kinds))
	if _, err := runner.Compute(ctx, e, options); (err != nil) != (f.stopAt > 0) {
		f.Fatal(err)
	}
	return trained
}

func TestALongJobKeepsItsPieces(t *testing.T) {
	f := family{T: t, cache: t.TempDir(), stopAt: 7}
	expect := func(what string, want int, params string, options runner.Options) {
		t.Helper()
		if got := f.trains(params, options); got != want {
			t.Errorf("%s: %d members were trained, want %d", what, got, want)
		}
	}
	expect("until the interrupt", 7, "id: 0", runner.Options{})
	f.stopAt = 0
	expect("after it", 3, "id: 0", runner.Options{})
	expect("a parameter that they do not depend on", 0, "id: 1", runner.Options{})
	expect("forced", 10, "id: 1", runner.Options{Force: []string{"a"}})
	expect("verified", 10, "id: 1", runner.Options{Afresh: true})

	files := must(cache.Cache{Dir: f.cache}.Files())
	pieces := slices.DeleteFunc(files, func(file cache.File) bool { return !file.Piece })
	must(0, os.Truncate(pieces[0].Path, 999))
	must(0, cache.Remove(t.Context(), cache.Surplus(pieces[1:3], 0, 0)...))
	expect("one damaged and two collected", 3, "id: 2", runner.Options{})
	expect("a parameter that they depend on", 10, "number: 1", runner.Options{})
	f.code = "edited"
	expect("other code", 10, "number: 1", runner.Options{})
}

// elsewhere computes each task as a cluster's node does: in a run of its own, which shares only the cache.
type elsewhere struct {
	runner.Local
	compute func(index int)
}

func (x elsewhere) Start(task *runner.Task) {
	if task.Collect() {
		panic("a task was collected before it was computed")
	}
	x.compute(task.Index)
	if !task.Collect() {
		task.Fail(errors.New("no result"))
	}
}

func TestForceKeepsTheOldEntryUntilItIsReplaced(t *testing.T) {
	for _, remote := range []bool{false, true} {
		const text = "datasets: {a: {use: node}}"
		dir, calls := t.TempDir(), 0
		var fault error
		hook := func(*registry.Job, *nodeParams) error { calls++; return fault }
		options := runner.Options{Cache: dir}
		if remote {
			options.Executor = elsewhere{compute: func(index int) {
				for range 2 { // Slurm may start a task again.
					compute(t, text, runner.Options{Cache: dir, Select: func(i int) bool { return i == index }}, hook)
				}
			}}
		}
		forced := options
		forced.Force = []string{"a"}
		status := func(options runner.Options) runner.Status {
			return slices.Collect(compute(t, text, options, hook).Outcomes())[0].Status
		}
		got := fmt.Sprintln(status(options), status(forced), calls)
		fault = errors.New("bad luck")
		got += fmt.Sprintln(status(forced), status(options))
		if got != "ran ran 2\nfailed cached\n" {
			t.Errorf("remote %v: got %q", remote, got)
		}
	}
}
