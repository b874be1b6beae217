package linalg

// A layout tells the dense kernel where its operands lie, in elements.
type layout struct {
	rows, cols int // of c, and at least 1
	rowStep    int // to the next row of a, unless their starts are listed
	step       int // to the next element of a row of a
	depth      int // elements in a segment of a row
	segments   int
	jump       int // from just past one segment to the start of the next
	panelRow   int // to the next row of a panel of b
	panelStep  int // to the next panel
	stride     int // of c
	dStride    int // of d
}

// densePortable sets c to alpha·a·b + beta·d, in tiles of two rows by four columns.
func densePortable[T Float](a, b, c, d []T, starts []int, s layout, alpha, beta T) {
	width := panelCols[T]()
	start := func(row int) int {
		if starts != nil {
			return starts[row]
		}
		return row * s.rowStep
	}
	for i := 0; i < s.rows; i += 2 {
		for j := 0; j < s.cols; j += 4 {
			var p0, p1, p2, p3, q0, q1, q2, q3 T
			upper, lower := start(i), start(min(i+1, s.rows-1))
			at := j/width*s.panelStep + j%width
			for range s.segments {
				for range s.depth {
					p, q, row := a[upper], a[lower], (*[4]T)(b[at:])
					p0, p1, p2, p3 = p0+p*row[0], p1+p*row[1], p2+p*row[2], p3+p*row[3]
					q0, q1, q2, q3 = q0+q*row[0], q1+q*row[1], q2+q*row[2], q3+q*row[3]
					upper, lower, at = upper+s.step, lower+s.step, at+s.panelRow
				}
				upper, lower = upper+s.jump, lower+s.jump
			}
			cols := min(4, s.cols-j)
			blend(c[i*s.stride+j:], d[i*s.dStride+j:], []T{p0, p1, p2, p3}[:cols], alpha, beta)
			if i+1 < s.rows {
				blend(c[(i+1)*s.stride+j:], d[(i+1)*s.dStride+j:], []T{q0, q1, q2, q3}[:cols], alpha, beta)
			}
		}
	}
}

// blend sets the start of c to alpha·x + beta·d. With beta zero, d may hold anything.
func blend[T Float](c, d, x []T, alpha, beta T) {
	c, d = c[:len(x)], d[:len(x)]
	for j, v := range x {
		if beta == 0 {
			c[j] = alpha * v
		} else {
			c[j] = alpha*v + beta*d[j]
		}
	}
}

// sparsePortable sets some rows of c to s·b + beta·c, for the bundles of s that starts delimits.
// Each has bundleRows of rows, where −1 is none, and as many values for each of its columns.
// beta is 0 or 1. cols is a multiple of 32 bytes, and at most the set's sparseBytes.
func sparsePortable[T Float](
	c, b, values []T, columns, rows []int32, starts []int, cols, cStride, bStride int, beta T,
) {
	for at, row := range rows {
		bundle, place := at/bundleRows, at%bundleRows
		for j := 0; row >= 0 && j < cols; j += 4 {
			var p0, p1, p2, p3 T
			for k := starts[bundle]; k < starts[bundle+1]; k++ {
				p, x := values[k*bundleRows+place], (*[4]T)(b[int(columns[k])*bStride+j:])
				p0, p1, p2, p3 = p0+p*x[0], p1+p*x[1], p2+p*x[2], p3+p*x[3]
			}
			sums := c[int(row)*cStride+j:]
			blend(sums, sums, []T{p0, p1, p2, p3}, 1, beta)
		}
	}
}

// scatterPortable adds sᵀ·b to c. Its arguments are sparsePortable's, but rows picks rows of b, and columns rows of c.
func scatterPortable[T Float](c, b, values []T, columns, rows []int32, starts []int, cols, cStride, bStride int) {
	for at, row := range rows {
		bundle, place := at/bundleRows, at%bundleRows
		for j := 0; row >= 0 && j < cols; j += 4 {
			x := *(*[4]T)(b[int(row)*bStride+j:])
			for k := starts[bundle]; k < starts[bundle+1]; k++ {
				p, sums := values[k*bundleRows+place], (*[4]T)(c[int(columns[k])*cStride+j:])
				sums[0] += p * x[0]
				sums[1] += p * x[1]
				sums[2] += p * x[2]
				sums[3] += p * x[3]
			}
		}
	}
}

// packPortable fills the rows of a panel, which has at least one, with cols numbers each and then zeros.
func packPortable[T Float](panel, from []T, cols, stride int) {
	width := panelCols[T]()
	if cols < width {
		clear(panel)
	}
	for i := range len(panel) / width {
		copy(panel[i*width:], from[i*stride:][:cols])
	}
}

// transposePortable fills rows by cols of to with the transpose of from. The other sets need 32 bytes each way.
func transposePortable[T Float](to, from []T, rows, cols, toStride, fromStride int) {
	source := func(j int) []T { return from[j*fromStride:][:rows] }
	// Four source rows go at a time, so that each written cache line is visited less often.
	j := 0
	for ; j+4 <= cols; j += 4 {
		a, b, c, d := source(j), source(j+1), source(j+2), source(j+3)
		for i := range a {
			four := (*[4]T)(to[i*toStride+j:])
			four[0], four[1], four[2], four[3] = a[i], b[i], c[i], d[i]
		}
	}
	for ; j < cols; j++ {
		for i, x := range source(j) {
			to[i*toStride+j] = x
		}
	}
}

// markPortable sets a bit for each number that is not zero. x has 64 for each word.
func markPortable[T Float](marks []uint64, x []T) {
	for i := range marks {
		var word uint64
		for j, v := range x[64*i:][:64] {
			var bit uint64 // this form compiles without a branch, which the data would make unpredictable
			if v != 0 {
				bit = 1
			}
			word |= bit << j
		}
		marks[i] = word
	}
}

// fromBytesPortable sets y to (x − centre)·factor. The other sets need a length that is a multiple of 16.
func fromBytesPortable[T Float](y []T, x []uint8, centre, factor T) {
	for i, b := range x {
		y[i] = (T(b) - centre) * factor
	}
}
