// Package worker makes an nn.Network of a PyTorch module.
// The module lives in Python processes, called workers, whose code is embedded here.
//
// Start at Open, which tries the module on a few rows, and at New. A network's questions (view.go) borrow a worker
// from the Pool, bring its contents up to date (contents.go), and call a method of serve.py over pipes (process.go).
package worker

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/stages/internal/external"
)

var (
	//go:embed start.py
	startScript string
	//go:embed version.py
	versionScript string
	//go:embed boundlab_worker/*.py
	modules embed.FS
)

// sources returns the worker's modules as start.py reads them, each after those that it imports.
func sources() []byte {
	const names = "__init__ wire recipe network rows anatomy survey tangent hessian descent serve"
	var all [][2]string // Each is a module's name and its source.
	for name := range strings.FieldsSeq(names) {
		source, _ := modules.ReadFile("boundlab_worker/" + name + ".py") // It is embedded.
		module := strings.TrimSuffix("boundlab_worker."+name, ".__init__")
		all = append(all, [2]string{module, string(source)})
	}
	line, _ := json.Marshal(all) // It holds only text.
	return append(line, '\n')
}

// A Python is an interpreter, and the folder that it runs in.
type Python struct{ Program, Folder string }

// settings go before the user's environment, which can so override them.
var settings = []string{
	// Idle threads soon sleep, since other jobs need the cores.
	"KMP_BLOCKTIME=1", "GOMP_SPINCOUNT=20000",
	// glibc would hand each large array back to the system, and fault it in again at the next step.
	"MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=536870912",
	// cuBLAS repeats its results only with a workspace of fixed size.
	"CUBLAS_WORKSPACE_CONFIG=:4096:8",
}

func (p Python) command(ctx context.Context, script string) *exec.Cmd {
	command := exec.CommandContext(ctx, p.Program, "-B", "-c", script)
	command.Dir = p.Folder
	command.Env = slices.Concat(settings, os.Environ())
	// The order of a set of names may decide the order of layers or of a sum.
	command.Env = append(command.Env, "PYTHONHASHSEED=0", "PYTHONUNBUFFERED=1", "PYTHONIOENCODING=utf-8")
	command.WaitDelay = external.WaitDelay
	return command
}

var (
	versionLine = regexp.MustCompile(`(?m)^torch==(\S+)`)
	tooOld      = regexp.MustCompile(`^([01]|2\.[0-2])\.`)
)

// TorchVersion finds PyTorch's version without importing it.
func (p Python) TorchVersion(ctx context.Context) (string, error) {
	var stdout, stderr external.Tail
	command := p.command(ctx, versionScript)
	command.Stdout, command.Stderr = &stdout, &stderr
	err := external.Run(command)
	found := versionLine.FindStringSubmatch(stdout.String())
	switch {
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s was not found: install Python and PyTorch, or name a Python that has it", p.Program)
	case err != nil:
		return "", stderr.Errorf("%s does not run as Python: %v", p.Program, err)
	case found == nil:
		return "", fmt.Errorf("%s has no PyTorch: run %[1]s -m pip install torch, or name a Python that has it", p.Program)
	case tooOld.MatchString(found[1]):
		return "", fmt.Errorf("%s has PyTorch %s, and 2.3 or later is needed", p.Program, found[1])
	}
	return found[1], nil
}
