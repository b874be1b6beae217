package linalg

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
