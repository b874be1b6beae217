package runner_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
)

const longSweep = `sweep: {seed: {range: %d}, twice: [0, 1]}
datasets:
  data: {use: node, id: 1, number: $seed}
  fit: {use: node, id: 2, number: $twice, inputs: data}`

// Halving gives two seeds one value of data, so half of the fits repeat an earlier key, whose job may have retired.
func TestALongSweepGivesEveryRow(t *testing.T) {
	const seeds, unlucky = 600, 401
	failOne := func(_ *registry.Job, p *nodeParams) error {
		if p.ID == 1 && p.Number == unlucky {
			return errors.New("unlucky")
		}
		return nil
	}
	options := runner.Options{Cache: t.TempDir(), Jobs: 3}
	cold := compute(t, fmt.Sprintf(longSweep, seeds), options, failOne)
	want := runner.Counts{Jobs: 3 * seeds, Ran: 2*seeds - 1, Cached: seeds - 2, Failed: 1, Skipped: 2}
	if cold.Counts != want || len(cold.Failures()) != 3 || cold.Failures()[2].Job.String() != "fit (seed=401, twice=1)" {
		t.Fatalf("got %+v and %+v, want %+v", cold.Counts, cold.Failures(), want)
	}
	fit := cold.Table("fit")
	for row := range fit.Len() {
		seed, twice := fit.Column("seed").Ints[row], fit.Column("twice").Ints[row]
		if value := fit.Column("value").Ints[row]; value != (seed/2+twice)/2 || fit.Len() != 2*seeds-2 {
			t.Fatalf("seed %d and %d gave %d, in %d rows", seed, twice, value, fit.Len())
		}
	}

	options.Afresh = true // Such a run retires no job.
	whole := compute(t, fmt.Sprintf(longSweep, seeds), options, failOne)
	same := func(a, b runner.Outcome) bool {
		return a.Index == b.Index && a.Key == b.Key && a.Job.String() == b.Job.String()
	}
	if !slices.EqualFunc(slices.Collect(cold.Outcomes()), slices.Collect(whole.Outcomes()), same) {
		t.Error("retired jobs have other outcomes")
	}
}

func TestASweepKeepsLittleBesidesItsTables(t *testing.T) {
	if testing.Short() {
		t.Skip("a stage keeps its jobs unless they are many thousands")
	}
	const text = `sweep: {seed: {range: %d}}
datasets:
  data: {use: node, id: 1, number: $seed}
  fit: {use: node, id: $seed, inputs: data}`
	held := func(seeds int) int {
		result := compute(t, fmt.Sprintf(text, seeds), runner.Options{Cache: t.TempDir()}, nothing)
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // Pools empty at the second.
		runtime.ReadMemStats(&stats)
		runtime.KeepAlive(result)
		return int(stats.HeapAlloc)
	}
	const few, many = 8200, 12200
	small := held(few)
	// A job's rows of its own table and of the table of jobs take about half of this.
	if perJob := (held(many) - small) / (2 * (many - few)); perJob > 200 {
		t.Errorf("each job leaves %d bytes", perJob)
	}
}
