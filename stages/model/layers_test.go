package model

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gopkg.in/yaml.v3"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// parseLayers reads YAML as a network's value holds it, which is through JSON.
func parseLayers(t *testing.T, text string) (layers []any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &layers); err != nil {
		t.Fatal(err)
	}
	encoded, _ := json.Marshal(layers)
	if err := json.Unmarshal(encoded, &layers); err != nil {
		t.Fatal(err)
	}
	return layers
}

// around puts a layer wherever it fits: on images and on flat rows, both first and after a layer with weights.
func around(t *testing.T, example string) (graphs []*graph.Graph) {
	t.Helper()
	for _, before := range []string{"", "{conv: 4, size: 1}, ", "flatten, ", "flatten, {dense: 4}, "} {
		b := buildLayers(parseLayers(t, "["+before+example+", flatten, dense]"), graph.Image(2, 4, 4), 3)
		if b.err == nil {
			graphs = append(graphs, b.graph)
		}
	}
	return graphs
}

// This holds a new layer to finite differences, with no test of its own.
func TestEveryLayersExampleHasTheRightDerivatives(t *testing.T) {
	for name, kind := range layerKinds() {
		t.Run(name, func(t *testing.T) {
			for _, option := range append(optionsOf(name), name) {
				if !strings.Contains(kind.example, option) {
					t.Errorf("the example leaves out %s", option)
				}
			}
			graphs := around(t, kind.example)
			if len(graphs) == 0 {
				t.Fatal("the example fits neither images nor flat rows")
			}
			for _, g := range graphs {
				checkDerivatives(t, g)
			}
		})
	}
}

func checkDerivatives(t *testing.T, g *graph.Graph) {
	rng := data.Random("layers", 0, 0)
	normal := func(count int) []float64 {
		x := make([]float64, count)
		for i := range x {
			x[i] = rng.NormFloat64()
		}
		return x
	}
	net := graph.NewNetwork[float64](g, nn.CrossEntropy, g.Draw(rng))
	inputs := &data.Inputs{Width: 32, Numbers: normal(3 * 32)}
	view := net.On(nil, data.Examples{Inputs: inputs, Rows: data.Range(0, 3), Targets: []float64{0, 1, 2}, Classes: 3})
	direction := normal(len(net.Start()))
	clear(direction[net.Trainable():])

	const step = 1e-7 // It is so short that no ReLU switches within it.
	slope := func(f func(state []float64) float64) float64 {
		ahead, behind := slices.Clone(net.Start()), slices.Clone(net.Start())
		floats.AddScaled(ahead, step, direction)
		floats.AddScaled(behind, -step, direction)
		return (f(ahead) - f(behind)) / (2 * step)
	}
	loss := func(state []float64) float64 { return view.Loss(nil, state) }
	derivative := func(state []float64) float64 {
		gradient := make([]float64, len(state))
		view.Gradient(nil, state, 1, gradient)
		return floats.Dot(gradient, direction)
	}
	check := func(what string, got, want float64) {
		if !(math.Abs(got-want) <= 1e-6*max(1, math.Abs(want))) {
			t.Errorf("%s is %g, want %g", what, got, want)
		}
	}
	check("the gradient along a direction", derivative(net.Start()), slope(loss))

	if !g.HasHessian() {
		t.Fatal("network promises a Hessian: give the layer the methods of graph.Curved, or a simpler graph.Form")
	}
	hessian := view.(nn.CurvedView[float64]).Hessian(nil, net.Start())
	product := make([]float64, len(direction))
	hessian.Times(nil, direction, product)
	check("vᵀ(Hv)", floats.Dot(product, direction), slope(derivative))
	check("vᵀHv", hessian.Forms(nil, [][]float64{direction})[0], slope(derivative))
}
