package graph

import (
	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// ReLU is max(x, 0).
func (g *Graph) ReLU(x Value) Value {
	return g.Add("", x, Step{
		Float32: relu[float32]{}, Float64: relu[float64]{},
		Out: x.Shape, BackwardReadsY: true, Kinked: true, Form: PiecewiseLinear, link: contracts, isReLU: true,
	})
}

type relu[T linalg.Float] struct{}

func (relu[T]) Forward(c *Call[T])  { linalg.Rectify(c.Y.Data, c.X.Data) }
func (relu[T]) Backward(c *Call[T]) { linalg.WherePositive(c.DX.Data, c.DY.Data, c.Y.Data) }
func (relu[T]) Tangent(c *Call[T])  { linalg.WherePositive(c.TY.Data, c.TX.Data, c.Y.Data) }

// Softplus is ln(1 + e^(βx))/β.
func (g *Graph) Softplus(x Value, beta float64) Value {
	return g.smooth(x, mlp.Architecture{Activation: mlp.Softplus, Sharpness: beta}, keepsChain)
}

// Tanh is the hyperbolic tangent.
func (g *Graph) Tanh(x Value) Value {
	return g.smooth(x, mlp.Architecture{Activation: mlp.Tanh}, contracts)
}

// Erf is the error function.
func (g *Graph) Erf(x Value) Value {
	return g.smooth(x, mlp.Architecture{Activation: mlp.Erf}, keepsChain)
}

// GELU is x·Φ(x), with no approximation.
func (g *Graph) GELU(x Value) Value {
	return g.smooth(x, mlp.Architecture{Activation: mlp.Gelu}, keepsChain)
}

func (g *Graph) smooth(x Value, function mlp.Architecture, link link) Value {
	return g.Add("", x, Step{
		Float32: smooth[float32]{function}, Float64: smooth[float64]{function},
		Out: x.Shape, Memo: x.Size(), link: link, isSmooth: true,
	})
}

// smooth is one of the mlp's activations. Its memo is the derivative.
type smooth[T linalg.Float] struct{ function mlp.Architecture }

func (l smooth[T]) Forward(c *Call[T]) {
	copy(c.Y.Data, c.X.Data)
	mlp.Activate(l.function, c.Y.Data, c.Memo.Data)
}

func (smooth[T]) Backward(c *Call[T]) { linalg.Mul(c.DX.Data, c.DY.Data, c.Memo.Data) }
func (smooth[T]) Tangent(c *Call[T])  { linalg.Mul(c.TY.Data, c.TX.Data, c.Memo.Data) }

func (l smooth[T]) Curve(c *Call[T]) {
	dx := c.DX.Data
	mlp.SecondDerivative(l.function, dx, c.X.Data, c.Y.Data, c.Memo.Data)
	linalg.Mul(dx, dx, c.TX.Data)
	linalg.Mul(dx, dx, c.DY.Data)
}
