package linalg

// The dense micro-kernel computes tiles of tileRows rows by 64 bytes, or a narrow one of half that width.
const tileRows = 6

func tileCols[T Float]() int { return 64 / sizeOf[T]() }

// Padded rounds a width up to narrow tiles, which products are fastest on.
func Padded[T Float](width int) int { return ceilDiv(width, tileCols[T]()/2) * tileCols[T]() / 2 }

// A strip tells the dense micro-kernel where its operands lie, in elements.
// The kernel sets a row of tiles of c to alpha·a·b + beta·c.
type strip struct {
	rows      [tileRows]int // where each row of a starts
	step      int           // to the next element of a row of a
	depth     int           // elements in a segment of a row
	segments  int
	jump      int // from just past one segment to the start of the next
	panelRow  int // to the next row of a panel of b
	panelStep int // to the next panel
	panels    int
	stride    int // of c
	height    int // how many rows of c to write
	overwrite bool
	narrow    bool // there is one panel, of half the width
}

func densePortable[T Float](s *strip, a, b, c []T, alpha, beta T) {
	width := tileCols[T]()
	cols := s.panels * width
	if s.narrow {
		cols /= 2
	}
	for j := 0; j < cols; j += 4 {
		for i := 0; i < s.height; i += 2 {
			var p0, p1, p2, p3, q0, q1, q2, q3 T
			upper, lower, at := s.rows[i], s.rows[i+1], j/width*s.panelStep+j%width
			for range s.segments {
				for range s.depth {
					p, q, row := a[upper], a[lower], (*[4]T)(b[at:])
					p0, p1, p2, p3 = p0+p*row[0], p1+p*row[1], p2+p*row[2], p3+p*row[3]
					q0, q1, q2, q3 = q0+q*row[0], q1+q*row[1], q2+q*row[2], q3+q*row[3]
					upper, lower, at = upper+s.step, lower+s.step, at+s.panelRow
				}
				upper, lower = upper+s.jump, lower+s.jump
			}
			blend(c[i*s.stride+j:], []T{p0, p1, p2, p3}, alpha, beta)
			if i+1 < s.height {
				blend(c[(i+1)*s.stride+j:], []T{q0, q1, q2, q3}, alpha, beta)
			}
		}
	}
}

// blend sets the start of c to alpha·x + beta·c. With beta zero, c may hold anything.
func blend[T Float](c, x []T, alpha, beta T) {
	c = c[:len(x)]
	for j, v := range x {
		if beta == 0 {
			c[j] = alpha * v
		} else {
			c[j] = alpha*v + beta*c[j]
		}
	}
}

// sparsePortable adds Σ values[k]·(row columns[k] of b) to row i of c, for k from starts[i] up to starts[i+1].
func sparsePortable[T Float](starts []int, columns []int32, values []T, b, c Matrix[T]) {
	for i := range c.Rows {
		for k := starts[i]; k < starts[i+1]; k++ {
			axpy(c.Row(i), b.Row(int(columns[k])), values[k])
		}
	}
}
