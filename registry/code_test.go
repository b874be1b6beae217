package registry

import (
	"runtime/debug"
	"testing"
	"testing/fstest"
)

func TestCodeDigestFollowsImports(t *testing.T) {
	digests := func(edited, version string) [2]string {
		files := fstest.MapFS{
			"solver/a.go":                  {Data: []byte(`package solver; import "lab/numeric/internal/ode"`)},
			"solver/a_test.go":             {Data: []byte("package solver")},
			"solver/testdata/a.csv":        {},
			"solver/worker/_main.py":       {},
			"solver/worker/__pycache__/a":  {},
			"solver/unused/a.go":           {Data: []byte("package unused")},
			"numeric/internal/ode/a.go":    {Data: []byte(`package ode; import "example.com/blas/level1"`)},
			"numeric/internal/ode/amd64.s": {Data: []byte("RET")},
			"plot/a.go":                    {Data: []byte("package plot")},
		}
		if edited != "" {
			files[edited].Data = append(files[edited].Data, "\n// edited"...)
		}
		c := NewCode("lab", files)
		c.libraries = []*debug.Module{
			{Path: "example.com", Version: "v0"},
			{Path: "example.com/blas", Version: version},
		}
		return [2]string{c.Digest("lab/solver"), c.Digest("lab/plot")}
	}
	before := digests("", "v1")
	for _, c := range []struct {
		edited, version string
		solver, plot    bool
	}{
		{"solver/a_test.go", "v1", false, false},
		{"solver/testdata/a.csv", "v1", false, false},
		{"solver/worker/__pycache__/a", "v1", false, false},
		{"solver/unused/a.go", "v1", false, false},
		{"plot/a.go", "v1", false, true},
		{"solver/a.go", "v1", true, false},
		{"solver/worker/_main.py", "v1", true, false},
		{"numeric/internal/ode/amd64.s", "v1", true, false},
		{"", "v2", true, false},
	} {
		after := digests(c.edited, c.version)
		if (after[0] != before[0]) != c.solver || (after[1] != before[1]) != c.plot {
			t.Errorf("%+v: the digests went from %v to %v", c, before, after)
		}
	}
}
