package command

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/solver"
)

// An object is one of JSON.
type object = map[string]any

// A handover writes a program's inputs to files, and describes them. It keeps its first error.
type handover struct {
	job   *registry.Job
	dir   string
	files int // counts them, to name the next
	err   error
}

// failed notes an error, and reports whether there has been any.
func (h *handover) failed(err error) bool {
	h.err = cmp.Or(h.err, err)
	return h.err != nil
}

// file writes one, and returns its path.
func (h *handover) file(extension string, content []byte) string {
	h.files++
	path := filepath.Join(h.dir, fmt.Sprint("input-", h.files, extension))
	h.failed(os.WriteFile(path, content, 0o600))
	return path
}

func (h *handover) table(table *results.Table) string {
	content, err := table.Parquet(nil)
	h.failed(err)
	return h.file(".parquet", content)
}

// input describes another stage's value. One of a kind that is not known here goes as its own JSON.
func (h *handover) input(input registry.Input[any]) any {
	value, err := input.Load(h.job)
	if h.failed(err) {
		return nil
	}
	switch v := value.(type) {
	case *dataset.Dataset:
		return h.dataset(registry.Input[*dataset.Dataset](input))
	case *solver.Run:
		return h.run(registry.Input[*solver.Run](input))
	case *solver.Regression:
		return object{"data": h.dataset(v.Data), "model": kernel(v.Kernel), "lambda": v.Lambda, "beta": v.Beta}
	case *model.Kernel:
		return kernel(v.Kernel)
	}
	return value
}

func kernel(k rkhs.Kernel) object {
	return object{"use": k.Family, "length": k.Lengths}
}

func (h *handover) dataset(input registry.Input[*dataset.Dataset]) object {
	d, err := dataset.Open(h.job, input)
	if h.failed(err) {
		return nil
	}
	described := object{
		"train": h.examples(d.Train), "test": h.examples(d.Test), "classes": d.Classes, "features": d.Features,
	}
	shape := d.Train.Inputs.Shape()
	if shape.Size() > 0 {
		described["image"] = shape.Extents()
	}
	return described
}

// bytesPerFeature covers five copies in float64: the matrix, its transpose, the table, and Parquet's buffers and file.
const bytesPerFeature = 5 * 8

// examples writes the columns x1, x2, …, then y, and then any gradients as g1, g2, ….
// It returns the file's path, or nil if there are no examples.
func (h *handover) examples(e data.Examples) any {
	if e.Len() == 0 {
		return nil
	}
	err := h.job.Reserve(bytesPerFeature*int64(e.Len())*int64(e.Inputs.Width), "n or n_test")
	if h.failed(err) {
		return nil
	}
	table := &results.Table{}
	add := func(name string, kind results.Type, values []float64) {
		c := table.Add(results.Field{Name: name, Type: kind})
		for _, x := range values {
			c.Append(x)
		}
	}
	// These are transposed, and so have a row for each of the table's columns.
	x := data.Matrix[float64](h.job.For, e, 1).T().Clone()
	observed := e.Observations().T().Clone()
	for m := range x.Rows {
		add(fmt.Sprint("x", m+1), results.Float, x.Row(m))
	}
	if e.Classes > 0 {
		add("y", results.Int, e.Targets)
	} else {
		add("y", results.Float, e.Targets)
	}
	for m := 1; m < observed.Rows; m++ {
		add(fmt.Sprint("g", m), results.Float, observed.Row(m))
	}
	return h.table(table)
}

// run describes a training run, and writes the weights at each of its checkpoints.
func (h *handover) run(input registry.Input[*solver.Run]) object {
	t, err := solver.Open(h.job, input)
	if h.failed(err) {
		return nil
	}
	var checkpoints []object
	for at, score := range t.Scores.Train[:len(t.States)] {
		if at == 0 && t.Startless {
			continue
		}
		time := 0.0
		if at > 0 {
			time = results.Round(t.Schedule.Checkpoints[at-1])
		}
		checkpoints = append(checkpoints, object{
			"t":          time,
			"train_loss": score.Loss,
			"test_loss":  t.TestLoss(at),
			"weights":    h.file(".safetensors", t.Safetensors(t.Weights(at), true)),
		})
	}
	return object{
		"data":         h.dataset(t.Run.Data),
		"model":        t.Description,
		"loss":         t.Loss,
		"label_coding": labelCoding(t.Loss, len(t.Classes)),
		"precision":    t.Precision(),
		"outcome":      t.Outcome,
		"checkpoints":  checkpoints,
	}
}

// labelCoding says what the loss compares the outputs with.
func labelCoding(loss nn.Loss, classes int) string {
	switch {
	case classes == 0:
		return "number"
	case loss.Outputs(classes) == 1:
		return "sign"
	}
	return "one_hot"
}
