package convnet

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// An Architecture is a stem, three stages of cells with a residual reduction between them, and a classifier.
type Architecture struct {
	Cell         Cell
	Repeats      int // cells in a stage
	Channels     int // of the first stage; each later one has twice as many, at half the side
	Planes, Side int // of an image; the side is a multiple of 4
	Outputs      int
}

// A Parameter is an array of weights. Their names, order and shapes are those of the usual PyTorch model.
type Parameter struct {
	Name  string
	Shape []int

	offset, size int
	start        float64 // of a vector
}

// A shape is that of one image's feature map, which is stored by row, column and channel.
type shape struct{ side, channels int }

func (s shape) row() int  { return s.side * s.channels }
func (s shape) size() int { return s.side * s.row() }

type opKind int

const (
	convolve opKind = iota
	identity
	average3
	average2
	// constant is a convolution of a map that is always zero. All that is left of it is batch norm's shift.
	constant
	// normalize is batch norm alone.
	normalize
)

// An op adds a function of one map to another.
type op struct {
	kind     opKind
	from, to int
	// norm is where batch norm's scales lie in the weights, followed by its shifts, or −1.
	norm int
	*window
	weights int
	rectify bool
	// opens marks the first op to write its target, and drains the last to read its source.
	opens, drains bool
}

// A graph is the ops that can affect the output, in order. Map 0 is the image, and the last goes to the classifier.
type graph struct {
	maps       []shape
	ops        []op
	parameters []Parameter // those of dropped ops too
	size       int
	classifier int // where its weights lie, followed by its biases
}

func (g *graph) parameter(name string, start float64, extents ...int) (offset int) {
	size := 1
	for _, extent := range extents {
		size *= extent
	}
	g.parameters, g.size = append(g.parameters, Parameter{name, extents, g.size, size, start}), g.size+size
	return g.size - size
}

func (g *graph) newMap(s shape) int {
	g.maps = append(g.maps, s)
	return len(g.maps) - 1
}

func (g *graph) batchNorm(name string, channels int) int {
	offset := g.parameter(name+".weight", 1, channels)
	g.parameter(name+".bias", 0, channels)
	return offset
}

// convolution declares the weights of a convolution, and of a batch norm after it if that has a name.
func (g *graph) convolution(name, normName string, from, to, size int) op {
	in, out := g.maps[from], g.maps[to]
	o := op{kind: convolve, from: from, to: to, norm: -1, window: newWindow(in, out, size)}
	if o.weights = g.parameter(name+".weight", 0, out.channels, in.channels, size, size); normName != "" {
		o.norm, o.rectify = g.batchNorm(normName, out.channels), from > 0
	}
	return o
}

func (g *graph) block(name string, from, to, size int) op {
	return g.convolution(name+".1", name+".2", from, to, size)
}

func (g *graph) cell(name string, c Cell, input int) (output int) {
	nodes, nonzero, useful := [4]int{input}, [4]bool{true}, c.useful()
	for node := range 3 {
		nodes[1+node] = g.newMap(g.maps[input])
	}
	for edge, ends := range edges {
		o := op{kind: identity, from: nodes[ends[0]], to: nodes[ends[1]], norm: -1}
		switch c[edge] {
		case pool:
			o.kind = average3
		case conv1, conv3:
			if o = g.block(fmt.Sprintf("%s.nodes.%d.%d", name, ends[1]-1, ends[0]), o.from, o.to, 1+2*int(c[edge]-conv1)); !nonzero[ends[0]] {
				o.kind, o.from = constant, 0
			}
		}
		if c[edge] != none && useful[ends[1]] && (nonzero[ends[0]] || o.kind == constant) {
			g.ops, nonzero[ends[1]] = append(g.ops, o), true
		}
	}
	return nodes[3]
}

func (g *graph) reduction(name string, input int) (output int) {
	in := g.maps[input]
	out := shape{in.side / 2, 2 * in.channels}
	middle, pooled, output := g.newMap(out), g.newMap(shape{out.side, in.channels}), g.newMap(out)
	g.ops = append(g.ops, g.block(name+".main.0", input, middle, 3), g.block(name+".main.1", middle, output, 3),
		op{kind: average2, from: input, to: pooled, norm: -1}, g.convolution(name+".shortcut.1", "", pooled, output, 1))
	return output
}

func (a Architecture) graph() *graph {
	g := &graph{maps: []shape{{a.Side, a.Planes}, {a.Side, a.Channels}}}
	g.ops = append(g.ops, g.convolution("0", "1", 0, 1, 3))
	top, module := 1, 2
	for stage := range 3 {
		if stage > 0 {
			top, module = g.reduction(fmt.Sprint(module), top), module+1
		}
		for range a.Repeats {
			top, module = g.cell(fmt.Sprint(module), a.Cell, top), module+1
		}
	}
	features := g.maps[top].channels
	g.ops = append(g.ops, op{kind: normalize, from: top, to: g.newMap(g.maps[top]), norm: g.batchNorm(fmt.Sprint(module), features)})
	g.classifier = g.parameter(fmt.Sprint(module+4, ".weight"), 0, a.Outputs, features)
	g.parameter(fmt.Sprint(module+4, ".bias"), 0, a.Outputs)

	written, read := make([]bool, len(g.maps)), make([]bool, len(g.maps))
	for i := range g.ops {
		first, last := &g.ops[i], &g.ops[len(g.ops)-1-i]
		first.opens, written[first.to] = !written[first.to], true
		last.drains, read[last.from] = !read[last.from], true
	}
	return g
}

// Parameters lists the arrays of weights, in order.
func (a Architecture) Parameters() []Parameter { return a.graph().parameters }

// Count is the number of weights, those of dead edges included.
func (a Architecture) Count() int { return a.graph().size }

// Draw returns Kaiming-normal (fan-out) weights. Batch norms start as the identity, and biases at zero.
func (a Architecture) Draw(rng *rand.Rand) (weights []float64) {
	for _, p := range a.Parameters() {
		for range p.size {
			if len(p.Shape) == 1 {
				weights = append(weights, p.start)
			} else {
				weights = append(weights, rng.NormFloat64()*math.Sqrt(2/float64(p.size/p.Shape[1])))
			}
		}
	}
	return weights
}
