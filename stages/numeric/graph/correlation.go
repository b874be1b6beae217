package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// A correlation is the geometry of a filter that slides over one image. One line of the window is contiguous
// in the padded image, so the correlation and its gradients are products that read the image where it lies.
type correlation struct {
	Window          // a negative padding crops
	in, out, padded Shape
	winograd        bool
	// pixels holds where each output pixel's window starts, and inputs where each row of the filter reads within it.
	pixels, inputs linalg.Offsets
}

func newCorrelation(in, out Shape, w Window) *correlation {
	c := &correlation{Window: w, in: in, out: out, padded: Image(in.Channels, in.Height+2*w.Padding, in.Width+2*w.Padding)}
	c.winograd = suitsWinograd(c)
	c.pixels = linalg.Grid(out.Height, w.Stride*c.padded.line(), out.Width, w.Stride*in.Channels)
	c.inputs = linalg.Grid(w.Size, c.padded.line(), c.run(), 1)
	return c
}

// run is the length of one line of a window.
func (c *correlation) run() int { return c.Size * c.in.Channels }

// filterRows counts the numbers in a whole window.
func (c *correlation) filterRows() int { return c.Size * c.run() }

// A filter is packed weights: one matrix, or one for each of Winograd's components.
type filter[T linalg.Float] [][]columns[T]

// columns is some columns of a matrix, few enough to stay in the second-level cache while an image passes.
type columns[T linalg.Float] struct {
	linalg.Panels[T]
	from, to int
}

func newFilter[T linalg.Float](memory *linalg.Scratch[T], c *correlation, weights linalg.Matrix[T]) filter[T] {
	if c.winograd {
		return packComponents(memory, weights)
	}
	return filter[T]{packColumns(memory, weights)}
}

func packColumns[T linalg.Float](memory *linalg.Scratch[T], m linalg.Matrix[T]) (packed []columns[T]) {
	const (
		bytes = 256 << 10 // A quarter to a half of a second-level cache leaves room for the image.
		unit  = 48        // So many columns are whole tiles on every processor.
	)
	width := unit * max(1, int(bytes/linalg.Bytes[T](unit*m.Rows)))
	for from := 0; from < m.Cols; from += width {
		to := min(from+width, m.Cols)
		packed = append(packed, columns[T]{linalg.Pack(memory, m.Block(0, m.Rows, from, to)), from, to})
	}
	return packed
}

// multiply sets so many pixels of out to their windows times the weights, plus any biases.
func multiply[T linalg.Float](windows *linalg.Windows[T], weights []columns[T], biases []T, pixels int, out []T) {
	channels := weights[len(weights)-1].to
	for i := range weights {
		block := &weights[i]
		part := linalg.Matrix[T]{Rows: pixels, Cols: block.to - block.from, Stride: channels, Data: out[block.from:]}
		linalg.ProductPlus(*windows, block.Panels, biases[min(block.from, len(biases)):], part)
	}
}

// eachInside visits the lines that an image and its padded form share, with their offsets in each.
func (c *correlation) eachInside(visit func(padded, plain, length int)) {
	border, crop := max(0, c.Padding), max(0, -c.Padding)
	length := (c.in.Width - 2*crop) * c.in.Channels
	for y := range c.in.Height - 2*crop {
		visit((y+border)*c.padded.line()+border*c.in.Channels, (y+crop)*c.in.line()+crop*c.in.Channels, length)
	}
}

// pad returns an image within its border of zeros, through ReLU if asked.
func pad[T linalg.Float](scratch *linalg.Scratch[T], c *correlation, x []T, rectify bool) []T {
	if c.Padding == 0 && !rectify {
		return x
	}
	padded := scratch.Vector(c.padded.Size())
	if c.Padding == 0 {
		linalg.Rectify(padded, x)
		return padded
	}
	written := 0
	c.eachInside(func(to, from, length int) {
		clear(padded[written:to])
		written = to + length
		if rectify {
			linalg.Rectify(padded[to:written], x[from:])
		} else {
			copy(padded[to:written], x[from:])
		}
	})
	clear(padded[written:])
	return padded
}

// correlate slides a filter over an image, through ReLU if asked. It adds a bias to each channel, if there are any.
func correlate[T linalg.Float](
	scratch *linalg.Scratch[T], c *correlation, x []T, rectify bool, f filter[T], biases, out []T,
) {
	if c.winograd {
		correlateComponents(scratch, c, x, rectify, f, biases, out)
		return
	}
	rows := linalg.Windows[T]{
		Data: pad(scratch, c, x, rectify), Starts: c.pixels,
		Step: 1, Depth: c.run(), SegmentStep: c.padded.line(), Segments: c.Size,
	}
	multiply(&rows, f[0], biases, c.out.pixels(), out)
}

// gradientSize is the length of what filterGradient writes.
func (c *correlation) gradientSize() int {
	if c.winograd {
		return components * c.run() * c.out.Channels
	}
	return c.filterRows() * c.out.Channels
}

// filterGradient sets sum to one image's gradient for the filter, plus keep times itself.
func filterGradient[T linalg.Float](
	scratch *linalg.Scratch[T], c *correlation, x []T, rectify bool, dy []T, keep T, sum []T,
) {
	if c.winograd {
		componentGradient(scratch, c, x, rectify, dy, keep, sum)
		return
	}
	rows := linalg.Windows[T]{
		Data: pad(scratch, c, x, rectify), Starts: c.inputs, Step: c.Stride * c.in.Channels, Depth: c.out.Width,
		SegmentStep: c.Stride * c.padded.line(), Segments: c.out.Height,
	}
	deltas := linalg.InPlace(scratch, linalg.Shape(dy, c.out.pixels(), c.out.Channels))
	linalg.Product(1, rows, deltas, keep, linalg.Shape(sum, c.filterRows(), c.out.Channels))
}

// packForScatter cuts a filter's transpose into pieces that neighbouring windows never both write to:
// for each line of the window, runs of as many taps as the stride. It lists each line's from the right.
func packForScatter[T linalg.Float](memory *linalg.Scratch[T], c *correlation, weights linalg.Matrix[T]) filter[T] {
	f := make(filter[T], c.Size)
	width := c.Stride * c.in.Channels
	for down := range f {
		line := weights.Band(down*c.run(), (down+1)*c.run())
		for from := (c.run() - 1) / width * width; from >= 0; from -= width {
			to := min(from+width, c.run())
			f[down] = append(f[down], columns[T]{linalg.Pack(memory, line.Band(from, to).T()), from, to})
		}
	}
	return f
}

// scatter writes the gradient in the input for any stride, by adding each window's where it lies.
func scatter[T linalg.Float](scratch *linalg.Scratch[T], c *correlation, dy []T, f filter[T], dx []T) {
	padded := scratch.Zeros(c.padded.Size())
	for y := range c.out.Height {
		deltas := linalg.Shape(dy[y*c.out.line():], c.out.Width, c.out.Channels).Windows()
		for down, pieces := range f {
			line := padded[(y*c.Stride+down)*c.padded.line():]
			for _, piece := range pieces {
				windows := linalg.Matrix[T]{
					Rows: c.out.Width, Cols: piece.to - piece.from, Stride: c.Stride * c.in.Channels, Data: line[piece.from:],
				}
				linalg.Product(1, deltas, piece.Panels, 1, windows)
			}
		}
	}
	c.eachInside(func(from, to, length int) { copy(dx[to:][:length], padded[from:]) })
}
