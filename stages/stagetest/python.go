package stagetest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/boundlab/boundlab/stages/internal/torch/worker"
)

var find = sync.OnceValues(func() (string, error) {
	python := worker.Python{Program: cmp.Or(os.Getenv("BOUNDLAB_TEST_PYTHON"), "python3")}
	_, err := python.TorchVersion(context.Background())
	return python.Program, err
})

// Python returns a Python that has PyTorch, or else skips the test and says so.
func Python(t *testing.T) string {
	t.Helper()
	python, err := find()
	if err != nil {
		fmt.Printf("%s is skipped: set BOUNDLAB_TEST_PYTHON to a Python with PyTorch, as .ci/run does\n", t.Name())
		t.Skip(err)
	}
	return python
}

// Net is a model.py whose class Net takes a width, and gives one output.
const Net = `
from torch import nn

class Net(nn.Sequential):
    def __init__(self, width):
        super().__init__(nn.LazyLinear(width), nn.Tanh(), nn.Linear(width, 1))
`
