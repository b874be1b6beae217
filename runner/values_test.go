package runner_test

import (
	"runtime"
	"slices"
	"sync"
	"testing"
	"weak"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

type (
	blockParams struct {
		ID     int                      `param:"id" doc:"."`
		Seed   int                      `param:"seed" doc:"."`
		Size   int                      `param:"size" doc:"."`
		Inputs []registry.Input[*block] `param:"inputs" doc:"."`
	}
	block struct {
		ID, Seed int
		Bytes    []byte
	}
	readerParams struct {
		From []registry.Source `param:"from" doc:"."`
	}
)

func (b *block) Bulk() (any, []any) { return &block{ID: b.ID, Seed: b.Seed}, []any{&b.Bytes} }

// mostAlive runs a sweep of forty seeds, and returns the most values that were in memory at the start of a job.
func mostAlive(t *testing.T, stages string) (most int) {
	var lock sync.Mutex
	var values []weak.Pointer[block]
	census := func(seen ...*block) {
		lock.Lock()
		defer lock.Unlock()
		for _, value := range seen {
			if pointer := weak.Make(value); !slices.Contains(values, pointer) {
				values = append(values, pointer)
			}
		}
		runtime.GC()
		values = slices.DeleteFunc(values, func(pointer weak.Pointer[block]) bool { return pointer.Value() == nil })
		most = max(most, len(values))
	}
	maker := registry.DefineValue(registry.About{Section: registry.Datasets, Name: "block"}, blockParams{},
		func(job *registry.Job, p *blockParams) (*block, []nodeRow, error) {
			seen := []*block{{p.ID, p.Seed, make([]byte, p.Size)}}
			for _, input := range p.Inputs {
				seen = append(seen, must(input.Load(job)))
			}
			census(seen...)
			return seen[0], []nodeRow{{p.Seed}}, nil
		})
	reader := registry.Define(registry.About{Section: registry.Analyses, Name: "reader"}, readerParams{},
		func(*registry.Job, *readerParams) ([]nodeRow, error) { census(); return nil, nil })
	e := must(spec.Parse("test.yaml", "version: 1\nsweep: {seed: {range: 40}}"+stages,
		registry.Registry{}.With(maker, reader)))
	result := must(runner.Compute(t.Context(), e, runner.Options{Cache: t.TempDir(), Jobs: 1}))
	if result.Ran != result.Jobs {
		t.Fatalf("got %+v", result.Counts)
	}
	return most
}

func TestASweepFreesItsValues(t *testing.T) {
	for name, c := range map[string]struct {
		stages string
		limit  int
	}{
		"two analyses at the end": {limit: 4, stages: `
datasets:
  run: {use: block, seed: $seed}
  score: {use: block, id: 1, inputs: run}
  bound: {use: block, id: 2, inputs: run}
analyses: {a: {use: reader, from: score}, b: {use: reader, from: bound}}`},
		"two swept inputs": {limit: 4, stages: `
datasets:
  data: {use: block, seed: $seed}
  net: {use: block, id: 1, seed: $seed}
  run: {use: block, id: 2, inputs: [data, net]}
analyses: {a: {use: reader, from: run}}`},
		"large values that must wait": {limit: 12, stages: `
datasets:
  data: {use: block, seed: $seed, size: 4000000}
  early: {use: block, id: 1, inputs: data}
  net: {use: block, id: 2}
  run: {use: block, id: 3, inputs: [data, net]}`},
	} {
		if most := mostAlive(t, c.stages); most > c.limit {
			t.Errorf("%s: %d values were in memory at once", name, most)
		}
	}
}

// A plugin's model is a value with methods. Here it feeds a stage whose own code stays the same.
func TestAValueIsAnotherOnceItsCodeIs(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		code, valueCode string
		ran             int
	}{{"a", "", 2}, {"a", "", 0}, {"b", "", 2}, {"c", "built in", 2}, {"d", "built in", 1}} {
		builtIn := kindsWith(nothing)[0]
		plugin := *builtIn
		builtIn.Code = func() string { return "built in" }
		plugin.Name = "plugin"
		plugin.Code = func() string { return c.code }
		if c.valueCode != "" {
			builtIn.ValueCode = builtIn.Code
		}
		text := "version: 1\ndatasets: {model: {use: plugin}, fit: {use: node, inputs: model}}"
		e := must(spec.Parse("test.yaml", text, registry.Registry{}.With(builtIn, &plugin)))
		if result := must(runner.Compute(t.Context(), e, runner.Options{Cache: dir})); result.Ran != c.ran {
			t.Errorf("%+v: got %+v", c, result.Counts)
		}
	}
}
