package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A frame rotates the inputs to the directions in which the gradients vary most, as an active subspace does.
// Many functions bend only along a few sums of their inputs, or products, which warps make sums. A kernel with
// a length for each input cannot follow those, and one with a length for each direction can.
//
// It takes an earlier fit's coordinates u to u·axes − middles, in which the training rows span −½ to ½ again.
// A nil frame leaves the inputs as they are.
type frame struct {
	earlier parameters
	// The columns of axes are at right angles, and so are those of duals, which take gradients in u to the frame.
	axes, duals matrix
	middles     []float64
	// spans are the ranges of the rows along the directions, in the earlier fit's lengths.
	spans []float64
}

// leastSpan is the share of the widest span below which the rows lie in a plane, and cannot be scaled across it.
const leastSpan = 1e-6

// newFrame returns nil if there are too few gradients to show any directions. Each row has all its derivatives or none.
func newFrame(earlier *posterior) *frame {
	u := earlier.design.Points
	gradients := earlier.centredGradients()
	var svd mat.SVD
	if u.Cols < 2 || gradients.Rows < u.Cols+2 || !svd.Factorize(asDense(gradients), mat.SVDThinV) {
		return nil
	}
	directions := linalg.New[float64](u.Cols, u.Cols)
	svd.VTo(asDense(directions))
	rotated := times(u, directions)

	f := &frame{earlier: earlier.parameters, axes: directions, duals: directions.Clone()}
	for m := range u.Cols {
		low, high := floats.Min(column(rotated, m)), floats.Max(column(rotated, m))
		f.spans = append(f.spans, high-low)
		f.middles = append(f.middles, (low+high)/2/(high-low))
	}
	if slices.Min(f.spans) < leastSpan*slices.Max(f.spans) {
		return nil
	}
	for i := range u.Cols {
		floats.Div(f.axes.Row(i), f.spans)
		floats.Mul(f.duals.Row(i), f.spans)
	}
	return f
}

func times(a, b matrix) matrix {
	product := linalg.New[float64](a.Rows, b.Cols)
	linalg.Gemm(nil, 1, a, b, 0, product)
	return product
}

func asDense(m matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, m.Data) }

// centredGradients returns those in the kernel's coordinates, less their mean. A plane needs no direction of its own.
func (s *system) centredGradients() matrix {
	var derivatives []float64
	for q, o := range s.design.Observed {
		if o.Entry > 0 {
			derivatives = append(derivatives, s.targets[q])
		}
	}
	inputs := s.design.Points.Cols
	gradients := linalg.Shape(derivatives, len(derivatives)/inputs, inputs)
	means := make([]float64, inputs)
	for m := range means {
		means[m] = stat.Mean(column(gradients, m), nil)
	}
	for i := range gradients.Rows {
		floats.Sub(gradients.Row(i), means)
	}
	return gradients
}

// start returns the parameters that give the earlier fit again, with one noise for all the derivatives.
func (f *frame) start() parameters {
	p := newParameters(len(f.spans), 0, 0, stat.Mean(f.earlier.logNoises(), nil))
	p.warps()[0] = f.earlier.warps()[0]
	for m, span := range f.spans {
		p.logLengths()[m] = -math.Log(span)
	}
	return p
}

// inputs takes scaled inputs into the frame.
func (f *frame) inputs(z matrix) matrix {
	if f == nil {
		return z
	}
	u, _ := f.earlier.coordinates(z)
	rotated := times(u, f.axes)
	for i := range z.Rows {
		floats.Sub(rotated.Row(i), f.middles)
	}
	return rotated
}

// sample takes a sample into the frame.
func (f *frame) sample(s *sample) *sample {
	if f == nil {
		return s
	}
	_, stretch := f.earlier.coordinates(s.z)
	targets := s.targets.Clone()
	inU := gradientsOf(targets).Clone()
	floats.Div(inU.Data, stretch.Data)
	gradientsOf(targets).CopyFrom(times(inU, f.duals))
	return &sample{f.inputs(s.z), targets, s.observed, s.sites}
}

// undo takes the gradients of some means at z out of the frame.
func (f *frame) undo(z, means matrix) {
	if f == nil {
		return
	}
	_, stretch := f.earlier.coordinates(z)
	inU := times(gradientsOf(means), f.axes.T())
	floats.Mul(inU.Data, stretch.Data)
	gradientsOf(means).CopyFrom(inU)
}

// gradientsOf views rows that each hold a value and a gradient without the value.
func gradientsOf(m matrix) matrix { return m.Block(0, m.Rows, 1, m.Cols) }
