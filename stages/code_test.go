package stages

import (
	"runtime/debug"
	"testing"
	"testing/fstest"
)

func TestCodeDigestFollowsImports(t *testing.T) {
	digests := func(edited, version string) [2]string {
		files := fstest.MapFS{
			"solver/a.go":        {Data: []byte(`package solver; import "` + prefix + `numeric/ode"`)},
			"solver/a_test.go":   {Data: []byte("package solver")},
			"numeric/ode/a.go":   {Data: []byte(`package ode; import "example.com/blas/level1"`)},
			"numeric/ode/fast.s": {Data: []byte("RET")},
			"plot/a.go":          {Data: []byte("package plot")},
		}
		if edited != "" {
			files[edited].Data = append(files[edited].Data, "\n// edited"...)
		}
		c := newCode(files, []*debug.Module{{Path: "example.com/blas", Version: version}})
		return [2]string{c.digest(prefix + "solver"), c.digest(prefix + "plot")}
	}
	before := digests("", "v1")
	for _, c := range []struct {
		edited, version string
		solver, plot    bool
	}{
		{"solver/a_test.go", "v1", false, false}, {"plot/a.go", "v1", false, true}, {"solver/a.go", "v1", true, false},
		{"numeric/ode/fast.s", "v1", true, false}, {"", "v2", true, false},
	} {
		if after := digests(c.edited, c.version); (after[0] != before[0]) != c.solver || (after[1] != before[1]) != c.plot {
			t.Errorf("%+v: the digests went from %v to %v", c, before, after)
		}
	}
}

func TestEveryStagePackageIsEmbedded(t *testing.T) {
	empty := newCode(source, nil).hashFolder("absent")
	for _, kind := range All() {
		if code := kind.Code(); code == empty || code == "" {
			t.Errorf("%s has no source behind its digest", kind.Name)
		}
	}
}
