package graph

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// Dense is torch.nn.Linear, on a flat input.
func (g *Graph) Dense(name string, x Value, width int, bias bool) Value {
	if !x.Flat {
		return g.Refuse(x, "it needs a flat input, %v, but gets %v: put flatten before it", Flat(x.Size()), x.Shape)
	}
	transposed := []int{1, 0} // PyTorch's weight is out × in.
	return g.Add(name, x, Op{
		Float32:        dense[float32]{x.Channels, width, bias},
		Float64:        dense[float64]{x.Channels, width, bias},
		Out:            Flat(width),
		Weights:        linearArrays([]int{width, x.Channels}, transposed, bias),
		BackwardReadsX: true,
		Form:           Bilinear,
		linear:         &nn.Linear{Outputs: width, Inputs: x.Channels, Bias: bias},
	})
}

// dense is Y = X·W + b, with W held as in × out.
type dense[T linalg.Float] struct {
	in, out int
	biased  bool
}

// split views the layer's weights, or anything of their layout. Without biases, b is empty.
func (l dense[T]) split(weights []T) (w linalg.Matrix[T], b []T) {
	return linalg.Shape(weights, l.in, l.out), weights[l.in*l.out:]
}

func (l dense[T]) Forward(c *Call[T]) { l.apply(c.Par, c.Y, c.X, c.Weights) }

func (l dense[T]) apply(par linalg.Parallel, y, x linalg.Matrix[T], weights []T) {
	w, b := l.split(weights)
	for i := range y.Rows {
		copy(y.Row(i), b)
	}
	linalg.Gemm(par, 1, x, w, l.bias(), y)
}

// Backward writes DX = DY·Wᵀ, and adds Xᵀ·DY to W's gradient and each row of DY to b's.
func (l dense[T]) Backward(c *Call[T]) {
	if c.WantsDX() {
		w, _ := l.split(c.Weights)
		linalg.Gemm(c.Par, 1, c.DY, w.T(), 0, c.DX)
	}
	if c.WantsDWeights() { // A tangent kernel takes X and DY in their place.
		dw, db := l.split(c.DWeights())
		linalg.Gemm(c.Par, 1, c.X.T(), c.DY, 1, dw)
		for i := range c.DY.Rows {
			linalg.Add(db, db, c.DY.Row(i))
		}
	}
}

// Tangent writes TY = X·TW + tb + TX·W.
func (l dense[T]) Tangent(c *Call[T]) {
	w, _ := l.split(c.Weights)
	l.apply(c.Par, c.TY, c.X, c.TWeights)
	linalg.Gemm(c.Par, 1, c.TX, w, 1, c.TY)
}

// Curve writes DX = DY·TWᵀ, and adds TXᵀ·DY to W's gradient.
func (l dense[T]) Curve(c *Call[T]) {
	tw, _ := l.split(c.TWeights)
	linalg.Gemm(c.Par, 1, c.DY, tw.T(), 0, c.DX)
	if c.WantsDWeights() {
		dw, _ := l.split(c.DWeights())
		linalg.Gemm(c.Par, 1, c.TX.T(), c.DY, 1, dw)
	}
}

// bias makes the layer factored: its part of the tangent kernel is (DY·DYᵀ) ∘ (X·Xᵀ + bias).
func (l dense[T]) bias() T {
	if l.biased {
		return 1
	}
	return 0
}
