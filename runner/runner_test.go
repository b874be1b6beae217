package runner_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// A node's value is half the sum of its number and its inputs' values, rounded down.
// So some edits change nothing downstream.
type (
	nodeParams struct {
		ID     int                          `param:"id" doc:"."`
		Number int                          `param:"number" doc:"."`
		Inputs []registry.Input[*nodeValue] `param:"inputs" doc:"."`
		Path   *registry.File               `param:"path" doc:"."`
	}
	nodeValue struct{ Value int }
	nodeRow   struct {
		Value int `column:"value"`
	}
)

// A nodeHook is called as a node's job starts.
type nodeHook func(job *registry.Job, p *nodeParams) error

func kindsWith(hook nodeHook) registry.Registry {
	about := registry.About{Section: registry.Datasets, Name: "node"}
	return registry.Registry{}.With(registry.DefineValue(about, nodeParams{},
		func(job *registry.Job, p *nodeParams) (*nodeValue, []nodeRow, error) {
			if err := hook(job, p); err != nil {
				return nil, nil, err
			}
			sum := p.Number
			for _, input := range p.Inputs {
				v, err := input.Load(job)
				if err != nil {
					return nil, nil, err
				}
				sum += v.Value
			}
			return &nodeValue{sum / 2}, []nodeRow{{sum / 2}}, nil
		}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compute(t *testing.T, text string, options runner.Options, hook nodeHook) *runner.Result {
	e := must(spec.Parse("test.yaml", "version: 1\n"+text, kindsWith(hook)))
	return must(runner.Compute(t.Context(), e, options))
}

type node struct {
	name   string
	number int // −1 stands for the swept seed
	inputs []int
}

type graph struct {
	nodes []node
	seeds int
}

func (g graph) spec(order []int) string {
	text := fmt.Sprintf("sweep: {seed: {range: %d}}\ndatasets:\n", g.seeds)
	for _, id := range order {
		var inputs []string
		for _, input := range g.nodes[id].inputs {
			inputs = append(inputs, g.nodes[input].name)
		}
		number := strings.Replace(fmt.Sprint(g.nodes[id].number), "-1", "$seed", 1)
		text += fmt.Sprintf("  %s: {use: node, id: %d, number: %s, inputs: [%s]}\n",
			g.nodes[id].name, id, number, strings.Join(inputs, ", "))
	}
	return text
}

// computations names each distinct piece of work by what goes into it.
func (g graph) computations() map[string]bool {
	all := map[string]bool{}
	for seed := range g.seeds {
		values := make([]int, len(g.nodes))
		for id, n := range g.nodes {
			if n.number < 0 {
				n.number = seed
			}
			name, sum := fmt.Sprint(id, " ", n.number), n.number
			for _, input := range n.inputs {
				name, sum = fmt.Sprint(name, " ", values[input]), sum+values[input]
			}
			values[id], all[name] = sum/2, true
		}
	}
	return all
}

func (g *graph) edit(t *rapid.T, step int) {
	id := rapid.IntRange(0, len(g.nodes)-1).Draw(t, "node")
	inputs := func(below int) []int { return rapid.SliceOfN(rapid.IntRange(0, below-1), 0, 3).Draw(t, "inputs") }
	switch edit := rapid.IntRange(0, 5).Draw(t, "edit"); {
	case edit == 0:
		g.seeds = rapid.IntRange(1, 5).Draw(t, "seeds")
	case edit == 1:
		g.nodes[id].name = fmt.Sprint("renamed", step)
	case edit == 2 && id > 0:
		g.nodes[id].number = rapid.IntRange(-1, 9).Draw(t, "number")
	case edit == 3 && id > 0:
		g.nodes[id].inputs = inputs(id)
	default:
		g.nodes = append(g.nodes, node{fmt.Sprint("added", step), 3, inputs(len(g.nodes))})
	}
}

func TestExactlyTheAffectedJobsRerun(t *testing.T) {
	must(0, flag.Set("rapid.seed", "1"))
	must(0, flag.Set("rapid.checks", "40"))
	rapid.Check(t, func(r *rapid.T) {
		g, done, cache := graph{[]node{{"first", -1, nil}}, 2}, map[string]bool{}, t.TempDir()
		for step := range rapid.IntRange(3, 14).Draw(r, "steps") {
			g.edit(r, step)
			order := make([]int, len(g.nodes))
			for i := range order {
				order[i] = i
			}
			text, ran, lock := g.spec(rapid.Permutation(order).Draw(r, "order")), []string{}, sync.Mutex{}
			options := runner.Options{Cache: cache, Jobs: rapid.IntRange(1, 4).Draw(r, "jobs")}
			warm := compute(t, text, options, func(job *registry.Job, p *nodeParams) error {
				name := fmt.Sprint(p.ID, " ", p.Number)
				for _, input := range p.Inputs {
					name = fmt.Sprint(name, " ", must(input.Load(job)).Value)
				}
				lock.Lock()
				defer lock.Unlock()
				ran = append(ran, name)
				return nil
			})
			needed := g.computations()
			maps.DeleteFunc(needed, func(name string, _ bool) bool { return done[name] })
			maps.Copy(done, needed)
			if slices.Sort(ran); !slices.Equal(ran, slices.Sorted(maps.Keys(needed))) || warm.Ran != len(ran) {
				r.Fatalf("ran %q, and needed %v, of\n%s", ran, needed, text)
			}
			cold := compute(t, text, runner.Options{Cache: t.TempDir()}, nothing)
			if !reflect.DeepEqual(warm.Tables(), cold.Tables()) {
				r.Fatalf("the warm tables differ from the cold ones, of\n%s", text)
			}
			fresh := compute(t, text, runner.Options{Cache: cache, Afresh: true}, nothing)
			if !reflect.DeepEqual(warm.Tables(), fresh.Tables()) || fresh.Ran != len(g.computations()) {
				r.Fatalf("a run without the cache ran %d jobs, or gave other tables, of\n%s", fresh.Ran, text)
			}
		}
	})
}

func nothing(*registry.Job, *nodeParams) error { return nil }

const tenPairs = "sweep: {k: {range: [0, 20, 2]}}\n" +
	"datasets:\n  a: {use: node, number: $k}\n  b: {use: node, id: 1, inputs: a}\n"

func TestFailuresStopOnlyTheirDependants(t *testing.T) {
	hook := func(job *registry.Job, p *nodeParams) error {
		if p.Number == 4 {
			return errors.New("bad luck")
		}
		job.For(50, func(i int) {
			if p.Number == 8 && i == 40 {
				panic("worse luck")
			}
		})
		return nil
	}
	result := compute(t, tenPairs, runner.Options{Cache: t.TempDir(), Jobs: 4}, hook)
	var failures []string
	for o := range result.Outcomes() {
		if o.Status == runner.Failed {
			failures = append(failures, fmt.Sprintf("%s: %.17s", o.Job, o.Err))
		}
	}
	want := (runner.Counts{Jobs: 20, Ran: 16, Failed: 2, Skipped: 2})
	if result.Counts != want || result.Table("b").Len() != 8 ||
		fmt.Sprint(failures) != "[a (k=4): bad luck a (k=8): panic: worse luck]" {
		t.Errorf("got %+v and %q", result.Counts, failures)
	}
	got := compute(t, tenPairs, runner.Options{Cache: t.TempDir(), Jobs: 1, FailFast: true}, hook).Counts
	if got.Ran != 4 || got.Failed != 1 {
		t.Errorf("with FailFast: %+v", got)
	}
}

func TestAValueThatLeavesTheCacheIsRecomputed(t *testing.T) {
	cache := t.TempDir()
	compute(t, "datasets: {a: {use: node, number: 12}}", runner.Options{Cache: cache}, nothing)
	result := compute(t, "datasets: {a: {use: node, number: 12}, b: {use: node, id: 1, inputs: a}}",
		runner.Options{Cache: cache},
		func(*registry.Job, *nodeParams) error { return os.RemoveAll(cache) })
	if b := result.Table("b"); b.Len() != 1 || b.Columns[0].Ints[0] != 3 {
		t.Errorf("got %+v", result.Failures())
	}
}

func TestAFileEditedDuringAJobStoresNothing(t *testing.T) {
	path, options := filepath.Join(t.TempDir(), "data"), runner.Options{Cache: t.TempDir()}
	for _, c := range []struct {
		during string
		want   runner.Counts
	}{{"new", runner.Counts{Jobs: 1, Failed: 1}}, {"old", runner.Counts{Jobs: 1, Ran: 1}}} {
		must(0, results.WriteFile(path, []byte("old")))
		text := fmt.Sprintf("datasets: {a: {use: node, path: %q}}", path)
		got := compute(t, text, options, func(_ *registry.Job, p *nodeParams) error {
			must(0, results.WriteFile(path, []byte(c.during)))
			_, err := p.Path.Read()
			return err
		})
		if got.Counts != c.want {
			t.Errorf("%s: got %+v", c.during, got.Counts)
		}
	}
}

// A gauge remembers the most goroutines that were ever inside it.
type gauge struct{ now, most atomic.Int64 }

func (g *gauge) pass() {
	for inside := g.now.Add(1); inside > g.most.Load(); {
		g.most.Store(inside)
	}
	time.Sleep(time.Millisecond)
	g.now.Add(-1)
}

func TestLargeJobsTakeTurns(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	var large gauge
	options := runner.Options{Cache: t.TempDir(), Jobs: 4}
	result := compute(t, tenPairs, options, func(job *registry.Job, _ *nodeParams) error {
		err := job.Reserve(600<<20, "nothing")
		large.pass()
		return err
	})
	if large.most.Load() != 1 || result.Ran != 20 {
		t.Errorf("%d ran at once: %+v", large.most.Load(), result.Counts)
	}
}

func TestTheJobThatHasRoomGetsTheThreadsOfThoseThatWait(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	var started sync.WaitGroup
	started.Add(3)
	text := "sweep: {k: {range: 3}}\ndatasets: {a: {use: node, number: $k}}"
	options := runner.Options{Cache: t.TempDir(), Jobs: 3}
	result := compute(t, text, options, func(job *registry.Job, _ *nodeParams) error {
		started.Done()
		started.Wait() // Each job now holds a thread.
		must(0, job.Reserve(600<<20, "nothing"))
		var busy gauge
		for deadline := time.Now().Add(time.Minute); busy.most.Load() < 3; { // Only a hang reaches the deadline.
			if time.Now().After(deadline) {
				return errors.New("the other threads stayed idle")
			}
			job.For(30, func(int) { busy.pass() })
		}
		return nil
	})
	if result.Ran != 3 {
		t.Errorf("got %+v", result.Failures())
	}
}

func TestOneJobUsesEveryThreadAndNoMore(t *testing.T) {
	var busy gauge
	var all sync.WaitGroup
	all.Add(3)
	options := runner.Options{Cache: t.TempDir(), Jobs: 3}
	compute(t, "datasets: {a: {use: node}}", options, func(job *registry.Job, _ *nodeParams) error {
		job.For(3, func(int) { all.Done(); all.Wait() }) // it returns only if all three run at once
		job.For(60, func(int) { busy.pass() })
		return nil
	})
	if busy.most.Load() > 3 {
		t.Errorf("%d threads worked at once", busy.most.Load())
	}
}
