package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

type (
	saverParams struct {
		Text string   `param:"text" doc:"."`
		Tags []string `param:"tags" doc:"."`
		Size int      `param:"size" doc:"."`
	}
	saverRow struct {
		Start string `column:"start"`
		Path  string `column:"path"`
	}
)

// A saving is a folder in which a stage saves a file for each of its tags.
type saving struct {
	*testing.T
	dir   string
	after func() // each job
}

func (s saving) run(text string) *runner.Result {
	about := registry.About{Section: registry.Solvers, Name: "saver", FileColumns: []string{"path"}}
	kind := registry.Define(about, saverParams{}, func(job *registry.Job, p *saverParams) (rows []saverRow, err error) {
		for _, tag := range p.Tags {
			start := p.Text + tag + ";"
			content := append([]byte(start), make([]byte, p.Size)...)
			rows = append(rows, saverRow{start, must(job.SaveAs(tag, "bin", content))})
		}
		if s.after != nil {
			s.after()
		}
		return rows, nil
	})
	e := must(spec.Parse("test.yaml", "version: 1\n"+text, registry.Registry{}.With(kind)))
	return must(runner.Run(s.Context(), e, runner.Options{Cache: s.dir + "/cache", Out: s.dir + "/out", Jobs: 1}))
}

// want checks the paths in a stage's table, that each file is its row's, and that there is no other.
func (s saving) want(result *runner.Result, stage string, ran int, paths string) {
	s.Helper()
	table := result.Table(stage)
	if got := strings.Join(table.Column("path").Texts, " "); got != paths || result.Ran != ran {
		s.Fatalf("%d jobs ran, and the paths are %s", result.Ran, got)
	}
	for row, path := range table.Column("path").Texts {
		content := must(os.ReadFile(filepath.Join(s.dir, "out", path)))
		if string(content) != table.Column("start").Texts[row] {
			s.Errorf("%s holds %q", path, content)
		}
	}
	files := append(must(filepath.Glob(s.dir+"/out/*.bin")), must(filepath.Glob(s.dir+"/out/*/*.bin"))...)
	if len(files) != table.Len() {
		s.Errorf("the folder has %q", files)
	}
}

func TestSavedFilesBelongToTheRun(t *testing.T) {
	s := saving{T: t, dir: t.TempDir()}
	const swept = "sweep: {k: [a, b]}\nsolvers: {fit: {use: saver, text: $k, tags: [t=0, t=1]}}"
	const paths = "fit/k=a,t=0.bin fit/k=a,t=1.bin fit/k=b,t=0.bin fit/k=b,t=1.bin"
	s.want(s.run(swept), "fit", 2, paths)
	must(0, os.RemoveAll(s.dir+"/out"))
	s.want(s.run(swept), "fit", 0, paths)
	s.want(s.run(strings.ReplaceAll(swept, "fit", "new")), "new", 0, strings.ReplaceAll(paths, "fit", "new"))
	if _, err := os.Stat(s.dir + "/out/fit"); err == nil {
		t.Error("the renamed stage's folder is still there")
	}
	must(0, os.Truncate(must(filepath.Glob(s.dir + "/cache/pieces/*/*"))[0], 90))
	s.want(s.run(swept), "fit", 1, paths)

	s.want(s.run(`solvers: {fit: {use: saver, tags: [""]}}`), "fit", 1, "fit.bin")
	s.want(s.run("sweep: {k: [../x, '..?x', '..?X']}\nsolvers: {fit: {use: saver, text: $k, tags: ['']}}"), "fit", 3,
		"fit/k=.._x.bin fit/k=.._x~2.bin fit/k=.._X~3.bin")
}

func TestASavedFileThatLeavesTheCacheIsMadeAgain(t *testing.T) {
	s := saving{T: t, dir: t.TempDir()}
	s.after = func() { must(0, os.RemoveAll(s.dir+"/cache")) }
	s.want(s.run("solvers: {fit: {use: saver, tags: [a, b]}}"), "fit", 1, "fit/a.bin fit/b.bin")
}

func TestSavedFilesAreNotHeldInMemory(t *testing.T) {
	const size = 1 << 20
	var heaps []int64
	s := saving{T: t, dir: t.TempDir(), after: func() {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		heaps = append(heaps, int64(stats.HeapAlloc))
	}}
	s.run(fmt.Sprintf("sweep: {k: {range: 10}}\n"+
		"solvers: {fit: {use: saver, text: $k, tags: [a, b], size: %d}}", size))
	if growth := heaps[9] - heaps[0]; growth > size {
		t.Errorf("the heap grew by %d bytes", growth)
	}
}
