package convnet

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// Winograd's F(4, 3), down the columns only, halves the multiplications of a 3 × 3 convolution. Each four
// rows of output come from six components, and each component is a convolution with a 1 × 3 window.
// In one direction, the transforms work on whole rows, and even an 8 × 8 map leaves the products enough rows.
const components = 6

// filterTransform is G: it turns the three rows of a filter into its components.
var filterTransform = [components][3]float64{
	{1. / 4, 0, 0}, {-1. / 6, -1. / 6, -1. / 6}, {-1. / 6, 1. / 6, -1. / 6}, {1. / 24, 1. / 12, 1. / 6}, {1. / 24, -1. / 12, 1. / 6}, {0, 0, 1},
}

func (w *window) winograd() bool { return w.size == 3 && w.stride == 1 && w.in.side%4 == 0 }

// newComponents spaces them unevenly, or all six would compete for the same sets of the cache.
func newComponents[T linalg.Float](scratch *linalg.Scratch[T], size int) linalg.Matrix[T] {
	return scratch.Matrix(components, size+48).Block(0, components, 0, size)
}

func packComponents[T linalg.Float](scratch *linalg.Scratch[T], weights linalg.Matrix[T]) (packed []linalg.Panels[T]) {
	var memory linalg.Scratch[T]
	defer memory.Release()
	rows, component := linalg.Shape(weights.Data, 3, len(weights.Data)/3), memory.Matrix(weights.Rows/3, weights.Cols)
	for _, factors := range filterTransform {
		clear(component.Data)
		for row, factor := range factors {
			linalg.Axpy(component.Data, rows.Row(row), T(factor))
		}
		packed = append(packed, linalg.Pack(scratch, component))
	}
	return packed
}

// inputComponents applies Bᵀ to each six rows of a padded map.
func inputComponents[T linalg.Float](scratch *linalg.Scratch[T], w *window, padded []T) linalg.Matrix[T] {
	row := w.padded.row()
	v := newComponents(scratch, w.in.side/4*row)
	for at := 0; at < v.Cols; at += row {
		d, out := linalg.Shape(padded[4*at:], components, row), v.Block(0, components, at, at+row)
		linalg.WinogradEnd(out.Row(0), d.Row(0), d.Row(2), d.Row(4))
		linalg.WinogradMiddle(out.Row(1), out.Row(2), out.Row(3), out.Row(4), d.Row(1), d.Row(2), d.Row(3), d.Row(4))
		linalg.WinogradEnd(out.Row(5), d.Row(1), d.Row(3), d.Row(5))
	}
	return v
}

func slideByComponents[T linalg.Float](scratch *linalg.Scratch[T], w *window, padded []T, weights []linalg.Panels[T], out []T) {
	v, m, row := inputComponents(scratch, w, padded), newComponents(scratch, w.out.size()/4), w.out.row()
	for c := range components {
		rows := linalg.Windows[T]{Data: v.Row(c), Starts: w.pixels, Step: 1, Depth: w.run(), Segments: 1}
		linalg.Product(1, rows, weights[c], 0, linalg.Shape(m.Row(c), len(w.pixels)/4, w.out.channels))
	}
	for at := 0; at < m.Cols; at += row {
		y, in := linalg.Shape(out[4*at:], 4, row), m.Block(0, components, at, at+row)
		linalg.WinogradOutput(y.Row(0), y.Row(1), y.Row(2), y.Row(3), in.Row(0), in.Row(1), in.Row(2), in.Row(3), in.Row(4), in.Row(5))
	}
}

// componentGradient is weightGradient for the filter's components.
func componentGradient[T linalg.Float](scratch *linalg.Scratch[T], w *window, padded, signal []T, keep T, gradient []T) {
	v, m, row := inputComponents(scratch, w, padded), newComponents(scratch, w.out.size()/4), w.out.row()
	for at := 0; at < m.Cols; at += row {
		y, out := linalg.Shape(signal[4*at:], 4, row), m.Block(0, components, at, at+row)
		linalg.WinogradSignal(out.Row(0), out.Row(1), out.Row(2), out.Row(3), out.Row(4), out.Row(5), y.Row(0), y.Row(1), y.Row(2), y.Row(3))
	}
	for c := range components {
		rows := linalg.Windows[T]{Data: v.Row(c), RowStep: 1, Step: w.in.channels, Depth: w.out.side, SegmentStep: w.padded.row(), Segments: w.out.side / 4}
		signals := linalg.InPlace(scratch, linalg.Shape(m.Row(c), len(w.pixels)/4, w.out.channels))
		linalg.Product(1, rows, signals, keep, linalg.Shape(gradient[c*w.run()*w.out.channels:], w.run(), w.out.channels))
	}
}

// gradientSize is the length of what weightGradient writes.
func (w *window) gradientSize() int {
	if w.winograd() {
		return components * w.run() * w.out.channels
	}
	return len(w.inputs) * w.out.channels
}

// finishGradient turns a sum of what weightGradient wrote into the gradient for the weights, in place.
func finishGradient[T linalg.Float](w *window, sum []T) []T {
	if !w.winograd() {
		return sum
	}
	u := linalg.Shape(sum, components, len(sum)/components)
	linalg.WinogradFilter(u.Row(0), u.Row(1), u.Row(2), u.Row(3), u.Row(4), u.Row(5))
	return sum[:len(sum)/2]
}
