package linalg

// Windows is the left operand of a product, read where it lies. Each row is
// Segments runs of Depth elements, which lets a convolution be a product with no
// copy of the image.
type Windows[T Float] struct {
	Data        []T
	Starts      Offsets // where each row starts in Data; if there are none, rows are RowStep apart
	RowStep     int
	Step, Depth int // between the elements of a run, and their number
	SegmentStep int // between the starts of runs
	Segments    int
}

// Offsets is a list that increases from zero or more. So to check its last is to check them all.
type Offsets struct{ list []int }

// Grid lists the offsets of so many lines of so many points each. The lines may not overlap.
func Grid(lines, lineStep, points, step int) (grid Offsets) {
	if step < 0 || lineStep < (points-1)*step {
		panic("linalg: a grid's offsets must increase")
	}
	grid.list = make([]int, lines*points)
	for i := range grid.list {
		grid.list[i] = i/points*lineStep + i%points*step
	}
	return grid
}

// Windows describes m as a left operand.
func (m Matrix[T]) Windows() Windows[T] {
	down, across := m.steps()
	return Windows[T]{Data: m.Data, RowStep: down, Step: across, Depth: m.Cols, Segments: 1}
}

// Product sets c to alpha·a·b + beta·c on one thread, with no blocking for the cache.
func Product[T Float](alpha T, a Windows[T], b Panels[T], beta T, c Matrix[T]) {
	product(alpha, &a, &b, beta, Strided[T]{Data: c.Data, Stride: c.Stride}, &c)
}

// ProductPlus is a Product that sets each row of c to that of a·b, plus the biases. There may be none.
func ProductPlus[T Float](a Windows[T], b Panels[T], biases []T, c Matrix[T]) {
	if len(biases) == 0 {
		product(1, &a, &b, 0, Strided[T]{Data: c.Data, Stride: c.Stride}, &c)
		return
	}
	product(1, &a, &b, 1, Strided[T]{Data: biases}, &c)
}

// product sets c to alpha·a·b + beta·d. Its operands are pointers, since copying them shows in small products.
func product[T Float](alpha T, a *Windows[T], b *Panels[T], beta T, d Strided[T], c *Matrix[T]) {
	if a.Depth*a.Segments != b.rows || b.rows == 0 || b.cols != c.Cols || c.transposed {
		panic("linalg: mismatched product")
	}
	if c.Cols == 0 {
		return
	}
	s := layout{
		cols: c.Cols, stride: c.Stride, dStride: d.Stride, panelRow: b.rowStep, panelStep: b.panelStep,
		rowStep: a.RowStep, step: a.Step, depth: a.Depth, segments: a.Segments, jump: a.SegmentStep - a.Depth*a.Step,
	}
	for top := 0; top < c.Rows; top += kernelRows {
		s.rows = min(kernelRows, c.Rows-top)
		last := top + s.rows - 1
		data, starts := a.band(top, last+1)
		out := c.Data[top*c.Stride : last*c.Stride+c.Cols]
		addend := d.Data[top*d.Stride : last*d.Stride+c.Cols]
		active[T]().dense(data, b.data, out, addend, starts, s, alpha, beta)
	}
}

// kernelRows is the most rows that one call of the kernel takes, since the collector cannot interrupt assembly.
const kernelRows = 240

// band returns rows [top, bottom) as the kernel takes them. It checks their bounds, which the kernel does not.
func (a *Windows[T]) band(top, bottom int) (data []T, starts []int) {
	reach := (a.Segments-1)*a.SegmentStep + (a.Depth-1)*a.Step
	if a.Starts.list == nil {
		_ = a.Data[(bottom-1)*a.RowStep+reach]
		return a.Data[top*a.RowStep:], nil
	}
	_ = a.Data[a.Starts.list[bottom-1]+reach]
	return a.Data, a.Starts.list[top:bottom]
}

// A packed block of b stays in the second-level cache while rows of a pass it.
const (
	blockDepth = 384
	blockBytes = 768 // of one row of the block
	blockRows  = 1024
	// sharedWork is the number of multiplications from which a second thread pays.
	sharedWork = 1 << 21
	// fewRows of a do not repay a copy of b, unless b's rows are so far apart that each has a page to itself.
	fewRows, farBytes = 64, 2048
)

// Gemm sets c to alpha·a·b + beta·c.
func Gemm[T Float](par Parallel, alpha T, a, b Matrix[T], beta T, c Matrix[T]) {
	if a.Rows != c.Rows || a.Cols != b.Rows || b.Cols != c.Cols || a.Cols == 0 {
		panic("linalg: mismatched product")
	}
	if c.Rows == 0 || c.Cols == 0 {
		return
	}
	rows, cols := blockShape(par, c, a.Cols)
	if rows >= c.Rows && cols >= c.Cols { // A factorization makes many small products, and a closure allocates.
		gemmBlock(alpha, a, b, beta, c)
		return
	}
	across := ceilDiv(c.Cols, cols)
	par.For(across*ceilDiv(c.Rows, rows), func(block int) {
		top, left := block/across*rows, block%across*cols
		bottom, right := min(c.Rows, top+rows), min(c.Cols, left+cols)
		band, strip := a.Block(top, bottom, 0, a.Cols), b.Block(0, b.Rows, left, right)
		gemmBlock(alpha, band, strip, beta, c.Block(top, bottom, left, right))
	})
}

// gemmBlock is Gemm for one thread's block of c.
func gemmBlock[T Float](alpha T, a, b Matrix[T], beta T, c Matrix[T]) {
	var scratch Scratch[T]
	depth := evenChunk(a.Cols, blockDepth, 1)
	for from := 0; from < a.Cols; from += depth {
		to := min(a.Cols, from+depth)
		part := b.Block(from, to, 0, b.Cols)
		panels := part.panels()
		if c.Rows > fewRows || !part.readable() || part.Stride*sizeOf[T]() >= farBytes {
			panels = InPlace(&scratch, part)
		}
		Product(alpha, a.Block(0, a.Rows, from, to).Windows(), panels, beta, c)
		scratch.Release()
		beta = 1
	}
}

// blockShape cuts c into the blocks that threads take. No entry's sum depends on it.
func blockShape[T Float](par Parallel, c Matrix[T], depth int) (rows, cols int) {
	rows = evenChunk(c.Rows, blockRows, chosen.tileRows)
	cols = evenChunk(c.Cols, blockBytes/sizeOf[T](), panelCols[T]())
	oneThread := par == nil || c.Rows*c.Cols*depth < sharedWork
	enoughBlocks := ceilDiv(c.Rows, rows)*ceilDiv(c.Cols, cols) >= 4
	switch {
	case oneThread || enoughBlocks:
	case c.Rows > fewRows:
		rows = evenChunk(c.Rows, max(48, ceilDiv(c.Rows, 4)), chosen.tileRows)
	case cols >= c.Cols && c.Cols > 3*panelCols[T]():
		// Each thread then fetches only its half of b. A half of one panel would be summed in another order.
		cols = evenChunk(c.Cols, ceilDiv(c.Cols, 2), panelCols[T]())
	}
	return rows, cols
}
