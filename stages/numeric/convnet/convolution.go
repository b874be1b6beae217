package convnet

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// A window is the geometry of a convolution. Its weights are a matrix with a row for each
// tap and input channel, so the convolution and its gradients are products on the padded map.
type window struct {
	in, out        shape
	size, stride   int
	padded         shape
	pixels, inputs []int // where each output pixel's window starts, and each weight row's input within it
}

func newWindow(in, out shape, size int) *window {
	w := &window{in: in, out: out, size: size, stride: in.side / out.side, padded: shape{in.side + size - 1, in.channels}}
	for pixel := range out.side * out.side {
		w.pixels = append(w.pixels, w.stride*(pixel/out.side*w.padded.row()+pixel%out.side*in.channels))
	}
	for input := range size * w.run() {
		w.inputs = append(w.inputs, input/w.run()*w.padded.row()+input%w.run())
	}
	return w
}

// run is the length of one row of a window, which is contiguous.
func (w *window) run() int { return w.size * w.in.channels }

func weightMatrix[T linalg.Float](o op, state []T) linalg.Matrix[T] {
	return linalg.Shape(state[o.weights:], len(o.inputs), o.out.channels)
}

// A filter is a convolution's weights, packed for the pass forwards and the pass back.
type filter[T linalg.Float] struct{ forward, back []linalg.Panels[T] }

func newFilter[T linalg.Float](scratch *linalg.Scratch[T], o op, state []T) filter[T] {
	weights := weightMatrix(o, state)
	back := weights.T()
	if o.stride == 1 { // the gradient is then a convolution too, with the taps reversed
		taps := o.size * o.size
		back = scratch.Matrix(taps*o.out.channels, o.in.channels)
		for tap := range taps {
			mirror := taps - 1 - tap
			back.Band(tap*o.out.channels, (tap+1)*o.out.channels).CopyFrom(weights.Band(mirror*o.in.channels, (mirror+1)*o.in.channels).T())
		}
	}
	if o.winograd() {
		return filter[T]{packComponents(scratch, weights), packComponents(scratch, back)}
	}
	return filter[T]{[]linalg.Panels[T]{linalg.Pack(scratch, weights)}, []linalg.Panels[T]{linalg.Pack(scratch, back)}}
}

// interior returns row y of a padded map, without its border.
func interior[T linalg.Float](w *window, padded []T, y int) []T {
	border := w.size / 2
	return padded[(y+border)*w.padded.row()+border*w.in.channels:][:w.in.row()]
}

// pad returns the map within a border of zeros, through ReLU if asked.
func pad[T linalg.Float](scratch *linalg.Scratch[T], w *window, x []T, rectify bool) []T {
	if w.size == 1 && !rectify {
		return x
	}
	padded := scratch.Vector(w.padded.size())
	if w.size == 1 {
		linalg.Rectify(padded, x)
		return padded
	}
	row, margin := w.in.row(), w.padded.row()+w.in.channels
	clear(padded[:margin])
	clear(padded[len(padded)-margin:])
	for y := range w.in.side {
		line := interior(w, padded, y)
		if clear(line[row : row+2*w.in.channels]); rectify {
			linalg.Rectify(line, x[y*row:])
		} else {
			copy(line, x[y*row:])
		}
	}
	return padded
}

// slide sets out to the convolution of a map.
func slide[T linalg.Float](scratch *linalg.Scratch[T], w *window, x []T, rectify bool, weights []linalg.Panels[T], out []T) {
	padded := pad(scratch, w, x, rectify)
	if w.winograd() {
		slideByComponents(scratch, w, padded, weights, out)
		return
	}
	rows := linalg.Windows[T]{Data: padded, Starts: w.pixels, Step: 1, Depth: w.run(), SegmentStep: w.padded.row(), Segments: w.size}
	linalg.Product(1, rows, weights[0], 0, linalg.Shape(out, len(w.pixels), w.out.channels))
}

// weightGradient sets gradient to one image's gradient for the weights, plus keep times itself.
func weightGradient[T linalg.Float](scratch *linalg.Scratch[T], w *window, padded, signal []T, keep T, gradient []T) {
	if w.winograd() {
		componentGradient(scratch, w, padded, signal, keep, gradient)
		return
	}
	rows := linalg.Windows[T]{
		Data: padded, Starts: w.inputs, Step: w.stride * w.in.channels, Depth: w.out.side,
		SegmentStep: w.stride * w.padded.row(), Segments: w.out.side,
	}
	signals := linalg.InPlace(scratch, linalg.Shape(signal, len(w.pixels), w.out.channels))
	linalg.Product(1, rows, signals, keep, linalg.Shape(gradient, len(w.inputs), w.out.channels))
}

// inputGradient adds one image's gradient for the input x to below.
func inputGradient[T linalg.Float](scratch *linalg.Scratch[T], o op, f filter[T], x, signal, below []T) {
	carried := scratch.Vector(o.in.size())
	signals := linalg.Shape(signal, len(o.pixels), o.out.channels).Windows()
	switch {
	case o.size == 1:
		linalg.Product(1, signals, f.back[0], 0, linalg.Shape(carried, len(o.pixels), o.in.channels))
	case o.stride == 1: // and then the input and output have one shape
		slide(scratch, o.window, signal, false, f.back, carried)
	default:
		windows, padded := scratch.Matrix(len(o.pixels), len(o.inputs)), scratch.Zeros(o.padded.size())
		linalg.Product(1, signals, f.back[0], 0, windows)
		for pixel, start := range o.pixels {
			for y := range o.size {
				run := padded[start+y*o.padded.row():][:o.run()]
				linalg.Add(run, run, windows.Row(pixel)[y*o.run():])
			}
		}
		for y := range o.in.side {
			copy(carried[y*o.in.row():], interior(o.window, padded, y))
		}
	}
	if o.rectify {
		linalg.AddWherePositive(below, carried, x)
	} else {
		linalg.Add(below, below, carried)
	}
}
