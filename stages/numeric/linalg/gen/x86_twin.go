package main

// A tile of one vector loads an element of a for each multiplication, and so waits for its loads. Its twin form loads
// two neighbouring elements at once, and multiplies them by two rows of b that it has interleaved. Each row of c then
// has two more registers, for the lower and the upper pair of each four columns. Each column has two sums in them.

// hasTwins reports whether this set and precision have such tiles.
func (m x86) hasTwins() bool { return m.wide() && m.size == 4 }

// twinSums returns a row's two further registers.
func (t tile) twinSums(row int) (lower, upper int) { return t.rows + 2*row, t.rows + 2*row + 1 }

// chooseTwin jumps to the twin tile if all of c is one vector wide, and the elements of a are neighbours.
func (m x86) chooseTwin(rows int) {
	m.op("CMPQ %s, $%d\n\tJGT noTwin%d", m.arg("s_cols"), m.lanes(), rows)
	m.op("CMPQ %s, $1\n\tJEQ tile%s", m.arg("s_step"), tile{rows: rows, vectors: 1, twin: true})
	m.label("noTwin%d", rows)
}

// twinProduct adds two columns of a times two rows of b to the tile.
func (m x86) twinProduct(t tile) {
	const first, second, lowerOfB, upperOfB, ofA = 24, 25, 26, 27, 28
	m.op("VMOVUPS.Z (SI), K1, Z%d\n\tVMOVUPS.Z (SI)(DX*1), K1, Z%d\n\tLEAQ (SI)(DX*2), SI", first, second)
	m.op("VUNPCKLPS Z%d, Z%d, Z%d", second, first, lowerOfB)
	m.op("VUNPCKHPS Z%d, Z%d, Z%d", second, first, upperOfB)
	for row, pointer := range rowPointers[:t.rows] {
		lower, upper := t.twinSums(row)
		m.op("VBROADCASTSD (%s)(AX*1), Z%d", pointer, ofA+row%2)
		m.arithmetic("fma", lower, ofA+row%2, lowerOfB)
		m.arithmetic("fma", upper, ofA+row%2, upperOfB)
	}
	m.op("ADDQ $8, AX")
}

// joinTwins adds each column's two sums to the tile's own register, which has the products that had no twin.
func (m x86) joinTwins(t tile) {
	const even, odd = 24, 25
	for row := range t.rows {
		lower, upper := t.twinSums(row)
		m.op("VSHUFPS $0x88, Z%d, Z%d, Z%d", upper, lower, even)
		m.op("VSHUFPS $0xdd, Z%d, Z%d, Z%d", upper, lower, odd)
		m.arithmetic("+", even, even, odd)
		m.arithmetic("+", t.sum(row, 0), t.sum(row, 0), even)
	}
}
