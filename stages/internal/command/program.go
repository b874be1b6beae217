package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/datasets"
	"github.com/boundlab/boundlab/stages/internal/external"
)

// A program is what to start, and what to hand it.
type program struct {
	RunWith []string                              `param:"run_with,required" doc:"The program and its arguments. No shell reads them. The key covers the files and folders that they name, and the source files in the script's folder and below."`
	Params  any                                   `param:"params" doc:"Anything, passed on as JSON. Text in it that names a file or a folder puts its content in the key too."`
	Inputs  []registry.Named[registry.Input[any]] `param:"inputs" doc:"Datasets, models or solvers to hand over, as a list or under names of your choice."`
	Files   []registry.File                       `param:"files" match:"**" doc:"Other files and folders that the result depends on, such as data whose path is written in the script."`
}

func (p *program) check() error {
	// A lone path may have spaces in it, but a lone name with words after it is a command line.
	words := strings.Fields(strings.Join(p.RunWith, " "))
	if len(p.RunWith) == 1 && len(words) > 1 && !strings.Contains(words[0], "/") {
		return registry.Faultf("run_with", "no shell splits it, so write a list: [%s]", strings.Join(words, ", "))
	}
	for _, input := range p.Inputs {
		if dataset.FactsOf(registry.Input[*dataset.Dataset](input.Value)).Unlabelled {
			return registry.Faultf("inputs", "%s has no label or target: hand over its rows with from", input.Value.Stage)
		}
	}
	return nil
}

// NamedFiles implements registry.FileNamer.
func (p *program) NamedFiles(folder string) []*registry.File {
	return external.NamedFiles(folder, p.RunWith, p.Params)
}

// A request is the JSON that the program reads.
type request struct {
	Params     any               `json:"params"`
	Inputs     map[string]any    `json:"inputs"`
	Tables     map[string]string `json:"tables"`
	Output     string            `json:"output"`
	TestOutput string            `json:"test_output"`
}

// run hands the program its inputs and some whole tables, and returns its files. Test is nil if it wrote none.
func (p *program) run(job *registry.Job, tables []registry.Source) (output, test *datasets.Content, err error) {
	dir, err := os.MkdirTemp("", "boundlab-command")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	r, err := p.request(job, dir, tables)
	if err != nil {
		return nil, nil, err
	}
	stdin, err := json.Marshal(r)
	if err != nil {
		return nil, nil, err
	}
	if err := p.execute(job, stdin); err != nil {
		return nil, nil, err
	}
	content, err := os.ReadFile(r.Output)
	if err != nil {
		return nil, nil, fmt.Errorf("%s wrote no file at the path in its request's \"output\"", p)
	}
	output = &datasets.Content{Name: "the program's output", Bytes: content}
	if content, err := os.ReadFile(r.TestOutput); err == nil {
		test = &datasets.Content{Name: "the program's test output", Bytes: content}
	}
	return output, test, nil
}

// request writes the program's inputs to a folder, and returns the request that names them.
func (p *program) request(job *registry.Job, dir string, tables []registry.Source) (request, error) {
	r := request{
		Params:     p.Params,
		Inputs:     map[string]any{},
		Tables:     map[string]string{},
		Output:     filepath.Join(dir, "output.parquet"),
		TestOutput: filepath.Join(dir, "test.parquet"),
	}
	if r.Params == nil {
		r.Params = object{}
	}
	h := &handover{job: job, dir: dir}
	for _, input := range p.Inputs {
		r.Inputs[input.Name] = h.input(input.Value)
	}
	for _, source := range tables {
		r.Tables[source.Name] = h.table(source.Table)
	}
	return r, h.err
}

func (p *program) String() string { return strings.Join(p.RunWith, " ") }

// execute runs the program to its end.
func (p *program) execute(job *registry.Job, stdin []byte) error {
	var stdout, stderr external.Tail
	command := exec.CommandContext(job.Context, p.RunWith[0], p.RunWith[1:]...)
	command.Dir = job.Folder
	command.Stdin = bytes.NewReader(stdin)
	command.Stdout, command.Stderr = &stdout, &stderr
	command.WaitDelay = external.WaitDelay
	err := external.Run(command)
	job.Log.Debug("command", "run_with", p.String(), "stdout", stdout.String(), "stderr", stderr.String())
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return stderr.Errorf("%s: %v", p, err)
}
