package analysis

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/query"
)

// A trial is one stage's answer on random tables, and the same question in SQL.
type trial struct {
	params any
	table  *results.Table
	err    error
	sql    string
}

func TestAnalysesAgreeWithDuckDB(t *testing.T) {
	python := os.Getenv("BOUNDLAB_TEST_PYTHON")
	if python == "" {
		fmt.Printf("%s is skipped: set BOUNDLAB_TEST_PYTHON to a Python with DuckDB, as .ci/run does\n", t.Name())
		t.SkipNow()
	}
	d := dice{rand.New(rand.NewPCG(1, 2))}
	var trials []trial
	for range 100 {
		trials = append(trials, d.compute(), d.compute(), d.join(), d.lookUp(), d.summarize(), d.choose())
	}
	answers := askDuckDB(t, python, trials)
	for i, trial := range trials {
		if err := trial.compare(answers[i]); err != nil {
			t.Fatalf("%v\nparameters: %+v\nSQL: %s", err, trial.params, trial.sql)
		}
	}
}

func askDuckDB(t *testing.T, python string, trials []trial) (answers [][][]*string) {
	var scripts []string
	for _, trial := range trials {
		scripts = append(scripts, trial.sql)
	}
	input, _ := json.Marshal(scripts)
	command := exec.Command(python, "testdata/ask_duckdb.py")
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &answers)
	}
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

// compare expects the same rows in the same order. Where SQL has no rows, a stage must refuse.
func (t trial) compare(want [][]*string) error {
	if t.err != nil {
		if len(want) == 0 && strings.Contains(t.err.Error(), " row") {
			return nil
		}
		return t.err
	}
	if t.table.Len() != len(want) || len(t.table.Columns) != len(want[0]) {
		return fmt.Errorf("got %d rows of %v, want %d", t.table.Len(), t.table.Names(), len(want))
	}
	for row, cells := range want {
		for i, c := range t.table.Columns {
			if !sameValue(c, row, cells[i]) {
				cell, _ := json.Marshal(cells[i])
				return fmt.Errorf("%s is %v in row %d, want %s", c.Name, c.Value(row), row, cell)
			}
		}
	}
	return nil
}

func sameValue(c *results.Column, row int, want *string) bool {
	if want == nil || c.Null[row] {
		return want == nil && c.Null[row]
	}
	if c.Type != results.Float {
		return c.String(row) == *want
	}
	x, err := strconv.ParseFloat(*want, 64)
	return err == nil && scalar.EqualWithinAbsOrRel(c.Floats[row], x, 1e-12, 1e-12)
}

var serial = &registry.Job{
	Reserve: func(int64, string) error { return nil },
	For:     registry.Serially,
}

func from(tables ...*results.Table) (p query.Params) {
	for i, table := range tables {
		p.From = append(p.From, registry.Source{Name: string(rune('a' + i)), Table: table})
	}
	return p
}

func (d dice) compute() trial {
	a := d.table("id", values...)
	p := &computeParams{Params: from(a)}
	selected := "*"
	for _, kind := range "IFBS" {
		ours, sql := d.expression(kind, 3)
		p.Columns = append(p.Columns, registry.Named[string]{Name: string(kind), Value: ours})
		selected += ", " + sql
	}
	var condition string
	p.Where, condition = d.expression('B', 2)
	table, err := compute(serial, p)
	return trial{p, table, err, create("a", a) + "SELECT " + selected + " FROM a WHERE " + condition + " ORDER BY id"}
}

// join shares two keys. In either table, t may be a key that only some stacked tables have.
func (d dice) join() trial {
	ourTime, theirTime := timeKey, timeKey
	theirTime.Type = pick(d, results.Int, results.Float)
	agree := "a.seed IS NOT DISTINCT FROM b.seed AND (a.t IS NOT DISTINCT FROM b.t"
	if d.IntN(2) == 0 {
		ourTime.Sparse = true
		agree += " OR a.t IS NULL"
	}
	if d.IntN(2) == 0 {
		theirTime.Sparse = true
		agree += " OR b.t IS NULL"
	}
	a, b := d.table("i", seedKey, ourTime, values[1]), d.table("j", seedKey, theirTime, nameKey, values[1])
	p := &computeParams{Params: from(a, b), Columns: []registry.Named[string]{{Name: "gap", Value: "a.x - b.x"}}}
	table, err := compute(serial, p)
	return trial{p, table, err, create("a", a) + create("b", b) +
		"SELECT i, a.seed, coalesce(a.t, b.t), a.x, j, method, b.x, a.x - b.x FROM a JOIN b ON " + agree + ") ORDER BY i, j"}
}

// lookUp joins with on. It gives no rows unless every row finds a match.
func (d dice) lookUp() trial {
	a := results.NewTable("", results.Field{Name: "i", Type: results.Int}, values[3])
	for row := range 3 { // with more, one would nearly always be NULL
		a.AppendRow(row, d.value(results.Text))
	}
	b := d.table("j", results.Field{Name: "label", Type: results.Text}, values[1])
	p := &computeParams{Params: from(a, b), On: []registry.Named[string]{{Name: "name", Value: "label"}}}
	table, err := compute(serial, p)
	return trial{p, table, err, create("a", a) + create("b", b) +
		"SELECT * FROM a JOIN b ON name = label WHERE NOT EXISTS (FROM a ANTI JOIN b ON name = label) ORDER BY i, j"}
}

// grouped draws a table, and the keys to reduce across. It returns the others in SQL.
func (d dice) grouped() (p reduceParams, script, keys string) {
	a := d.table("id", append([]results.Field{seedKey, timeKey, nameKey}, values...)...)
	p.Params = from(a)
	p.Over = pick(d, []string{"seed"}, []string{"t", "method"}, []string{"method", "seed"})
	kept := slices.DeleteFunc(results.Names(a.Keys()), func(key string) bool { return slices.Contains(p.Over, key) })
	return p, create("a", a), strings.Join(kept, ", ")
}

func (d dice) summarize() trial {
	grouping, script, keys := d.grouped()
	p := &summarizeParams{grouping, []string{"n", "x"}}
	selected := keys
	for _, column := range p.Columns {
		selected += fmt.Sprintf(", avg(%s), stddev_samp(%[1]s), min(%[1]s), median(%[1]s), max(%[1]s)", column)
	}
	table, err := summarize(serial, p)
	return trial{
		p,
		table,
		err,
		script + "SELECT " + selected + ", count(*) FROM a GROUP BY " + keys + " ORDER BY min(id)",
	}
}

func (d dice) choose() trial {
	grouping, script, keys := d.grouped()
	p := &selectParams{reduceParams: grouping}
	order := pick(d, "n", "x", "ok")
	if d.IntN(2) == 0 {
		p.Smallest = order
	} else {
		p.Largest = order
		order += " DESC"
	}
	table, err := selectRows(serial, p)
	return trial{p, table, err, script + fmt.Sprintf("SELECT * FROM a "+
		"QUALIFY row_number() OVER (PARTITION BY %s ORDER BY %s NULLS LAST, id) = 1 "+
		"ORDER BY min(id) OVER (PARTITION BY %[1]s)", keys, order)}
}
