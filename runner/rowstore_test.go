package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner"
)

// Jobs finish in any order, and one with other columns or with a file keeps its output to itself.
func TestASweepsRowsComeInItsOrderWhereverTheyWereKept(t *testing.T) {
	const jobs = 200
	text := fmt.Sprintf("sweep: {k: {range: %d}}\ndatasets: {a: {use: node, id: $k}, twin: {use: node, id: $k}}", jobs)
	hook := func(job *registry.Job, p *nodeParams) error {
		table := results.NewTable("", results.Field{Name: "value", Type: results.Int})
		for range p.ID % 3 {
			table.AppendRow(p.ID)
		}
		if p.ID%5 == 1 {
			table.Columns[0].Noise = 1
		}
		if p.ID == 7 {
			job.NoteFetched("file", "digest")
		}
		job.Emit(table)
		return nil
	}
	var want strings.Builder
	want.WriteString("k,value\n")
	for k := range jobs {
		want.WriteString(strings.Repeat(fmt.Sprintf("%d,%[1]d\n", k), k%3))
	}
	result := compute(t, text, runner.Options{Cache: t.TempDir(), Jobs: 4, Afresh: true}, hook)
	for _, stage := range []string{"a", "twin"} {
		var got strings.Builder
		must(0, result.Table(stage).WriteCSV(&got))
		if got.String() != want.String() {
			t.Errorf("%s has other rows:\n%.200s", stage, &got)
		}
	}
	if result.Data["file"] != "digest" {
		t.Errorf("the data are %v", result.Data)
	}
}
