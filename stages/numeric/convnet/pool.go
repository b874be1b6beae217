package convnet

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// addAverage3 adds to y the mean of each pixel's 3 × 3 neighbours within the map x, or the transpose of that.
// The mean is one over rows and then one over columns, each dividing by 2 at an edge and by 3 elsewhere.
func addAverage3[T linalg.Float](scratch *linalg.Scratch[T], s shape, y, x []T, transposed bool) {
	row, c := s.row(), s.channels
	share := func(at int) T { return 1 / T(min(at+1, s.side-1)-max(at-1, 0)+1) }
	columns, ones, line := scratch.Vector(row), scratch.Vector(row), scratch.Zeros(row+2*c)
	linalg.Shift(ones, line, 1)
	linalg.Scale(columns, ones, share(1))
	linalg.Scale(columns[:c], ones, share(0))
	copy(columns[row-c:], columns[:c])
	before, after := ones, columns
	if transposed {
		before, after = columns, ones
	}
	for at := range s.side {
		var weights [3]T
		var rows [3][]T
		for i := range 3 {
			other := min(max(at+i-1, 0), s.side-1)
			if rows[i] = x[other*row:]; other == at+i-1 && transposed {
				weights[i] = share(other)
			} else if other == at+i-1 {
				weights[i] = share(at)
			}
		}
		linalg.Mix3(line[c:c+row], rows[0], rows[1], rows[2], before, weights[0], weights[1], weights[2])
		linalg.AddSum3(y[at*row:][:row], line, line[c:], line[2*c:], after)
	}
}

// addAverage2 adds the mean of each 2 × 2 block of large to small, or if transposed spreads small over large.
func addAverage2[T linalg.Float](scratch *linalg.Scratch[T], s shape, small, large []T, transposed bool) {
	c, row := s.channels, s.row()
	line := scratch.Vector(2 * row)
	for y := range s.side {
		upper, lower, halved := large[4*y*row:][:2*row], large[(4*y+2)*row:][:2*row], small[y*row:][:row]
		if transposed {
			for x := range 2 * s.side {
				copy(line[x*c:][:c], halved[x/2*c:])
			}
			linalg.Axpy(upper, line, 0.25)
			linalg.Axpy(lower, line, 0.25)
			continue
		}
		linalg.Add(line, upper, lower)
		linalg.Add(line[:2*row-c], line, line[c:])
		for x := range s.side {
			copy(line[x*c:][:c], line[2*x*c:])
		}
		linalg.Axpy(halved, line, 0.25)
	}
}
