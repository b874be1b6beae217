package model

import (
	"errors"
	"math/rand/v2"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/nasbench"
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
	case Kernels, Limit, Chain, PlainChain, DenseLayers:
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
	if _, err := nasbench.ParseCell(p.Arch); err != nil && p.Draw == nil {
		return registry.Faultf("arch", "%v", err)
	}
	return nil
}

type nasValue struct {
	nasbench.Architecture // without what the data decides
	Initial
}

type nasRow struct {
	Arch       string `column:"arch" doc:"The cell."`
	Parameters int    `column:"parameters" doc:"Weights, dead edges' included, for colour images of ten classes. Each further class adds 4·channels + 1."`
	Connected  bool   `column:"connected" doc:"Whether the cell's output depends on its input."`
}

func declareNAS(_ *registry.Job, p *nasParams) (m *nasValue, _ []nasRow, err error) {
	m = &nasValue{Architecture: nasbench.Architecture{Repeats: p.Cells, Channels: p.Channels, Planes: 3, Side: 32, Outputs: 10}}
	if p.Draw != nil {
		m.Cell = nasbench.NthCell(data.Random("nas_bench_201 cells", p.Seed, 0).Perm(nasbench.Cells)[*p.Draw])
	} else {
		m.Cell, _ = nasbench.ParseCell(p.Arch) // it passed Check
	}
	g, err := m.Graph()
	if err != nil {
		return nil, nil, err
	}
	m.Initial, err = NewInitial(p.Seed, p.Weights)
	return m, []nasRow{{m.Cell.String(), describeGraph(g).Parameters(), m.Cell.Connected()}}, err
}

func (m *nasValue) Build(_ *registry.Job, task Task) (b Blueprint, err error) {
	if err := new(nasParams).Accepts(task); err != nil {
		return b, err
	}
	a := m.Architecture
	a.Planes, a.Side, a.Outputs = task.Shape.Planes, task.Shape.Height, task.Outputs
	g, err := a.Graph()
	if err != nil {
		return b, err
	}
	draw := func(rng *rand.Rand) []float64 { return nasbench.Draw(g, rng) }
	b, err = fromFinished("nas_bench_201", g, task.Loss, m.Initial, draw)
	b.Description = map[string]any{
		"use": "nas_bench_201", "arch": a.Cell.String(), "cells": a.Repeats, "channels": a.Channels, "outputs": a.Outputs,
	}
	b.Candidate, b.Disconnected = true, !a.Cell.Connected()
	return b, err
}
