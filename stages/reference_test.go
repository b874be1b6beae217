package stages_test

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// The reference cases' answers come from the definitions, with PyTorch's autograd and SciPy in float64.
func TestReferenceCases(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/reference/*/spec.yaml")) {
		folder := filepath.Dir(path)
		methods := []string{""}
		if strings.Contains(folder, "sobolev") {
			methods = []string{"direct", "iterative"}
		}
		for _, method := range methods {
			t.Run(filepath.Base(folder)+"/"+method, func(t *testing.T) {
				var overrides []string
				if method != "" {
					overrides = []string{"solvers.fit.method=" + method}
				}
				result := must(runner.Compute(t.Context(), must(spec.Load(path, kinds, overrides...)),
					runner.Options{Cache: t.TempDir()}))
				for _, expected := range must(filepath.Glob(folder + "/expected/*.csv")) {
					name := strings.TrimSuffix(filepath.Base(expected), ".csv")
					compare(t, name, result.Table(name), must(csv.NewReader(bytes.NewReader(must(os.ReadFile(expected)))).ReadAll()))
				}
			})
		}
	}
}

// looser holds the tolerances of what is found by iterating, and by sampling.
var looser = map[string]float64{"top_eigenvalue": 1e-5, "hessian_trace": 0.25}

func compare(t *testing.T, name string, got *results.Table, expected [][]string) {
	header, precision, copies := expected[0], got.Column("precision"), 1
	if precision != nil {
		copies = 2
	}
	largest := make([]float64, len(header))
	for _, want := range expected[1:] {
		for i, cell := range want {
			x, _ := strconv.ParseFloat(cell, 64)
			largest[i] = max(largest[i], math.Abs(x))
		}
	}
	for _, want := range expected[1:] {
		matches := 0
		for row := range got.Len() {
			if slices.ContainsFunc(header, func(h string) bool {
				return got.Column(h).Key && got.Column(h).String(row) != want[slices.Index(header, h)]
			}) {
				continue
			}
			tolerance := 1e-6
			if matches++; precision != nil && precision.String(row) == "float32" {
				tolerance = 2e-3
			}
			for i, cell := range want {
				c := got.Column(header[i])
				if c.Key {
					continue
				}
				x, _ := strconv.ParseFloat(cell, 64)
				allowed := max(tolerance, looser[c.Name]) * max(math.Abs(x), largest[i]/100)
				if (cell == "") != c.Null[row] || cell != "" && !(math.Abs(c.Number(row)-x) <= allowed) {
					t.Errorf("%s, row %d: %s is %s, want %s", name, row, c.Name, c.Short(row), cell)
				}
			}
		}
		if matches != copies {
			t.Errorf("%s: %d rows match %v, want %d", name, matches, want, copies)
		}
	}
}
