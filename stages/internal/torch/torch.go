// Package torch holds the model that is any PyTorch module. Start at declare, which keys the user's files, and then at
// module.Build, which a solver calls. Package worker talks to Python.
package torch

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/external"
	"github.com/boundlab/boundlab/stages/internal/torch/worker"
	"github.com/boundlab/boundlab/stages/model"
)

// Model declares a torch.nn.Module.
var Model = registry.DefineValue(registry.About{
	Section: registry.Models,
	Name:    "torch",
	Doc: "Any torch.nn.Module, which build(**args) in a Python file returns. It needs PyTorch 2.3 or later. Its " +
		"forward gets a batch of rows as floating-point numbers, flat or as planes × height × width, and returns a " +
		"row of outputs for each. Steps are in train mode, with dropout seeded, and all else is in eval mode. Frozen " +
		"weights are left out of gradients. Only run, lock and verify load the file.",
	Example: "file: model.py, build: Net, args: {width: 6}",
	Gives: model.Gives(registry.Gives{
		model.Hessian:   "",
		model.OneMode:   "without batch norm or dropout",
		model.Kernels:   ownScores,
		model.OwnScores: ownScores,
	}),
}, params{Device: "cpu", Python: "python3", Threads: 2}, declare)

const ownScores = "if any batch norm keeps running statistics"

type params struct {
	File    *registry.File  `param:"file,required" doc:"A Python file. The key covers the source files in its folder and below, and PyTorch's version."`
	Build   string          `param:"build,required" doc:"The parameter build, as the spec gives it."`
	Args    any             `param:"args" doc:"Its keyword arguments. Text in them that names a file or a folder puts its content in the key too."`
	Files   []registry.File `param:"files" match:"**" doc:"Other files and folders that the module depends on, such as weights whose path is written in the code."`
	Weights *registry.File  `param:"weights" doc:"Initial weights in place of those that build gives: a whole state_dict as a safetensors file."`
	Seed    int             `param:"seed" doc:"Seeds PyTorch before build is called."`
	Device  string          `param:"device" doc:"Where PyTorch computes, such as cuda or cuda:1."`
	Python  interpreter     `param:"python" doc:"A Python that has PyTorch: a program on the PATH, or a path."`
	Threads int             `param:"threads" min:"1" max:"1024" doc:"How many threads PyTorch computes on, whatever --jobs is, since its rounding depends on them. Raise it for one large run."`
}

// Check implements registry.Checker.
func (p *params) Check() error {
	_, isMapping := p.Args.(map[string]any)
	if p.Args != nil && !isMapping {
		return registry.Faultf("args", "give a mapping of keyword arguments, as in {width: 64}")
	}
	if p.Python == "" {
		return registry.Faultf("python", "name a Python, or leave this out for python3")
	}
	if filepath.Ext(p.File.Path) != ".py" {
		return registry.Faultf("file", "name the .py file that builds the module; saved weights go in weights")
	}
	return nil
}

// Lacks implements model.Lacker. It leaves OneMode to the blueprint, since only the user's code can tell.
func (*params) Lacks(ability registry.Ability) string {
	switch ability {
	case model.Limit, model.Chain, model.PlainChain, model.DenseLayers:
		return "is a torch model, whose layers are not known"
	}
	return ""
}

// NamedFiles implements registry.FileNamer.
func (p *params) NamedFiles(folder string) []*registry.File {
	// The module depends on the same files as the command that runs its file would.
	named := external.NamedFiles(folder, []string{"python", p.File.Written}, p.Args)
	isParameter := func(file *registry.File) bool { return file.Written == p.File.Written }
	return slices.DeleteFunc(named, isParameter) // The file is in the key already.
}

// Dependency implements registry.Dependent.
func (p *params) Dependency() registry.Dependency { return p.Python }

// An interpreter is a Python as the spec names it.
type interpreter string

// in returns the Python that a spec in some folder means. A bare name is left for the PATH.
func (i interpreter) in(folder string) worker.Python {
	program := string(i)
	if strings.ContainsAny(program, `/\`) {
		program = locate(folder, program)
	}
	return worker.Python{Program: program, Folder: folder}
}

// Version implements registry.Dependency.
func (i interpreter) Version(ctx context.Context, folder string) (string, error) {
	version, err := i.in(folder).TorchVersion(ctx)
	if err != nil {
		return "", registry.Faultf("python", "%v", err)
	}
	return "PyTorch " + version, nil
}

// locate returns the absolute path of what a spec in some folder names.
func locate(folder, written string) string {
	// Abs fails only if the working folder is gone, which opening the file then reports.
	path, _ := filepath.Abs(external.Locate(folder, written))
	return path
}

type row struct {
	Build      string `column:"build" doc:"As given."`
	Parameters *int   `column:"parameters" doc:"Trainable weights, or NULL if lazy layers take their sizes from the data."`
}

// declare builds the module once, so that a mistake in the file is reported here and not by every solver.
func declare(job *registry.Job, p *params) (*module, []row, error) {
	args := json.RawMessage("{}")
	if p.Args != nil {
		args, _ = json.Marshal(p.Args) // A spec holds only what JSON can.
	}
	initial, err := model.NewInitial(p.Seed, p.Weights)
	if err != nil {
		return nil, nil, err
	}
	m := &module{
		Recipe: worker.Recipe{
			File: p.File.Written, Build: p.Build, Args: args, Seed: p.Seed, Device: p.Device, Threads: p.Threads,
		},
		Python:  p.Python,
		Version: job.Installed,
		Files:   newKeyedFiles(job.Files, p.Weights),
		Initial: initial,
	}
	pool, err := m.pool(job)
	if err != nil {
		return nil, nil, err
	}
	parameters, err := pool.Count(p.Weights != nil)
	return m, []row{{p.Build, parameters}}, err
}
