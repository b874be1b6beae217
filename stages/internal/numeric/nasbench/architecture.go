package nasbench

import (
	"fmt"
	"math"
	"math/rand/v2"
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
	return g, g.Finish(classifier(g, a.classifierName(), features, a.Outputs), a.Outputs)
}

// Blocks returns the same network cut after its stem, and after each cell and reduction.
func (a Architecture) Blocks() (*graph.Blocks, error) {
	g := graph.New(graph.Image(a.Planes, a.Side, a.Side))
	features, ends := a.features(g)
	return g.FinishBlocks(ends, g.Dense(a.classifierName(), features, a.Outputs, true))
}

// features adds all the layers before the classifier. Each is named by its place in a torch.nn.Sequential.
func (a Architecture) features(g *graph.Graph) (x graph.Value, ends []graph.BlockEnd) {
	x = g.BatchNormAlways("1", g.Conv("0", g.Input(), a.Channels, window(3, 1), false))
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
	return g.Flatten(g.GlobalPool(g.ReLU(g.BatchNormAlways(nextName(), x)))), ends
}

const stages = 3

func (a Architecture) classifierName() string {
	const stem, reductions, head = 2, stages - 1, 4 // modules before the classifier, besides the cells
	return strconv.Itoa(stem + stages*a.Repeats + reductions + head)
}

func window(size, stride int) graph.Window {
	return graph.Window{Size: size, Stride: stride, Padding: size / 2, WholeTiles: true}
}

// block is ReLU, a convolution and batch norm.
func block(g *graph.Graph, name string, x graph.Value, channels int, w graph.Window) graph.Value {
	return g.BatchNormAlways(name+".2", g.Conv(name+".1", g.ReLU(x), channels, w, false))
}

func reduction(g *graph.Graph, name string, x graph.Value) graph.Value {
	channels := 2 * x.Channels
	main := block(g, name+".main.0", x, channels, window(3, 2))
	main = block(g, name+".main.1", main, channels, window(3, 1))
	pooled := g.AvgPool(x, graph.Window{Size: 2, Stride: 2})
	return g.Sum(main, g.Conv(name+".shortcut.1", pooled, channels, window(1, 1), false))
}

// apply adds the cell to a graph. A node that no edge reaches is zero, and costs nothing.
func (c Cell) apply(g *graph.Graph, name string, x graph.Value) graph.Value {
	zero := zeros(g, x.Shape)
	nodes := [4]graph.Value{x, zero, zero, zero}
	for edge, ends := range edges {
		from, to := nodes[ends[0]], &nodes[ends[1]]
		term := c[edge].apply(g, fmt.Sprintf("%s.nodes.%d.%d", name, ends[1]-1, ends[0]), from, zero)
		if *to == zero {
			*to = term
		} else if term != zero {
			*to = g.Sum(*to, term)
		}
	}
	return nodes[3]
}

func (op operation) apply(g *graph.Graph, name string, x, zero graph.Value) graph.Value {
	w := window(3, 1)
	if op == conv1 {
		w = window(1, 1)
	}
	convolves := op == conv1 || op == conv3
	switch {
	case convolves && x == zero: // Its layers are counted, but all that is left of their work is batch norm's shift.
		g.Conv(name+".1", g.ReLU(x), x.Channels, w, false)
		return g.BatchNormAlways(name+".2", zero)
	case convolves:
		return block(g, name, x, x.Channels, w)
	case op == none || x == zero:
		return zero
	case op == pool:
		return average3(g, x)
	}
	return g.Identity(x)
}

// Draw returns Kaiming-normal (fan-out) weights for the graph. Batch norms start as the identity, and biases at zero.
func Draw(g *graph.Graph, rng *rand.Rand) (weights []float64) {
	for _, a := range g.Arrays() {
		for range a.Size() {
			if len(a.Shape) == 1 {
				weights = append(weights, a.Centre)
			} else {
				weights = append(weights, rng.NormFloat64()*math.Sqrt(2/float64(a.Size()/a.Shape[1])))
			}
		}
	}
	return weights
}
