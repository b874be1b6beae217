package model

import (
	"cmp"
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Task is what a network is built for. At check, a size that is not known yet is zero.
type Task struct {
	Width   int        // of a row
	Shape   data.Shape // of a row, if it is an image
	Flat    bool       // The rows are known not to be images.
	Outputs int
	Loss    nn.Loss
	// Examples holds the training rows, for a network that can only be known by trying it. At check there are none.
	Examples data.Examples
}

// cifar10 is NAS-Bench-201's own task. It fills in for a model that is looked at without data.
var cifar10 = Task{Width: 3 * 32 * 32, Shape: data.Shape{Planes: 3, Height: 32, Width: 32}, Outputs: 10}

// TaskOf returns the task of learning some examples.
func TaskOf(examples data.Examples, loss nn.Loss) Task {
	shape := examples.Inputs.Shape()
	return Task{
		Width:    examples.Inputs.Width,
		Shape:    shape,
		Flat:     shape.Size() == 0,
		Outputs:  loss.Outputs(examples.Classes),
		Loss:     loss,
		Examples: examples,
	}
}

// DeclaredTask reads the parameters shape, which may be empty, and outputs.
func DeclaredTask(shape []int, outputs int) (Task, error) {
	switch len(shape) {
	case 0:
		return Task{Outputs: outputs}, nil
	case 1:
		return Task{Width: shape[0], Flat: true, Outputs: outputs}, nil
	case 3:
		image := data.Shape{Planes: shape[0], Height: shape[1], Width: shape[2]}
		return Task{Width: image.Size(), Shape: image, Outputs: outputs}, nil
	}
	return Task{}, registry.Faultf("shape", "expected [width] or [planes, height, width], not %d numbers", len(shape))
}

// Input returns the shape of the task's rows, to start a graph with.
func (t Task) Input() graph.Shape {
	if t.Flat {
		return graph.Flat(t.Width)
	}
	return graph.Image(t.Shape.Planes, t.Shape.Height, t.Shape.Width)
}

// knowsLayout reports whether it is known yet if the rows are images.
func (t Task) knowsLayout() bool { return t.Flat || t.Shape.Size() > 0 }

// agrees compares a declared task, if there is one, with as much as is known of the real one.
func (t Task) agrees(actual Task) error {
	if t.Outputs == 0 {
		return nil
	}
	if actual.knowsLayout() && !t.Input().Fits(actual.Input()) {
		return fmt.Errorf("its shape is %v, but the rows are %v", t.Input(), actual.Input())
	}
	if actual.Outputs > 0 && actual.Outputs != t.Outputs {
		return fmt.Errorf("it has outputs: %d, but the loss needs %d", t.Outputs, actual.Outputs)
	}
	return nil
}

// or takes another task's shape and outputs, where this one has none.
func (t Task) or(other Task) Task {
	if t.Width == 0 {
		t.Width = other.Width
		t.Shape = other.Shape
		t.Flat = other.Flat
	}
	t.Outputs = cmp.Or(t.Outputs, other.Outputs)
	return t
}
