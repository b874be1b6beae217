package model

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/nasbench"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/graph"
)

// NASBench201 declares a network of the NAS-Bench-201 search space.
var NASBench201 = registry.DefineValue(registry.About{
	Section: registry.Models,
	Name:    "nas_bench_201",
	Quick:   true,
	Doc: "A convolutional network of the NAS-Bench-201 search space (Dong and Yang, 2020). " +
		"Batch norm keeps no running statistics: training normalizes over the batch, losses over up to 256 rows, " +
		"and a per-sample gradient over its own image. " +
		"If the cell is disconnected or its training diverges, the run records that as its outcome and does not fail.",
	Example: "draw: 3, cells: 1, channels: 4",
	Gives:   Gives(registry.Gives{Blocks: "", Hessian: ""}),
}, nasParams{Cells: 5, Channels: 16}, declareNAS)

type nasParams struct {
	Arch     string         `param:"arch" doc:"The cell, as the benchmark writes it: |op~0|+|op~0|op~1|+|op~0|op~1|op~2|."`
	Draw     *int           `param:"draw" min:"0" max:"15624" doc:"In place of arch, the cell at this place, from 0, in the pool or else in a random order of all 15,625."`
	Pool     *registry.File `param:"pool" doc:"A text file of cells to draw from, one on each line."`
	Cells    int            `param:"cells" min:"1" max:"100" doc:"Cells in each of the three stages."`
	Channels int            `param:"channels" min:"1" max:"1024" doc:"The channels of the first stage. Multiples of 16 are fastest."`
	Seed     int            `param:"seed" doc:"Chooses the order of the cells, and the initial weights."`
	Weights  *registry.File `param:"weights" doc:"Initial weights in place of random ones: a safetensors file, as a command stage is handed."`
}

// Lacks implements Lacker.
func (*nasParams) Lacks(ability registry.Ability) string {
	switch ability {
	case OneMode, OwnScores:
		return normalizesBatches
	case Kernels, Limit, Chain, PlainChain, DenseLayers:
		return "is a nas_bench_201, which does not have that"
	}
	return ""
}

// Accepts implements Acceptor.
func (*nasParams) Accepts(task Task) error { return suitsNAS(task) }

// suitsNAS asks for images that both reductions can halve.
func suitsNAS(task Task) error {
	if task.Flat || task.Shape.Height%4 != 0 || task.Shape.Width != task.Shape.Height {
		return errors.New("nas_bench_201 needs square images whose side is a multiple of 4")
	}
	return nil
}

// Check implements registry.Checker.
func (p *nasParams) Check() error {
	if (p.Arch == "") == (p.Draw == nil) {
		return registry.Faultf("arch", "give either arch or draw")
	}
	if p.Draw != nil {
		return nil
	}
	if p.Pool != nil {
		return registry.Faultf("pool", "give draw, a place in the pool, and not arch")
	}
	if _, err := nasbench.ParseCell(p.Arch); err != nil {
		return registry.Faultf("arch", "%v", err)
	}
	return nil
}

func (p *nasParams) cell() (nasbench.Cell, error) {
	switch {
	case p.Draw == nil:
		return nasbench.ParseCell(p.Arch)
	case p.Pool == nil:
		order := data.Random("nas_bench_201 cells", p.Seed, 0).Perm(nasbench.Cells)
		return nasbench.NthCell(order[*p.Draw]), nil
	}
	pool, err := readPool(*p.Pool)
	if err != nil {
		return nasbench.Cell{}, registry.Faultf("pool", "%v", err)
	}
	if *p.Draw >= len(pool) {
		const format = "it is %d, and %s has %d cells, which are numbered from 0"
		return nasbench.Cell{}, registry.Faultf("draw", format, *p.Draw, p.Pool.Written, len(pool))
	}
	return pool[*p.Draw], nil
}

// readPool takes a cell from each line that is not empty. A spreadsheet may have put it in quotes.
func readPool(file registry.File) (cells []nasbench.Cell, err error) {
	content, err := file.Read()
	if err != nil {
		return nil, err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Written, err)
	}
	number := 0
	for line := range strings.Lines(string(content)) {
		number++
		line = strings.Trim(strings.TrimSpace(line), `"`)
		if line == "" {
			continue
		}
		cell, err := nasbench.ParseCell(line)
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", file.Written, number, err)
		}
		cells = append(cells, cell)
	}
	return cells, nil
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

func declareNAS(_ *registry.Job, p *nasParams) (*nasValue, []nasRow, error) {
	cell, err := p.cell()
	if err != nil {
		return nil, nil, err
	}
	initial, err := NewInitial(p.Seed, p.Weights)
	if err != nil {
		return nil, nil, err
	}
	m := &nasValue{nasbench.Architecture{Cell: cell, Repeats: p.Cells, Channels: p.Channels}, initial}
	g, err := m.sized(cifar10).Graph()
	if err != nil {
		return nil, nil, err
	}
	row := nasRow{Arch: cell.String(), Parameters: describeGraph(g).Parameters(), Connected: cell.Connected()}
	return m, []nasRow{row}, nil
}

// sized fills in what the task decides.
func (m *nasValue) sized(task Task) nasbench.Architecture {
	a := m.Architecture
	a.Planes = task.Shape.Planes
	a.Side = task.Shape.Height
	a.Outputs = task.Outputs
	return a
}

// CheckCut implements CutChecker.
func (p *nasParams) CheckCut(task Task) error { return suitsNAS(task.or(cifar10)) }

// Cut implements Cutter.
func (m *nasValue) Cut(task Task) (*graph.Blocks, Initial, error) {
	blocks, err := m.sized(task.or(cifar10)).Blocks()
	return blocks, m.Initial, err
}

// Build implements Network.
func (m *nasValue) Build(_ *registry.Job, task Task) (Blueprint, error) {
	if err := suitsNAS(task); err != nil {
		return Blueprint{}, err
	}
	a := m.sized(task)
	g, err := a.Graph()
	if err != nil {
		return Blueprint{}, err
	}
	draw := func(rng *rand.Rand) []float64 { return nasbench.Draw(g, rng) }
	b, err := fromFinished("nas_bench_201", g, task.Loss, m.Initial, draw)
	b.Description = map[string]any{
		"use": "nas_bench_201", "arch": a.Cell.String(),
		"cells": a.Repeats, "channels": a.Channels, "outputs": a.Outputs,
	}
	b.Candidate = true
	b.ScoresBatches = true
	b.Disconnected = !a.Cell.Connected()
	return b, err
}
