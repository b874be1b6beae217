package main

import (
	"flag"
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/boundlab/boundlab/stages"
)

// TestMain puts this binary on the PATH as boundlab.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"boundlab": main}) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for name, want := range map[string]string{
		"schema.json": string(stages.All().Schema()), "docs/stages.md": stages.All().Reference(),
	} {
		if *update {
			must(0, os.WriteFile(name, []byte(want), 0o666))
		} else if string(must(os.ReadFile(name))) != want {
			t.Errorf("%s is stale: run go test . -update", name)
		}
	}
}

const module = "github.com/boundlab/boundlab/"

// mayImport lists, for each folder, the folders whose packages it and those below it may import.
var mayImport = map[string][]string{
	"results":                 {"results"},
	"registry":                {"results"},
	"spec":                    {"registry", "results"},
	"runner":                  {"runner", "spec", "registry", "results"},
	"stages":                  {"stages", "registry", "results"},
	"stages/numeric":          {"stages/numeric", "stages/internal/numeric"},
	"stages/internal/numeric": {"stages/numeric", "stages/internal/numeric"},
	"experiments":             {},
	"experiments/bench":       {"results", "runner/cli", "stages"}, // it counts the operations of a run in its own process
	"docs":                    {"experiments", "registry", "runner", "stages"},
}

// confined lists the libraries that only one folder may use.
var confined = map[string]string{
	"gopkg.in/yaml.v3": "spec", "github.com/parquet-go": "results",
	"github.com/fxamacker": "runner", "github.com/spf13": "runner/cli",
	"gonum.org/v1/plot": "stages/internal/plot", "github.com/expr-lang": "stages/query",
	"github.com/minio": "runner/internal/remote",
}

func within(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }

func TestImportsPointOneWay(t *testing.T) {
	must(0, fs.WalkDir(os.DirFS("."), ".", func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || folder == "." {
			return err
		}
		if name := entry.Name(); name[0] == '.' || slices.Contains([]string{"testdata", "out", "dist"}, name) {
			return fs.SkipDir
		}
		rule := folder
		for rule != "." && mayImport[rule] == nil {
			rule = path.Dir(rule)
		}
		if rule == "." {
			t.Errorf("%s is not one of the top-level folders", folder)
		}
		pkg, _ := build.ImportDir(filepath.FromSlash(folder), 0)
		for _, imported := range pkg.Imports {
			inner, ours := strings.CutPrefix(imported, module)
			allowed := !ours || slices.ContainsFunc(mayImport[rule], func(to string) bool { return within(inner, to) })
			for library, home := range confined {
				allowed = allowed && (!within(imported, library) || within(folder, home))
			}
			if !allowed {
				t.Errorf("%s imports %s", folder, imported)
			}
		}
		return nil
	}))
}
