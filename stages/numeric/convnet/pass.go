package convnet

import (
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A pass takes a batch through the graph, one op at a time. Batch norm is over the batch,
// so a pass of one image normalizes over that image, and stays in the cache throughout.
type pass[T linalg.Float] struct {
	*prepared[T]
	par     linalg.Parallel
	batch   data.Examples
	values  []stack[T] // of each map
	signals []stack[T] // the gradient of the batch's summed loss, for each map
	raw     []stack[T] // each convolution's output before batch norm
	moments []moments

	// sum gathers the gradient, and squares the squared norms of what is added to it. Without a sum, the pass only goes forwards.
	sum     []T
	squares float64
}

// A stack holds one map for each image.
type stack[T linalg.Float] struct {
	linalg.Matrix[T]
	memory linalg.Scratch[T]
}

func (p *prepared[T]) newPass(par linalg.Parallel, sum []T) *pass[T] {
	return &pass[T]{
		prepared: p, par: par, sum: sum, values: make([]stack[T], len(p.maps)), signals: make([]stack[T], len(p.maps)),
		raw: make([]stack[T], len(p.ops)), moments: make([]moments, len(p.ops)),
	}
}

func (p *pass[T]) allocate(s *stack[T], of int) {
	s.Matrix = s.memory.Matrix(p.batch.Len(), p.maps[of].size())
}

// groupSize is how many images one thread takes at a time.
const groupSize = 16

func (p *pass[T]) groups() int { return (p.batch.Len() + groupSize - 1) / groupSize }

// each visits every image, with scratch that lasts for the visit.
func (p *pass[T]) each(visit func(scratch *linalg.Scratch[T], image int)) {
	p.par.Chunks(p.batch.Len(), groupSize, func(from, to int) {
		var scratch linalg.Scratch[T]
		for image := from; image < to; image++ {
			visit(&scratch, image)
			scratch.Release()
		}
	})
}

// total adds up the channel sums of two maps, which get provides for each image, in an order that threads do not change.
func (p *pass[T]) total(s shape, get func(scratch *linalg.Scratch[T], image int) (a, b []T)) sums {
	parts := linalg.New[float64](p.groups(), 2*s.channels)
	p.each(func(scratch *linalg.Scratch[T], image int) {
		a, b := get(scratch, image)
		accumulate(scratch, parts.Row(image/groupSize), s, a, b)
	})
	return addRows(parts)
}

func (p *pass[T]) pixels(s shape) float64 { return float64(p.batch.Len() * s.side * s.side) }

// run fills in the batch's part of a fit, and adds its gradient to any sum.
func (p *pass[T]) run(batch data.Examples, fit nn.Fit) {
	p.batch = batch
	p.allocate(&p.values[0], 0)
	p.each(func(scratch *linalg.Scratch[T], image int) {
		in := p.maps[0]
		planes := scratch.Matrix(in.channels, in.side*in.side)
		data.Read(batch, image, 1, planes.Data)
		linalg.Shape(p.values[0].Row(image), planes.Cols, planes.Rows).CopyFrom(planes.T())
	})
	for i, o := range p.ops {
		if p.forward(i, o); p.sum == nil {
			if p.raw[i].memory.Release(); o.drains {
				p.values[o.from].memory.Release()
			}
		}
	}
	p.classify(fit)
	for i := len(p.ops) - 1; i >= 0 && p.sum != nil; i-- {
		o := p.ops[i]
		p.backward(i, o)
		if p.raw[i].memory.Release(); o.opens {
			p.values[o.to].memory.Release()
			p.signals[o.to].memory.Release()
		}
	}
	p.values[0].memory.Release()
	p.values[len(p.maps)-1].memory.Release()
}

// target returns an image's map to add to. The first to ask clears it, just before it is used.
func target[T linalg.Float](s *stack[T], image int, first bool) []T {
	if first {
		clear(s.Row(image))
	}
	return s.Row(image)
}

func (p *pass[T]) forward(i int, o op) {
	var memory linalg.Scratch[T]
	defer memory.Release()
	s, in, out := p.maps[o.to], &p.values[o.from], &p.values[o.to]
	if o.opens {
		p.allocate(out, o.to)
	}
	var normalized func(y, z []T)
	if o.norm >= 0 {
		in = p.beforeNorm(i, o)
		normalized = normalizer(&memory, s, p.moments[i], p.state[o.norm:])
	}
	p.each(func(scratch *linalg.Scratch[T], image int) {
		switch x, y := in.Row(image), target(out, image, o.opens); {
		case o.norm >= 0:
			normalized(y, x)
		case o.kind == convolve:
			z := scratch.Vector(len(y))
			slide(scratch, o.window, x, o.rectify, p.filters[i].forward, z)
			linalg.Add(y, y, z)
		default:
			addLinear(scratch, o.kind, s, y, x, false)
		}
	})
}

// beforeNorm computes what an op normalizes, and its moments.
func (p *pass[T]) beforeNorm(i int, o op) *stack[T] {
	s, z := p.maps[o.to], &p.raw[i]
	if o.kind == normalize {
		z.Matrix = p.values[o.from].Matrix
	} else {
		p.allocate(z, o.to)
	}
	p.moments[i] = newMoments(p.total(s, func(scratch *linalg.Scratch[T], image int) (a, b []T) {
		if o.kind == convolve {
			slide(scratch, o.window, p.values[o.from].Row(image), o.rectify, p.filters[i].forward, z.Row(image))
		}
		return target(z, image, o.kind == constant), z.Row(image)
	}), p.pixels(s))
	return z
}

// addLinear adds an op without weights to its output y, of shape s, or if transposed adds y's signal to x's.
func addLinear[T linalg.Float](scratch *linalg.Scratch[T], kind opKind, s shape, y, x []T, transposed bool) {
	if kind == average2 {
		addAverage2(scratch, s, y, x, transposed)
		return
	}
	if transposed {
		y, x = x, y
	}
	if kind == average3 {
		addAverage3(scratch, s, y, x, transposed)
	} else {
		linalg.Add(y, y, x)
	}
}

// deposit adds part of the gradient to the sum.
func (p *pass[T]) deposit(offset int, gradient []T) {
	p.squares += linalg.Dot(gradient, gradient)
	linalg.Add(p.sum[offset:][:len(gradient)], p.sum[offset:], gradient)
}

func (p *pass[T]) backward(i int, o op) {
	var memory linalg.Scratch[T]
	defer memory.Release()
	s, signals, below, z := p.maps[o.to], &p.signals[o.to], &p.signals[o.from], &p.raw[i]
	var throughNorm func(carried, signal, z []T)
	if o.norm >= 0 {
		total := p.total(s, func(_ *linalg.Scratch[T], image int) (a, b []T) { return signals.Row(image), z.Row(image) })
		gradient := memory.Vector(2 * s.channels)
		throughNorm = normGradient(&memory, s, p.moments[i], total, p.pixels(s), p.state[o.norm:], gradient)
		p.deposit(o.norm, gradient)
	}
	if o.kind == constant {
		return
	}
	if o.drains && o.from > 0 {
		p.allocate(below, o.from)
	}
	var parts linalg.Matrix[T]
	if o.kind == convolve {
		parts = memory.Matrix(p.groups(), o.gradientSize())
	}
	p.each(func(scratch *linalg.Scratch[T], image int) {
		signal := signals.Row(image)
		if o.norm >= 0 {
			signal = scratch.Vector(s.size())
			throughNorm(signal, signals.Row(image), z.Row(image))
		}
		if o.kind != convolve {
			addLinear(scratch, o.kind, s, signal, target(below, image, o.drains), true)
			return
		}
		x := p.values[o.from].Row(image)
		weightGradient(scratch, o.window, pad(scratch, o.window, x, o.rectify), signal, T(min(1, image%groupSize)), parts.Row(image/groupSize))
		if o.from > 0 {
			inputGradient(scratch, o, p.filters[i], x, signal, target(below, image, o.drains))
		}
	})
	if o.kind == convolve {
		p.deposit(o.weights, finishGradient(o.window, addRows(parts)))
	}
}

// addRows adds a matrix's rows into its first, in order.
func addRows[T linalg.Float](m linalg.Matrix[T]) []T {
	for row := 1; row < m.Rows; row++ {
		linalg.Add(m.Row(0), m.Row(0), m.Row(row))
	}
	return m.Row(0)
}
