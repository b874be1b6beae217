package linalg

// Panels is the right operand of a product, as the micro-kernel reads it: in
// panels one tile wide, the last of them padded.
type Panels[T Float] struct {
	rows, cols         int
	rowStep, panelStep int
	data               []T
}

// Pack copies m into panels.
func Pack[T Float](s *Scratch[T], m Matrix[T]) Panels[T] {
	width := tileCols[T]()
	p := Panels[T]{m.Rows, m.Cols, width, m.Rows * width, s.Vector(ceilDiv(m.Cols, width) * width * m.Rows)}
	for left := 0; left < m.Cols; left += width {
		panel, cols := Shape(p.data[left*m.Rows:], m.Rows, width), min(width, m.Cols-left)
		if cols < width {
			clear(panel.Data)
		}
		if m.transposed || cols < width {
			panel.Block(0, m.Rows, 0, cols).CopyFrom(m.Block(0, m.Rows, left, left+cols))
			continue
		}
		for i := range m.Rows { // a copy of constant length is inlined
			if from := m.Data[i*m.Stride+left:]; width == 16 {
				row := [16]T(from)
				*(*[16]T)(panel.Data[i*16:]) = row
			} else {
				row := [8]T(from)
				*(*[8]T)(panel.Data[i*8:]) = row
			}
		}
	}
	return p
}

// Padded counts the zeros that Pack added as columns, for a product into a matrix that has room for them.
func (p Panels[T]) Padded() Panels[T] {
	p.cols = Padded[T](p.cols)
	return p
}

// InPlace is Pack with less copying, where m's rows need no padding, and are few or short.
func InPlace[T Float](s *Scratch[T], m Matrix[T]) Panels[T] {
	const few, short = 24, 512
	width := tileCols[T]()
	switch {
	case m.transposed || m.Cols != Padded[T](m.Cols) || m.Rows > few && m.Cols*sizeOf[T]() > short:
		return Pack(s, m)
	case m.Rows > few && (m.Stride*sizeOf[T]() > short || m.Cols > width && m.Stride%width != 0): // a tile should not straddle two cache lines
		aligned := s.Matrix(m.Rows, ceilDiv(m.Cols, width)*width).Block(0, m.Rows, 0, m.Cols)
		aligned.CopyFrom(m)
		m = aligned
	}
	return Panels[T]{m.Rows, m.Cols, m.Stride, width, m.Data}
}

// Windows is the left operand of a product, read where it lies. Each row is
// Segments runs of Depth elements, which lets a convolution be a product with no
// copy of the image.
type Windows[T Float] struct {
	Data        []T
	Starts      []int // where each row starts in Data; if nil, rows are RowStep apart
	RowStep     int
	Step, Depth int // between the elements of a run, and their number
	SegmentStep int // between the starts of runs
	Segments    int
}

// Windows describes m as a left operand.
func (m Matrix[T]) Windows() Windows[T] {
	down, across := m.steps()
	return Windows[T]{Data: m.Data, RowStep: down, Step: across, Depth: m.Cols, Segments: 1}
}

// Product sets c to alpha·a·b + beta·c on one thread, with no blocking for the cache.
func Product[T Float](alpha T, a Windows[T], b Panels[T], beta T, c Matrix[T]) {
	if a.Depth*a.Segments != b.rows || b.rows == 0 || b.cols != c.Cols || c.transposed {
		panic("linalg: mismatched product")
	}
	width := tileCols[T]()
	whole := c.Cols / width
	s := strip{
		step: a.Step, depth: a.Depth, segments: a.Segments, jump: a.SegmentStep - a.Depth*a.Step,
		panelRow: b.rowStep, panelStep: b.panelStep,
	}
	reach := (a.Segments-1)*a.SegmentStep + (a.Depth-1)*a.Step
	var edge [tileRows * 16]T
	for top := 0; top < c.Rows; top += tileRows {
		s.height = min(tileRows, c.Rows-top)
		for i := range s.rows {
			row := top + min(i, s.height-1)
			if s.rows[i] = row * a.RowStep; a.Starts != nil {
				s.rows[i] = a.Starts[row]
			}
			_ = a.Data[s.rows[i]+reach] // the kernel checks no bounds
		}
		out := c.Data[top*c.Stride : (top+s.height-1)*c.Stride+c.Cols]
		if whole > 0 {
			s.panels, s.stride, s.overwrite, s.narrow = whole, c.Stride, beta == 0, false
			dense(&s, a.Data, b.data, out, alpha, beta)
		}
		if rest := c.Cols - whole*width; rest == width/2 {
			s.panels, s.stride, s.overwrite, s.narrow = 1, c.Stride, beta == 0, true
			dense(&s, a.Data, b.data[whole*b.panelStep:], out[whole*width:], alpha, beta)
		} else if rest > 0 {
			s.panels, s.stride, s.overwrite, s.narrow = 1, width, true, rest < width/2
			dense(&s, a.Data, b.data[whole*b.panelStep:], edge[:], 1, 0)
			for i := range s.height {
				blend(out[i*c.Stride+whole*width:], edge[i*width:][:rest], alpha, beta)
			}
		}
	}
}

// A packed block of b stays in the second-level cache while rows of a pass it.
const (
	blockDepth = 384
	blockBytes = 640 // of one row of the block
	blockRows  = 1024
	// sharedWork is the number of multiplications from which a second thread pays.
	sharedWork = 1 << 21
)

// Gemm sets c to alpha·a·b + beta·c.
func Gemm[T Float](par Parallel, alpha T, a, b Matrix[T], beta T, c Matrix[T]) {
	if a.Rows != c.Rows || a.Cols != b.Rows || b.Cols != c.Cols || a.Cols == 0 {
		panic("linalg: mismatched product")
	}
	if c.Rows == 0 || c.Cols == 0 {
		return
	}
	depth := evenChunk(a.Cols, blockDepth, 1)
	cols := evenChunk(c.Cols, blockBytes/sizeOf[T](), tileCols[T]())
	across := ceilDiv(c.Cols, cols)
	rows := evenChunk(c.Rows, blockRows, tileRows)
	if par != nil && across*ceilDiv(c.Rows, rows) < 4 && c.Rows*c.Cols*a.Cols >= sharedWork {
		rows = evenChunk(c.Rows, max(48, ceilDiv(c.Rows, 4)), tileRows)
	}
	par.For(across*ceilDiv(c.Rows, rows), func(block int) {
		top, left := block/across*rows, block%across*cols
		bottom, right := min(c.Rows, top+rows), min(c.Cols, left+cols)
		var scratch Scratch[T]
		for from, keep := 0, beta; from < a.Cols; from, keep = from+depth, 1 {
			to := min(a.Cols, from+depth)
			panels := InPlace(&scratch, b.Block(from, to, left, right))
			Product(alpha, a.Block(top, bottom, from, to).Windows(), panels, keep, c.Block(top, bottom, left, right))
			scratch.Release()
		}
	})
}
