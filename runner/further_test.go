package runner_test

import (
	"fmt"
	"os"
	"reflect"
	"runtime"
	"testing"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/results/parquetfile"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

type listedRow struct {
	Row  int    `column:"row,key"`
	Name string `column:"name"`
}

// Each job of the sweep lists so many rows, which is about half a megabyte.
const listedRows = 30_000

func listedName(seed, row int) string { return fmt.Sprint(seed, "/", row/2) }

// listSweep returns a sweep with a further table, and a stage that calls last when the sweep has finished.
func listSweep(seeds int, last func()) *spec.Experiment {
	about := registry.About{Section: registry.Datasets, Name: "list"}
	about.More = []*results.Table{results.Rows[listedRow]("rows", nil)}
	lister := registry.Define(about, blockParams{}, func(job *registry.Job, p *blockParams) ([]nodeRow, error) {
		rows := make([]listedRow, listedRows)
		for i := range rows {
			rows[i] = listedRow{i, listedName(p.Seed, i)}
		}
		job.Emit(results.Rows("rows", rows))
		return []nodeRow{{p.Seed}}, nil
	})
	reader := registry.Define(registry.About{Section: registry.Analyses, Name: "reader"}, readerParams{},
		func(_ *registry.Job, p *readerParams) ([]nodeRow, error) {
			last()
			return []nodeRow{{p.From[0].Table.Len()}}, nil
		})
	text := fmt.Sprintf(`version: 1
sweep: {seed: {range: %d}}
datasets: {list: {use: list, seed: $seed}}
analyses: {last: {use: reader, from: list}}`, seeds)
	return must(spec.Parse("test.yaml", text, registry.Registry{}.With(lister, reader)))
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // Pools of buffers outlive one collection.
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestFurtherTablesDoNotGrowWithASweep(t *testing.T) {
	dir := t.TempDir()
	options := runner.Options{Cache: dir, Out: dir + "/out", Spill: dir + "/spill"}
	held := func(seeds int) int {
		before := liveBytes()
		result := must(runner.Run(t.Context(), listSweep(seeds, func() {}), options))
		defer runtime.KeepAlive(result)
		return liveBytes() - before
	}
	few := held(12)
	for _, run := range []string{"cold", "warm", "afresh"} {
		options.Afresh = run == "afresh"
		if many := held(48); many > few+2<<20 {
			t.Errorf("%s: 12 jobs hold %d bytes, and 48 hold %d", run, few, many)
		}
	}
}

func TestFurtherTablesAreWholeEvenIfTheyLeaveTheCache(t *testing.T) {
	const seeds = 16
	for _, emptied := range []bool{false, true} {
		cache := t.TempDir()
		e := listSweep(seeds, func() {
			if emptied {
				must(0, os.RemoveAll(cache))
			}
		})
		options := runner.Options{Cache: cache, Out: t.TempDir()}
		result := must(runner.Run(t.Context(), e, options))
		written, _, err := parquetfile.Read(options.Folder(e), "list.rows.parquet")
		if err != nil || written.Len() != seeds*listedRows {
			t.Fatal(err, written.Len())
		}
		seed, place, name := written.Column("seed").Ints, written.Column("row").Ints, written.Column("name").Texts
		for row := range written.Len() {
			s, i := row/listedRows, row%listedRows
			if seed[row] != int64(s) || place[row] != int64(i) || name[row] != listedName(s, i) {
				t.Fatalf("row %d is %d, %d, %s", row, seed[row], place[row], name[row])
			}
		}
		if !reflect.DeepEqual(result.Table("list.rows").Column("name").Texts, name) {
			t.Error("the result has other rows than the file")
		}
	}
}
