package torch

import (
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/torch/worker"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A module is the stage's value. Its paths are as the spec has them, so that a project can be moved.
type module struct {
	Recipe  worker.Recipe
	Python  interpreter
	Version string // of PyTorch, as the key has it
	Files   keyedFiles
	Initial model.Initial
}

const (
	// workerBytes is what a Python that has imported PyTorch takes.
	workerBytes = 400 << 20
	// mostWorkers limits the memory and the start-up time of a job on many cores.
	mostWorkers = 8
)

// pool returns workers that end with the job.
func (m *module) pool(job *registry.Job) (*worker.Pool, error) {
	pool := &worker.Pool{Context: job.Context, Python: m.Python.in(job.Folder), Recipe: m.Recipe, Size: 1}
	pool.Recipe.File = locate(job.Folder, m.Recipe.File)
	if m.Recipe.OnCPU() {
		pool.Size = min(max(1, job.Threads/m.Recipe.Threads), mostWorkers)
	}
	pool.Verify = func(version string, imported []string) error {
		if "PyTorch "+version != m.Version {
			return fmt.Errorf("%s has PyTorch %s here, and the run began with %s", m.Python, version, m.Version)
		}
		return m.Files.verify(job.Folder, imported)
	}
	pool.Printed = func(output string) { job.Log.Debug("torch", "file", m.Recipe.File, "output", output) }
	job.Defer(pool.Close)
	return pool, job.Reserve(workerBytes, "--jobs")
}

// Build implements model.Network.
func (m *module) Build(job *registry.Job, task model.Task) (model.Blueprint, error) {
	pool, err := m.pool(job)
	if err != nil {
		return model.Blueprint{}, err
	}
	given := m.Initial.Given != nil
	built, err := worker.Open(pool, task.Examples, task.Loss, !given)
	if err != nil {
		return model.Blueprint{}, err
	}
	if given {
		built.Start, err = m.Initial.Arranged(built.Tensors)
		if err != nil {
			return model.Blueprint{}, err
		}
	}
	return model.Blueprint{
		Float32:       func() nn.Network[float32] { return worker.New[float32](built) },
		Float64:       func() nn.Network[float64] { return worker.New[float64](built) },
		Tensors:       built.Tensors,
		Description:   map[string]any{"use": "torch", "file": m.Recipe.File, "build": m.Recipe.Build, "args": m.Recipe.Args},
		Given:         given,
		Opaque:        true,
		Kinked:        built.Kinked,
		TwoModes:      built.TwoModes,
		ScoresBatches: built.ScoresBatches,
		NoKernels:     built.ScoresBatches,
		BatchNorms:    built.BatchNorms,
	}, nil
}
