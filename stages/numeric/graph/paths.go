package graph

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// SumOfPaths implements nn.PathSummer.
func (n *network[T]) SumOfPaths(par linalg.Parallel, state []T) float64 {
	squared := slices.Clone(state)
	linalg.Mul(squared[:n.trainable], squared, squared)
	p := n.prepare(par, n.scoring, squared)
	defer p.release()
	for i, node := range n.nodes {
		switch {
		case node.isReLU():
			// No value is negative, so it is the identity already, here or within a layer that has absorbed it.
		case node.Activates:
			p.layers[i] = identity[T]{}
		case p.layers[i] != nil && node.Form == General:
			return math.NaN()
		}
	}
	width := n.Input().Size()
	ones := &data.Inputs{Width: width, Numbers: slices.Repeat([]float64{1}, width)}
	pass := p.newPass(nil, nil)
	pass.outputs = linalg.New[T](1, n.output().Out.Size())
	pass.run(data.Examples{Inputs: ones, Rows: []int{0}}, nn.Fit{})
	return floats.Sum(linalg.Convert[float64](pass.outputs.Data))
}

type identity[T linalg.Float] struct{}

func (identity[T]) Forward(c *Call[T])  { copy(c.Y.Data, c.X.Data) }
func (identity[T]) Backward(c *Call[T]) { copy(c.DX.Data, c.DY.Data) }
