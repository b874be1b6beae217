package cli_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/boundlab/boundlab/experiments"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/runner/cli"
	"github.com/boundlab/boundlab/stages"
)

// TestMain puts this binary on the PATH as boundlab.
func TestMain(m *testing.M) {
	program := cli.Program{Stages: stages.All(), Experiments: experiments.Files}
	testscript.Main(m, map[string]func(){"boundlab": program.Main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("BOUNDLAB_CACHE", filepath.Join(env.WorkDir, "cache"))
		env.Setenv("GORACE", "atexit_sleep_ms=0")
		return nil
	}})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A desk is a folder with a spec, in which the program runs as a process.
type desk struct {
	*testing.T
	dir string
	env []string // more variables
}

func newDesk(t *testing.T, spec string) desk {
	d := desk{T: t, dir: t.TempDir()}
	d.write("test.yaml", "version: 1\n"+spec)
	return d
}

func (d desk) path(name string) string { return filepath.Join(d.dir, name) }
func (d desk) write(name, content string) {
	must(0, os.MkdirAll(filepath.Dir(d.path(name)), 0o777))
	must(0, os.WriteFile(d.path(name), []byte(content), 0o666))
}

func (d desk) command(args ...string) *exec.Cmd {
	command := exec.Command("boundlab", args...)
	command.Dir, command.Stdout, command.Stderr = d.dir, new(bytes.Buffer), new(bytes.Buffer)
	command.Env = append(os.Environ(), "BOUNDLAB_CACHE="+d.path("cache"), "BOUNDLAB_REMOTE=", "XDG_CONFIG_HOME="+d.dir)
	command.Env = append(append(command.Env, "GORACE=atexit_sleep_ms=0"), d.env...)
	return command
}

func (d desk) start(args ...string) *exec.Cmd {
	command := d.command(append([]string{"run", "test.yaml", "--json"}, args...)...)
	must(0, command.Start())
	return command
}

// finish waits for a run, which must exit with the given status, and returns its counts and standard error.
func (d desk) finish(command *exec.Cmd, status int) (counts runner.Counts, stderr string) {
	d.Helper()
	_ = command.Wait()
	if stderr = command.Stderr.(*bytes.Buffer).String(); command.ProcessState.ExitCode() != status {
		d.Fatalf("%s: %s, want status %d\n%s", command, command.ProcessState, status, stderr)
	}
	_ = json.Unmarshal(command.Stdout.(*bytes.Buffer).Bytes(), &counts)
	return counts, stderr
}

func (d desk) run(args ...string) runner.Counts {
	d.Helper()
	counts, _ := d.finish(d.start(args...), 0)
	return counts
}

// tables returns the bytes of the tables in an output folder, but for the list of jobs.
func (d desk) tables(out string) map[string]string {
	tables := map[string]string{}
	for _, path := range must(filepath.Glob(filepath.Join(d.dir, out, "*.parquet"))) {
		if !strings.HasSuffix(path, runner.JobsFile) {
			tables[filepath.Base(path)] = string(must(os.ReadFile(path)))
		}
	}
	return tables
}

// clean returns the tables of an undisturbed local run.
func (d desk) clean() map[string]string {
	d.run("--cache=clean-cache", "--out=clean")
	return d.tables("clean")
}

func (d desk) wantTables(out string, want map[string]string) {
	d.Helper()
	if len(want) == 0 || !maps.Equal(d.tables(out), want) {
		d.Fatalf("the tables in %s differ from a clean run's", out)
	}
}

// await polls for a state that must come, with a deadline that only a hang reaches.
func (d desk) await(what string, reached func() bool) {
	d.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !reached(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.Fatal("gave up waiting for " + what)
		}
	}
}
