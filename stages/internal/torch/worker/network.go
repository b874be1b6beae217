package worker

import (
	"fmt"
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A network is a module in one precision. Its state is the list of its tensors as it stands.
type network[T linalg.Float] struct {
	*Module
	start     []T
	trainable int
}

// New returns the module as a network, which is also an nn.Descender and an nn.PathSummer.
// Its views are nn.KernelView, nn.StepView and nn.CurvedView.
func New[T linalg.Float](m *Module) nn.Network[T] {
	trainable, _ := m.sizes()
	return &network[T]{Module: m, start: linalg.Convert[T](m.Start), trainable: trainable}
}

func (n *network[T]) Start() []T                               { return n.start }
func (n *network[T]) Trainable() int                           { return n.trainable }
func (n *network[T]) Weights(_ linalg.Parallel, state []T) []T { return slices.Clone(state) }
func (n *network[T]) State(weights []float64) []T              { return linalg.Convert[T](weights) }

func (n *network[T]) On(_ linalg.Parallel, examples data.Examples) nn.View[T] {
	return &view[T]{n, examples}
}

// chunk is how many rows go through the module at a time.
func (n *network[T]) chunk() int {
	rowBytes := int(linalg.Bytes[T](max(1, n.Activations)))
	return max(1, n.Limits.Pass/rowBytes)
}

// These estimate how many copies of a state a gradient takes, as messages, arrays and gradients.
const (
	statesInGo     = 3
	statesInWorker = 5
)

// Footprint includes a worker's memory, unless that is on another device.
func (n *network[T]) Footprint(rows int) nn.Footprint {
	state := linalg.Bytes[T](len(n.start))
	if !n.pool.Recipe.OnCPU() {
		return nn.Footprint{State: state, Gradient: statesInGo * state}
	}
	together := rows // Rows see each other in a step with batch norm.
	if !n.TwoModes {
		together = min(rows, n.chunk())
	}
	view := linalg.Bytes[T](rows * n.trial.Inputs.Width)
	pass := linalg.Bytes[T](2 * together * n.Activations) // It holds the activations and their gradients.

	// A kernel holds a block of the rows' gradients, a band of a quarter as many, and one chunk as it is computed.
	// Its result is in the worker too, twice while it is mirrored.
	block := min(linalg.Bytes[T](rows*n.trainable), int64(n.Limits.Gradients))
	chunk := min(block, int64(n.Limits.Pass))
	return nn.Footprint{
		State:    state,
		View:     view,
		Gradient: view + (statesInGo+statesInWorker)*state + pass,
		Kernel:   block + block/4 + chunk + linalg.Bytes[T](2*rows*rows),
	}
}

// withWorker lends work a worker that is prepared for the network. It panics with an nn.Failure if there is no answer.
func (n *network[T]) withWorker(work func(*process) error) {
	err := n.pool.withWorker(func(p *process) error {
		if p.network != n {
			if err := n.requireExactIntegers(); err != nil {
				return err
			}
			n.prepare(p)
		}
		return work(p)
	})
	if err != nil {
		panic(nn.Failure{Err: err})
	}
}

// exactIntegers is where float64 starts to skip whole numbers.
const exactIntegers = 1 << 53

// requireExactIntegers refuses an integer buffer that a state would round.
func (n *network[T]) requireExactIntegers() error {
	rest := n.Module.Start
	for _, tensor := range n.Tensors {
		values := rest[:tensor.Size()]
		rest = rest[tensor.Size():]
		if !tensor.Whole {
			continue
		}
		for _, x := range values {
			if math.Abs(x) >= exactIntegers {
				return fmt.Errorf("%s holds %.3g, which is too large for a state: "+
					"register it with persistent=False", tensor.Name, x)
			}
			if float64(T(x)) != x {
				return fmt.Errorf("%s holds %.0f, which float32 would round: set precision: float64, "+
					"or register it with persistent=False", tensor.Name, x)
			}
		}
	}
	return nil
}

// SumOfPaths implements nn.PathSummer.
func (n *network[T]) SumOfPaths(_ linalg.Parallel, state []T) float64 {
	sum := make([]float64, 1)
	n.withWorker(func(p *process) error {
		n.setState(p, state)
		return p.fetch("paths", nil, bytesOf(sum))
	})
	return sum[0]
}

// Descends implements nn.Descender. Even on the CPU, a step then costs no copy of the state.
func (n *network[T]) Descends(rule nn.Rule) bool {
	return rule.Name == "gradient_descent" || rule.Name == "adam"
}

// Descend implements nn.Descender. It sends each batch while the worker is still busy with the one before.
func (n *network[T]) Descend(_ linalg.Parallel, steps nn.Steps[T]) {
	n.withWorker(func(p *process) error {
		n.setState(p, steps.State)
		n.setSlots(p, steps.Slots)
		for i, batch := range steps.Batches {
			step := steps.First + i
			p.tell("step", arguments{
				"rows":     n.pick(p, batch),
				"seed":     stepSeed(steps.Seed, step),
				"rule":     steps.Rule.Name,
				"settings": steps.Rule.Settings,
				"number":   step + 1,
				"rate":     steps.Rates[i],
				"measure":  steps.Lengths != nil,
			})
			if p.questions.Flush() != nil {
				break // The answer says why.
			}
		}
		state, slots := bytesOf(steps.State), bytesOf(steps.Slots)
		err := p.fetch("stepped", nil, state, slots, bytesOf(steps.Lengths))
		p.state = append(p.state[:0], state...)
		p.slots = append(p.slots[:0], slots...)
		return err
	})
}

// stepSeed seeds the dropout of one step.
func stepSeed(seed, step int) int64 { return data.Random("dropout", seed, step).Int64() }
