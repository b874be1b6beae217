package stages_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
	"github.com/boundlab/boundlab/stages"
	"github.com/boundlab/boundlab/stages/stagetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)); err != nil {
		t.Fatal(err)
	}
}

// A lab is a folder with small data files and a cache.
type lab struct {
	*testing.T
	dir string
}

// newLab writes points.csv and points-test.csv, with the columns x1, x2, y, g1, g2, kind and trio.
func newLab(t *testing.T) lab {
	l := lab{t, t.TempDir()}
	for name, rows := range map[string]int{"points.csv": 20, "points-test.csv": 7} {
		text := []byte("x1,x2,y,g1,g2,kind,trio\n")
		for i := range rows {
			a, b := math.Sin(float64(rows*i+1)), math.Cos(float64(3*i*i+rows))
			text = fmt.Appendf(text, "%v,%v,%v,%v,%v,%v,%v\n", a, b, a*a+b, 2*a, 1, a > b, i%3)
		}
		l.write(name, text)
	}
	stagetest.WriteImages(t, l.dir)
	return l
}

func (l lab) write(name string, content []byte) { write(l.T, filepath.Join(l.dir, name), content) }

func (l lab) parse(text string, overrides ...string) (*spec.Experiment, error) {
	return spec.Parse(filepath.Join(l.dir, "test.yaml"), "version: 1\n"+text, kinds, overrides...)
}

var kinds = stages.All()

// try returns the result, or the first mistake or failure.
func (l lab) try(text string, overrides ...string) (*runner.Result, error) {
	e, err := l.parse(text, overrides...)
	if err != nil {
		return nil, err
	}
	result, err := runner.Compute(l.Context(), e, runner.Options{Cache: filepath.Join(l.dir, "cache")})
	if err != nil {
		return result, err
	}
	for _, outcome := range result.Failures() {
		if outcome.Status == runner.Failed {
			return result, outcome.Err
		}
	}
	return result, nil
}

func (l lab) run(text string, overrides ...string) *runner.Result {
	l.Helper()
	result, err := l.try(text, overrides...)
	if err != nil {
		l.Fatal(err)
	}
	return result
}

func (l lab) refuses(message, text string, overrides ...string) {
	l.Helper()
	if _, err := l.try(text, overrides...); err == nil || !strings.Contains(err.Error(), message) {
		l.Errorf("%v: got the error %v, want one with %q", overrides, err, message)
	}
}

func csvOf(table *results.Table) string {
	var text strings.Builder
	must(0, table.WriteCSV(&text))
	return text.String()
}

func (l lab) wantTable(table *results.Table, want string) {
	l.Helper()
	if got := csvOf(table); got != strings.TrimLeft(want, "\n") {
		l.Errorf("got\n%swant\n%s", got, want)
	}
}

func (l lab) wantClose(what string, got, want, tolerance float64) {
	l.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		l.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

func last(table *results.Table, column string) float64 {
	return table.Column(column).Number(table.Len() - 1)
}

// network is a small experiment that others add to.
const network = `
datasets:
  points: {use: table, path: points.csv, test: points-test.csv, label: kind, features: [x1, x2]}
models:
  net: {use: mlp, hidden: [6], activation: tanh}
solvers:
  flow: {use: gradient_flow, model: net, data: points, loss: logistic, time: 4, checkpoints: 4, precision: float64, tolerance: 1e-8}
`
