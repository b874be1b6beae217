package nasbench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/boundlab/boundlab/stages/numeric/graph"
)

// An Architecture is a stem, three stages of cells with a residual reduction between them, and a classifier.
type Architecture struct {
	Cell         Cell
	Repeats      int // cells in a stage
	Channels     int // of the first stage; each later one has twice as many, at half the side
	Planes, Side int // of an image; the side is a multiple of 4
	Outputs      int
}

// Graph returns the network, whose arrays have the names, order and shapes of the usual PyTorch model.
// Batch norm keeps no running statistics.
//
// Training these networks magnifies any change in rounding, so stored results depend on the order of every sum.
func (a Architecture) Graph() (*graph.Graph, error) {
	g := graph.New(graph.Image(a.Planes, a.Side, a.Side))
	features, _ := a.features(g)
	outputs := classifier(g, a.classifierName(), features, a.Outputs)
	return g, g.Finish(outputs, a.Outputs)
}

// Blocks returns the same network cut after its stem, and after each cell and reduction.
func (a Architecture) Blocks() (*graph.Blocks, error) {
	g := graph.New(graph.Image(a.Planes, a.Side, a.Side))
	features, ends := a.features(g)
	outputs := g.Dense(a.classifierName(), features, a.Outputs, true)
	return g.FinishBlocks(ends, outputs)
}

// features adds all the layers before the classifier. Each is named by its place in a torch.nn.Sequential.
func (a Architecture) features(g *graph.Graph) (x graph.Value, ends []graph.BlockEnd) {
	x = g.Conv("0", g.Input(), a.Channels, window(3, 1), false)
	x = g.BatchNormAlways("1", x)
	ends = append(ends, g.EndBlock(x))
	nextName := func() string { return strconv.Itoa(1 + len(ends)) }
	for stage := range stages {
		if stage > 0 {
			x = reduction(g, nextName(), x)
			ends = append(ends, g.EndBlock(x))
		}
		for range a.Repeats {
			x = a.Cell.apply(g, nextName(), x)
			ends = append(ends, g.EndBlock(x))
		}
	}
	x = g.BatchNormAlways(nextName(), x)
	x = g.ReLU(x)
	x = g.GlobalPool(x)
	return g.Flatten(x), ends
}

const stages = 3

func (a Architecture) classifierName() string {
	const stem, reductions, head = 2, stages - 1, 4 // modules before the classifier, besides the cells
	return strconv.Itoa(stem + stages*a.Repeats + reductions + head)
}

// window pads so that only the stride changes an image's size.
func window(size, stride int) graph.Window {
	return graph.Window{Size: size, Stride: stride, Padding: size / 2, WholeTiles: true}
}

// reluConvNorm is what the benchmark calls a convolution: ReLU, a convolution without bias, and batch norm.
func reluConvNorm(g *graph.Graph, name string, x graph.Value, channels int, w graph.Window) graph.Value {
	x = g.ReLU(x)
	x = g.Conv(name+".1", x, channels, w, false)
	return g.BatchNormAlways(name+".2", x)
}

// reduction is a residual block that halves the side and doubles the channels.
func reduction(g *graph.Graph, name string, x graph.Value) graph.Value {
	channels := 2 * x.Channels
	main := reluConvNorm(g, name+".main.0", x, channels, window(3, 2))
	main = reluConvNorm(g, name+".main.1", main, channels, window(3, 1))
	shortcut := g.AvgPool(x, graph.Window{Size: 2, Stride: 2})
	shortcut = g.Conv(name+".shortcut.1", shortcut, channels, window(1, 1), false)
	return g.Sum(main, shortcut)
}

// apply adds the cell to a graph. A node that no edge reaches is zero, and costs nothing.
func (c Cell) apply(g *graph.Graph, name string, x graph.Value) graph.Value {
	zero := zeros(g, x.Shape)
	nodes := [cellNodes]graph.Value{x, zero, zero, zero}
	for i, edge := range edges {
		edgeName := fmt.Sprintf("%s.nodes.%d.%d", name, edge.to-1, edge.from)
		term := c[i].apply(g, edgeName, nodes[edge.from], zero)
		if nodes[edge.to] == zero {
			nodes[edge.to] = term
		} else if term != zero {
			nodes[edge.to] = g.Sum(nodes[edge.to], term)
		}
	}
	return nodes[outputNode]
}

// apply adds an edge to a graph. It returns zero itself wherever the edge gives nothing else.
func (op operation) apply(g *graph.Graph, name string, x, zero graph.Value) graph.Value {
	switch {
	case op == conv1:
		return convolutionEdge(g, name, x, zero, window(1, 1))
	case op == conv3:
		return convolutionEdge(g, name, x, zero, window(3, 1))
	case op == pool && x != zero:
		return average3(g, x)
	case op == skip && x != zero:
		return g.Identity(x)
	}
	return zero
}

func convolutionEdge(g *graph.Graph, name string, x, zero graph.Value, w graph.Window) graph.Value {
	if x != zero {
		return reluConvNorm(g, name, x, x.Channels, w)
	}
	// The convolution is added for its weights, which PyTorch counts too. Only batch norm's shift is left of the work.
	g.Conv(name+".1", g.ReLU(x), x.Channels, w, false)
	return g.BatchNormAlways(name+".2", zero)
}

// Draw returns Kaiming-normal (fan-out) weights for the graph. Batch norms start as the identity, and biases at zero.
func Draw(g *graph.Graph, rng *rand.Rand) []float64 {
	var weights []float64
	for _, a := range g.Arrays() {
		if len(a.Shape) == 1 {
			weights = append(weights, slices.Repeat([]float64{a.Centre}, a.Size())...)
			continue
		}
		fanOut := a.Size() / a.Shape[1]
		deviation := math.Sqrt(2 / float64(fanOut))
		for range a.Size() {
			weights = append(weights, rng.NormFloat64()*deviation)
		}
	}
	return weights
}
