//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"strings"
)

// A measuring is one stage's work on a network that the peer has trained.
type measuring struct {
	stage, net  string
	rows, draws int
}

// Chance hardly moves the pacbayes_ columns at manyDraws, so those races hold them closely to the peer's.
const usualDraws, manyDraws = 10, 400

var measurings = []measuring{
	{"measures", "mlp", 10_000, usualDraws},
	{"measures", "cnn", 2000, usualDraws},
	{"sharpness", "mlp", 1000, usualDraws},
	{"sharpness", "cnn", 1000, usualDraws},
	{"measures", "mlp", 200, manyDraws},
	{"measures", "cnn", 100, manyDraws},
}

func measureRaces() (all []race) {
	for _, m := range measurings {
		name := fmt.Sprintf("%s, %s on %d rows", m.stage, m.net, m.rows)
		if m.draws != usualDraws {
			name += fmt.Sprintf(" with %d draws", m.draws)
		}
		all = append(all, race{name, m.race})
	}
	return all
}

const measuresSpec = `datasets: {rows: {use: table, path: rows.npz, label: y, shape: [1, 28, 28]}}
models: {net: {use: %s, weights: start.safetensors}}
solvers: {run: {use: trained, model: net, data: rows, loss: cross_entropy, weights: [end.safetensors]}}
bounds: {found: {use: %s, run: run}}`

func (m measuring) race(b *bench) {
	its := b.script("measures_torch.py", "--work="+m.stage, "--net="+m.net, "--save="+b.dir,
		fmt.Sprint("--n=", m.rows), fmt.Sprint("--draws=", m.draws))
	var printed struct {
		Layers  json.RawMessage
		Columns map[string]float64
	}
	its.decode(&printed)

	model := fmt.Sprintf("network, layers: %s", printed.Layers)
	if m.net == "mlp" {
		model = "mlp, hidden: [256, 256], activation: relu, parameterization: standard, bias: true"
	}
	stage := m.stage
	if stage == "measures" {
		stage += fmt.Sprint(", draws: ", m.draws)
	}
	ours := b.alone(b.spec(measuresSpec, model, stage), "found")

	for name, want := range printed.Columns {
		got := b.result("found", name).Number(0)
		if !(math.Abs(got-want) <= m.tolerance(name, printed.Columns)) {
			failf("our %s is %g, and the peer's %g", name, got, want)
		}
		if strings.HasPrefix(name, "pacbayes") {
			log.Printf("our %s is %.4g, and the peer's %.4g", name, got, want)
		}
	}
	b.report(lap{"", "PyTorch", ours, its})
}

// tolerance allows for the two sides' different draws, where a column has any.
func (m measuring) tolerance(name string, columns map[string]float64) float64 {
	const (
		standardErrors = 6    // of a difference between two traces
		rounding       = 1e-3 // relative, in float32
		leastSize      = 1e-2 // A logarithm near zero has no relative error.
	)
	size := math.Abs(columns[name])
	switch {
	case strings.HasPrefix(name, "pacbayes"):
		return size / math.Sqrt(float64(m.draws))
	case strings.HasPrefix(name, "hessian_trace"):
		return standardErrors * columns["hessian_trace_error"]
	}
	return rounding * max(size, leastSize)
}
