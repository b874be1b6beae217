// Package analysis holds the stages that check a run, or turn tables into others.
package analysis

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/lpk"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/train"
	"github.com/boundlab/boundlab/stages/solver"
)

// KernelMachine checks Theorems 2 and 4 of Chen et al. (2023).
var KernelMachine = registry.Define(registry.About{
	Section: registry.Analyses, Name: "kernel_machine",
	Doc: "A run's losses beside the kernel machine that should equal them (Chen et al., 2023, Theorems 2 and 4). It " +
		"integrates the kernel, so on a flow its residual measures the numerical error of the solver and the kernel " +
		"together.",
	Example: "run: flow, rows: 2, matrix: true",
	Asks:    machineAsks,
	More:    []*results.Table{results.Rows[influenceRow]("influence", nil), results.Rows[kernelRow]("kernel", nil)},
}, machineParams{Rows: 5}, runMachine)

var machineAsks = []registry.Ability{model.Kernels, solver.Path, solver.GradientPath}

type machineParams struct {
	Run    registry.Input[*solver.Run] `param:"run,required" doc:"The solver to explain."`
	Rows   int                         `param:"rows" min:"1" doc:"How many of the first training rows, and of the first test rows, to follow."`
	Matrix bool                        `param:"matrix" doc:"Also write the table kernel, which has n² rows."`
}

func (p *machineParams) Check() error {
	return solver.FactsOf(p.Run).Require(machineAsks...)
}

func (p *machineParams) Tables(declared []*results.Table) []*results.Table {
	if p.Matrix {
		return declared
	}
	return declared[:2]
}

type followed struct {
	solver.Time
	Split string `column:"split,key" doc:"train or test."`
	Row   int    `column:"row,key" doc:"The row in its split, from 0."`
}

type machineRow struct {
	followed
	Loss     float64 `column:"loss" doc:"The network's loss on the row."`
	Machine  float64 `column:"kernel_machine" noise:"1e-4" doc:"ℓ(w₀, z) − Σ over intervals of the mean of K(z, z_i) over the batch."`
	Residual float64 `column:"residual" noise:"1e-3" doc:"loss − kernel_machine."`
}

type influenceRow struct {
	followed
	TrainRow  int     `column:"train_row,key" doc:"A training row, from 0."`
	Influence float64 `column:"influence" doc:"Its share of the sum at the last checkpoint. A positive one lowered the loss."`
	ID        *string `column:"id" doc:"The followed row's id, if its table has one."`
	TrainID   *string `column:"train_id" doc:"The training row's name, if the table has an id."`
}

type kernelRow struct {
	solver.Time
	Row    int     `column:"row,key" doc:"A training row."`
	Other  int     `column:"other_row,key" doc:"The second training row of the pair."`
	Kernel float64 `column:"kernel" doc:"K between them, from the start to the last checkpoint."`
}

func runMachine(job *registry.Job, p *machineParams) ([]machineRow, error) {
	t, err := solver.Open(job, p.Run)
	if err != nil {
		return nil, err
	}
	if err := t.Facts().Require(machineAsks...); err != nil {
		return nil, err
	}
	return solver.Replay(job, t, p, explain[float32], explain[float64])
}

func explain[T linalg.Float](
	job *registry.Job, t *solver.Training, run train.Run[T], p *machineParams,
) (rows []machineRow, err error) {
	n := t.Train.Len()
	seen := t.Train.Slice(0, p.Rows)
	examples := seen.Join(t.Test.Slice(0, p.Rows))
	cells := examples.Len() * n
	if p.Matrix {
		cells += n * n
	}
	const cellBytes = 400 // A cell becomes a row, then a table, and then a cache entry.
	if err := job.Reserve(cellBytes*int64(cells), "rows or n, or leave out matrix"); err != nil {
		return nil, err
	}
	machine, err := lpk.KernelMachine(job.For, run, examples, job.Progress)
	if err != nil {
		return nil, err
	}
	if t.Startless { // Every integral starts at t = 0.
		for _, unknown := range append(machine.Predicted, machine.Influence.Data) {
			floats.AddConst(math.NaN(), unknown)
		}
	}
	name := func(time float64, z int) followed {
		if z < seen.Len() {
			return followed{solver.Time{T: time}, "train", z}
		}
		return followed{solver.Time{T: time}, "test", z - seen.Len()}
	}
	for c, time := range run.Checkpoints {
		for z, loss := range machine.Loss[c] {
			predicted := machine.Predicted[c][z]
			rows = append(rows, machineRow{name(time, z), loss, predicted, loss - predicted})
		}
	}
	influences := make([]influenceRow, len(machine.Influence.Data))
	for at, influence := range machine.Influence.Data {
		z, i := at/n, at%n
		influences[at] = influenceRow{name(run.End(), z), i, influence, examples.ID(z), t.Train.ID(i)}
	}
	job.Emit(results.Rows("influence", influences))
	if p.Matrix {
		err = emitKernel(job, t, run)
	}
	return rows, err
}

// emitKernel writes the table kernel.
func emitKernel[T linalg.Float](job *registry.Job, t *solver.Training, run train.Run[T]) error {
	kernel, err := lpk.Matrix(job.For, run)
	if err != nil {
		return err
	}
	n := kernel.N
	if t.Startless {
		linalg.Shift(kernel.Data, kernel.Data, T(math.NaN()))
	}
	entries := make([]kernelRow, n*n)
	for at := range entries {
		i, j := at/n, at%n
		entries[at] = kernelRow{solver.Time{T: run.End()}, i, j, float64(kernel.At(i, j))}
	}
	job.Emit(results.Rows("kernel", entries))
	return nil
}
