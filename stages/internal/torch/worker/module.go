package worker

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Module is a pool's module, with the sizes of some data and what a trial on a few of its rows has shown.
type Module struct {
	// Tensors is its state_dict: the trainable weights, and then the buffers and frozen weights.
	Tensors  []nn.Tensor
	Kinked   bool
	TwoModes bool `json:"two_modes"`
	// ScoresBatches says that it has batch norm without running statistics, so that rows see each other in scores too.
	ScoresBatches bool `json:"scores_batches"`
	// BatchNorms lists those that eval mode runs.
	BatchNorms []nn.BatchNorm `json:"batch_norms"`
	// Activations counts the numbers that a backward pass keeps for each row.
	Activations int
	// Start lists the initial values of the tensors, one after another.
	Start []float64 `json:"-"`
	// Limits is what a worker may use, which decides how work is cut and so how it rounds.
	Limits Limits `json:"-"`

	pool  *Pool
	trial data.Examples
	loss  nn.Loss
}

// Limits bound the parts of a worker's memory, in bytes.
type Limits struct {
	Pass      int // the activations of a chunk of rows, and likewise their gradients
	Gradients int // the rows' gradients that a kernel holds
	Rows      int // the rows of data that are kept, unless one question has more
}

// A processor is quickest on chunks that are not far larger than its cache, and a GPU on large ones.
var (
	cpuLimits = Limits{Pass: 64 << 20, Gradients: 1 << 30, Rows: 1 << 30}
	gpuLimits = Limits{Pass: 1 << 30, Gradients: 2 << 30, Rows: 2 << 30}
)

// trialRows is how many rows a module is tried on: enough to show whether they affect each other.
const trialRows = 4

// Open builds the pool's module for some examples. It leaves Start to the caller unless withStart is set.
// A pool serves one Module.
func Open(pool *Pool, examples data.Examples, loss nn.Loss, withStart bool) (*Module, error) {
	positions := make([]int, trialRows)
	for i := range positions {
		positions[i] = i * examples.Len() / trialRows
	}
	m := &Module{Limits: gpuLimits, pool: pool, trial: examples.Pick(positions), loss: loss}
	if pool.Recipe.OnCPU() {
		m.Limits = cpuLimits
	}
	return m, pool.withWorker(func(p *process) error {
		m.setTask(p)
		if err := p.ask("survey", arguments{"with_weights": withStart}, m); err != nil {
			return err
		}
		if !withStart {
			return nil
		}
		trainable, fixed := m.sizes()
		m.Start = make([]float64, trainable+fixed)
		return p.read(bytesOf(m.Start))
	})
}

// sizes counts the entries of the trainable tensors, and of the others.
func (m *Module) sizes() (trainable, fixed int) {
	for _, tensor := range m.Tensors {
		if tensor.Fixed {
			fixed += tensor.Size()
		} else {
			trainable += tensor.Size()
		}
	}
	return trainable, fixed
}

func (m *Module) outputs() int { return m.loss.Outputs(m.trial.Classes) }

// setTask sends the trial rows and the loss.
func (m *Module) setTask(p *process) {
	shape := []int{m.trial.Inputs.Width}
	if image := m.trial.Inputs.Shape(); image.Size() > 0 {
		shape = image.Extents()
	}
	task := arguments{"shape": shape, "targets": m.targets(m.trial), "outputs": m.outputs(), "loss": m.loss}
	p.tell("set_task", task, bytesOf(data.Matrix[float64](nil, m.trial, 1).Data))
}

// targets returns them as the worker's losses take them, with two classes as −1 and +1 if there is one output.
func (m *Module) targets(examples data.Examples) []float64 {
	targets := slices.Clone(examples.Targets)
	if examples.Classes == 2 && m.outputs() == 1 {
		for i := range targets {
			targets[i] = examples.Sign(i)
		}
	}
	return targets
}
