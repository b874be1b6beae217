package slurm

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

const (
	programName = "boundlab"
	planName    = "plan.json"
)

// A plan is all that an array's tasks need. Later edits to the spec do not reach them.
type plan struct {
	Program       string // the executable's digest
	Folder, Cache string
	Remote        string // A task finds the credentials in its own environment.
	Path, Text    string
	Overrides     []string
	Cores         int
	Bundles       []assignment
}

// An assignment is the jobs of one array task.
type assignment struct {
	Indices []int
	Keys    []string
}

func assign(tasks []*runner.Task) (a assignment) {
	for _, task := range tasks {
		a.Indices = append(a.Indices, task.Index)
		a.Keys = append(a.Keys, task.Key)
	}
	return a
}

// write makes an array's folder. The program is copied beside it, where the nodes can see it and no rebuild changes it.
func (p plan) write(dir string) (array string, err error) {
	program := filepath.Join(dir, programName)
	if _, absent := os.Stat(program); absent != nil {
		if err := copyProgram(program); err != nil {
			return "", err
		}
	}
	content, _ := json.Marshal(p)
	array = filepath.Join(dir, time.Now().Format("20060102-150405.000000"))
	return array, errors.Join(os.Chmod(program, 0o755), cache.Publish(filepath.Join(array, planName), content))
}

func copyProgram(to string) error {
	self, _ := os.Executable()
	content, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return cache.Publish(to, content)
}

func readPlan(array string) (p plan, err error) {
	content, err := os.ReadFile(filepath.Join(array, planName))
	if err == nil {
		err = json.Unmarshal(content, &p)
	}
	return p, err
}

func failurePath(array, key string) string { return filepath.Join(array, key+".failed") }
