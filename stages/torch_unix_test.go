//go:build unix

package stages_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
	"github.com/boundlab/boundlab/stages/stagetest"
)

// leashed is a model whose worker holds a named pipe open, and so does a child that it starts.
// With hang, it never answers.
const leashed = `
import subprocess, time, torch
pipe = open("pipe", "w")
subprocess.Popen(["sleep", "1000"], stdout=pipe)
print("ready", file=pipe, flush=True)
def build(hang):
    time.sleep(1000 * hang)
    return torch.nn.Linear(2, 1)
`

func TestTorchWorkersEndWithTheirJob(t *testing.T) {
	if path := os.Getenv("BOUNDLAB_TEST_SPEC"); path != "" { // This is the process that the test starts.
		ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
		defer stop()
		_, _ = runner.Compute(ctx, must(spec.Load(path, kinds)), runner.Options{
			Cache: filepath.Join(filepath.Dir(path), "cache"),
		})
		_, _ = io.Copy(io.Discard, os.Stdin) // It outlives its job.
		return
	}
	t.Parallel()
	for name, ending := range map[string]os.Signal{"done": nil, "interrupted": os.Interrupt, "killed": os.Kill} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, text := newTorchLab(t, leashed)
			text, _, _ = strings.Cut(text, "solvers:")
			text = strings.Replace(text, "build,", fmt.Sprintf("build, args: {hang: %v},", ending != nil), 1)
			l.write("spec.yaml", []byte("version: 1"+text))
			must(0, syscall.Mkfifo(filepath.Join(l.dir, "pipe"), 0o600))
			program := exec.Command(os.Args[0], "-test.run=^TestTorchWorkersEndWithTheirJob$")
			program.Env = append(os.Environ(), "BOUNDLAB_TEST_SPEC="+filepath.Join(l.dir, "spec.yaml"))
			stdin := must(program.StdinPipe())
			must(0, program.Start())
			defer func() { _, _ = stdin.Close(), program.Wait() }()

			pipe := must(os.Open(filepath.Join(l.dir, "pipe")))
			defer func() { _ = pipe.Close() }()
			must(io.ReadFull(pipe, make([]byte, len("ready\n"))))
			if ending != nil {
				must(0, program.Process.Signal(ending))
			}
			// The pipe ends once every process that holds it has. Otherwise the test runs into its time limit.
			if rest := must(io.ReadAll(pipe)); len(rest) > 0 {
				t.Errorf("the worker went on to write %q", rest)
			}
		})
	}
}

// A stand-in for Python reports one version, while the real one does the work.
func TestTorchVersionIsInTheKey(t *testing.T) {
	t.Parallel()
	l, text := newTorchLab(t, "import torch\nbuild = lambda: torch.nn.Linear(2, 1)")
	text, _, _ = strings.Cut(text, "solvers:")
	reporting := func(answer string) {
		const script = "#!/bin/sh\necho a greeting\ncase \"$3\" in *find_spec*) %s;; esac\nexec %q \"$@\"\n"
		l.write("bin/python", fmt.Appendf(nil, script, answer, stagetest.Python(t)))
		must(0, os.Chmod(filepath.Join(l.dir, "bin/python"), 0o777))
	}
	reporting("")
	l.run(text, "models.net.python=bin/python")
	for answer, message := range map[string]string{
		"echo torch==9.0.0; exit": "the run began with PyTorch 9.0.0", // so it was not served from the cache
		"echo torch==2.1.0; exit": "2.3 or later is needed",
		"exit":                    "has no PyTorch",
		"echo broken >&2; exit 3": "does not run as Python: exit status 3\nbroken",
	} {
		reporting(answer)
		l.refuses(message, text, "models.net.python=bin/python")
	}
}
