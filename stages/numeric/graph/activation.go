package graph

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// ReLU is max(x, 0).
func (g *Graph) ReLU(x Value) Value {
	return g.Add("", x, Op{
		Float32:        relu[float32]{},
		Float64:        relu[float64]{},
		Out:            x.Shape,
		BackwardReadsY: true,
		Kinked:         true,
		Form:           PiecewiseLinear,
		Activates:      true,
		role:           contractive,
		activation:     nn.Activation{Kind: nn.ReLU},
	})
}

// relu is apart from the other activations because it needs no memo: its output shows where the slope is 1.
type relu[T linalg.Float] struct{}

func (relu[T]) Forward(c *Call[T])  { linalg.Rectify(c.Y.Data, c.X.Data) }
func (relu[T]) Backward(c *Call[T]) { linalg.WherePositive(c.DX.Data, c.DY.Data, c.Y.Data) }
func (relu[T]) Tangent(c *Call[T])  { linalg.WherePositive(c.TY.Data, c.TX.Data, c.Y.Data) }

// Softplus is ln(1 + e^(βx))/β.
func (g *Graph) Softplus(x Value, beta float64) Value {
	return g.smooth(x, nn.Activation{Kind: nn.Softplus, Sharpness: beta})
}

// Tanh is the hyperbolic tangent.
func (g *Graph) Tanh(x Value) Value { return g.smooth(x, nn.Activation{Kind: nn.Tanh}) }

// Erf is the error function.
func (g *Graph) Erf(x Value) Value { return g.smooth(x, nn.Activation{Kind: nn.Erf}) }

// GELU is x·Φ(x), with no approximation.
func (g *Graph) GELU(x Value) Value { return g.smooth(x, nn.Activation{Kind: nn.GELU}) }

func (g *Graph) smooth(x Value, activation nn.Activation) Value {
	op := Op{
		Float32:    smooth[float32]{activation},
		Float64:    smooth[float64]{activation},
		Out:        x.Shape,
		Memo:       x.Size(),
		Activates:  true,
		role:       keepsChain,
		activation: activation,
	}
	if activation.Contractive() {
		op.role = contractive
	}
	return g.Add("", x, op)
}

// smooth is an activation that has a second derivative. Its memo is the first.
type smooth[T linalg.Float] struct{ activation nn.Activation }

func (l smooth[T]) Forward(c *Call[T]) {
	copy(c.Y.Data, c.X.Data)
	nn.Activate(l.activation, c.Y.Data, c.Memo.Data)
}

func (smooth[T]) Backward(c *Call[T]) { linalg.Mul(c.DX.Data, c.DY.Data, c.Memo.Data) }
func (smooth[T]) Tangent(c *Call[T])  { linalg.Mul(c.TY.Data, c.TX.Data, c.Memo.Data) }

// Curve writes σ″(x)·tx·dy.
func (l smooth[T]) Curve(c *Call[T]) {
	dx := c.DX.Data
	nn.SecondDerivative(l.activation, dx, c.X.Data, c.Y.Data, c.Memo.Data)
	linalg.Mul(dx, dx, c.TX.Data)
	linalg.Mul(dx, dx, c.DY.Data)
}
