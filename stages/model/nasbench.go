package model

import (
	"errors"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/convnet"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// NASBench201 declares a network of the NAS-Bench-201 search space.
var NASBench201 = registry.DefineValue(registry.About{
	Section: registry.Models, Name: "nas_bench_201", Quick: true,
	Doc: "A convolutional network of the NAS-Bench-201 search space (Dong and Yang, 2020). " +
		"Batch norm keeps no running statistics: training normalizes over the batch, losses over up to 256 rows, and a per-sample gradient over its own image. " +
		"If the cell is disconnected or its training diverges, the run records that as its outcome and does not fail.",
	Example: "draw: 3, cells: 1, channels: 4",
	Gives:   Gives(registry.Gives{}),
}, nasParams{Cells: 5, Channels: 16}, declareNAS)

type nasParams struct {
	Arch     string         `param:"arch" doc:"The cell, as the benchmark writes it: |op~0|+|op~0|op~1|+|op~0|op~1|op~2|."`
	Draw     *int           `param:"draw" min:"0" max:"15624" doc:"In place of arch, the cell at this place in a random order of all 15,625."`
	Cells    int            `param:"cells" min:"1" max:"100" doc:"Cells in each of the three stages."`
	Channels int            `param:"channels" min:"1" max:"1024" doc:"Of the first stage. Multiples of 16 are fastest."`
	Seed     int            `param:"seed" doc:"Chooses the order of the cells, and the initial weights."`
	Weights  *registry.File `param:"weights" doc:"Initial weights in place of random ones: a safetensors file, as a command stage is handed."`
}

func (*nasParams) Lacks(ability registry.Ability) string {
	switch ability {
	case OneMode:
		return "normalizes over its batch"
	case Kernels, Limit, Chain, PlainChain:
		return "is a nas_bench_201, which does not have that"
	}
	return ""
}

func (*nasParams) Accepts(task Task) error {
	if task.Flat || task.Shape.Height%4 != 0 || task.Shape.Width != task.Shape.Height {
		return errors.New("nas_bench_201 needs square images whose side is a multiple of 4")
	}
	return nil
}

func (p *nasParams) Check() error {
	if (p.Arch == "") == (p.Draw == nil) {
		return registry.Faultf("arch", "give either arch or draw")
	}
	if _, err := convnet.ParseCell(p.Arch); err != nil && p.Draw == nil {
		return registry.Faultf("arch", "%v", err)
	}
	return nil
}

type nasValue struct {
	convnet.Architecture // without what the data decides
	Initial
}

type nasRow struct {
	Arch       string `column:"arch" doc:"The cell."`
	Parameters int    `column:"parameters" doc:"Weights, dead edges' included, for colour images of ten classes. Each further class adds 4·channels + 1."`
	Connected  bool   `column:"connected" doc:"Whether the cell's output depends on its input."`
}

func declareNAS(_ *registry.Job, p *nasParams) (m *nasValue, _ []nasRow, err error) {
	m = &nasValue{Architecture: convnet.Architecture{Repeats: p.Cells, Channels: p.Channels, Planes: 3, Side: 32, Outputs: 10}}
	if p.Draw != nil {
		m.Cell = convnet.NthCell(data.Random("nas_bench_201 cells", p.Seed, 0).Perm(convnet.Cells)[*p.Draw])
	} else {
		m.Cell, _ = convnet.ParseCell(p.Arch) // it passed Check
	}
	m.Initial, err = NewInitial(p.Seed, p.Weights)
	return m, []nasRow{{m.Cell.String(), m.Count(), m.Cell.Connected()}}, err
}

func (m *nasValue) Build(_ *registry.Job, task Task) (b Blueprint, err error) {
	if err := new(nasParams).Accepts(task); err != nil {
		return b, err
	}
	a, loss := m.Architecture, task.Loss
	a.Planes, a.Side, a.Outputs = task.Shape.Planes, task.Shape.Height, task.Outputs
	for _, p := range a.Parameters() {
		b.Tensors = append(b.Tensors, Tensor{Name: p.Name, Shape: p.Shape})
	}
	start, err := m.Start("nas_bench_201", b.Tensors, a.Draw)
	b.Description = map[string]any{"use": "nas_bench_201", "arch": a.Cell.String(), "cells": a.Repeats, "channels": a.Channels, "outputs": a.Outputs}
	b.Candidate, b.Disconnected = true, !a.Cell.Connected()
	b.Given, b.Kinked = m.Given != nil, true
	b.TwoModes, b.NoKernels = true, true
	b.Float32 = func() nn.Network[float32] { return convnet.New[float32](a, loss, start()) }
	b.Float64 = func() nn.Network[float64] { return convnet.New[float64](a, loss, start()) }
	return b, err
}
