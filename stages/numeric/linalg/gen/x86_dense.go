package main

import "fmt"

// The dense product goes down c in strips of rows, and along each strip in tiles that it keeps in registers.
//
// R8 and up point to the strip's rows of a, and AX is the offset in them. SI points into a panel of b.
// BX, DX and DI are the steps in bytes along a, down a panel, and to the next panel. The arguments c, d, rows and
// starts (or a, without starts) move down with the strip.
const (
	tileOfB      = "8(SP)"
	tileOfC      = "16(SP)"
	columnsLeft  = "24(SP)" // in the strip, from this tile on
	segmentsLeft = "32(SP)"
	tileOfD      = "40(SP)"
	denseLocals  = 48
)

var rowPointers = []string{"R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}

// A tile is rows by vectors of c. If it is paired, only the lower half of its last vector is used.
// Two rows then share that vector, which saves a multiplication for the price of a blend. For twin, see x86_twin.go.
type tile struct {
	rows, vectors int
	paired, twin  bool
}

func (t tile) String() string {
	switch {
	case t.paired:
		return fmt.Sprintf("%dx%dpaired", t.rows, t.vectors)
	case t.twin:
		return fmt.Sprintf("%dtwin", t.rows)
	}
	return fmt.Sprintf("%dx%d", t.rows, t.vectors)
}

// registers counts those that hold the tile's sums.
func (t tile) registers() int {
	if t.twin {
		return 3 * t.rows
	}
	return t.rows * t.vectors
}

// sum is the register of one vector of the tile.
func (t tile) sum(row, vector int) int { return row*t.vectors + vector }

// largestTile leaves registers for one row of b and two elements of a.
func (m x86) largestTile() tile {
	if m.wide() {
		return tile{rows: 8, vectors: 3}
	}
	return tile{rows: 6, vectors: 2}
}

func (m x86) denseProduct() {
	largest := m.largestTile()
	m.begin("dense", denseParameters, "", denseLocals)
	m.flushDenormals()
	m.inBytes("BX", "s_step")
	m.inBytes("DI", "s_panelStep")
	m.op("SHLQ $%d, %s", pick(m.size, 2, 3), m.arg("s_dStride"))
	if m.wide() { // K2 is the upper half of a vector
		m.op("MOVL $%d, AX\n\tKMOVW AX, K2", 1<<m.lanes()-1<<(m.lanes()/2))
	}
	m.label("strip")
	m.pointToRows(largest.rows)
	m.op("MOVQ %s, AX\n\tMOVQ AX, %s", m.arg("b_base"), tileOfB)
	m.op("MOVQ %s, AX\n\tMOVQ AX, %s", m.arg("c_base"), tileOfC)
	m.op("MOVQ %s, AX\n\tMOVQ AX, %s", m.arg("d_base"), tileOfD)
	m.op("MOVQ %s, CX\n\tMOVQ CX, %s", m.arg("s_cols"), columnsLeft)
	m.op("CMPQ %s, $%d\n\tJLE choose%[2]d", m.arg("s_rows"), largest.rows/2)
	for _, rows := range []int{largest.rows, largest.rows / 2} {
		m.chooseTile(rows)
		for vectors := largest.vectors; vectors > 0; vectors-- {
			if m.wide() {
				m.denseTile(tile{rows: rows, vectors: vectors, paired: true})
			}
			m.denseTile(tile{rows: rows, vectors: vectors})
		}
		if m.hasTwins() {
			m.denseTile(tile{rows: rows, vectors: 1, twin: true})
		}
	}
	m.label("nextStrip")
	m.inBytes("AX", "s_stride")
	m.op("IMUL3Q $%d, AX, AX\n\tADDQ AX, %s", largest.rows, m.arg("c_base"))
	m.op("MOVQ %s, AX", m.arg("s_dStride"))
	m.op("IMUL3Q $%d, AX, AX\n\tADDQ AX, %s", largest.rows, m.arg("d_base"))
	m.op("SUBQ $%d, %s\n\tJGT strip", largest.rows, m.arg("s_rows"))
	m.op("LDMXCSR 0(SP)\n\tVZEROUPPER\n\tRET")
}

// pointToRows finds the strip's rows of a. Those past the last repeat the first, and are computed but not stored.
func (m x86) pointToRows(rows int) {
	pointers := rowPointers[:rows]
	m.op("MOVQ %s, AX\n\tMOVQ %s, CX\n\tMOVQ %s, SI", m.arg("a_base"), m.arg("s_rows"), m.arg("starts_base"))
	m.op("TESTQ SI, SI\n\tJZ evenlySpaced")
	for row, pointer := range pointers {
		m.op("MOVQ %d(SI), DX\n\tLEAQ (AX)(DX*%d), %s", 8*row, m.size, pointer)
		m.op("CMPQ CX, $%d\n\tJEQ repeatFrom%[1]d", row+1)
	}
	m.op("ADDQ $%d, %s\n\tJMP repeatFrom%d", 8*rows, m.arg("starts_base"), rows)
	m.label("evenlySpaced")
	m.inBytes("DX", "s_rowStep")
	for row, pointer := range pointers {
		m.op("MOVQ AX, %s\n\tADDQ DX, AX", pointer)
		m.op("CMPQ CX, $%d\n\tJEQ repeatFrom%[1]d", row+1)
	}
	m.op("MOVQ AX, %s\n\tJMP repeatFrom%d", m.arg("a_base"), rows)
	for row := 1; row < rows; row++ {
		m.label("repeatFrom%d", row)
		m.op("MOVQ R8, %s", pointers[row])
	}
	m.label("repeatFrom%d", rows)
}

// chooseTile jumps to the tile that suits the CX columns that are left.
func (m x86) chooseTile(rows int) {
	upTo := func(halves, vectors int, paired bool) {
		m.op("CMPQ CX, $%d\n\tJLE tile%s", halves*m.lanes()/2, tile{rows: rows, vectors: vectors, paired: paired})
	}
	m.label("choose%d", rows)
	if m.wide() {
		upTo(1, 1, true)
	}
	if m.hasTwins() {
		m.chooseTwin(rows)
	}
	upTo(2, 1, false)
	if m.wide() {
		upTo(3, 2, true)
		upTo(4, 2, false)
		upTo(5, 3, true)
		upTo(6, 3, false)
		upTo(8, 2, false) // four vectors go faster as two and two than as three and one
	}
	m.op("JMP tile%s", tile{rows: rows, vectors: m.largestTile().vectors})
}

func (m x86) denseTile(t tile) {
	m.label("tile%s", t)
	if m.wide() {
		m.op("SUBQ $%d, CX\n\tMOVL $%d, AX\n\tCMPQ CX, AX\n\tCMOVQGT AX, CX", (t.vectors-1)*m.lanes(), m.lanes())
		m.maskFirst("CX")
	}
	m.op("MOVQ %s, AX", tileOfC)
	m.inBytes("CX", "s_stride")
	for range t.rows {
		for end := t.vectors * m.bytes; end > 0; end -= 64 {
			m.op("PREFETCHT0 %d(AX)", end-1)
		}
		m.op("ADDQ CX, AX")
	}
	for register := range t.registers() {
		m.zero(register)
	}
	m.accumulate(t)
	if t.twin {
		m.joinTwins(t)
	}
	for row := 0; t.paired && row < t.rows; row += 2 {
		m.op("VEXTRACTF64X4 $1, Z%d, Y%d", t.sum(row, t.vectors-1), t.sum(row+1, t.vectors-1))
	}
	m.storeTile(t)

	m.label("stored%s", t)
	m.op("MOVQ %s, CX\n\tSUBQ $%d, CX\n\tJLE nextStrip\n\tMOVQ CX, %[1]s", columnsLeft, t.vectors*m.lanes())
	m.op("IMUL3Q $%d, DI, AX\n\tADDQ AX, %s", t.vectors*m.bytes/64, tileOfB)
	m.op("ADDQ $%d, %s\n\tADDQ $%[1]d, %[3]s", t.vectors*m.bytes, tileOfC, tileOfD)
	m.op("JMP choose%d", t.rows)
}

// accumulate runs over the whole depth.
func (m x86) accumulate(t tile) {
	m.op("MOVQ %s, AX\n\tMOVQ AX, %s", m.arg("s_segments"), segmentsLeft)
	m.op("MOVQ %s, SI\n\tXORL AX, AX", tileOfB)
	m.inBytes("DX", "s_panelRow")
	m.label("segment%s", t)
	m.op("MOVQ %s, CX", m.arg("s_depth"))
	for _, unroll := range []int{4, 1} {
		m.op("JMP test%sby%d\n\tPCALIGN $32", t, unroll)
		m.label("depth%sby%d", t, unroll)
		step, depth := m.outerProduct, 1
		if t.twin && unroll > 1 {
			step, depth = m.twinProduct, 2
		}
		for range unroll / depth {
			step(t)
		}
		m.op("SUBQ $%d, CX", unroll)
		m.label("test%sby%d", t, unroll)
		m.op("CMPQ CX, $%d\n\tJGE depth%sby%[1]d", unroll, t)
	}
	m.op("MOVQ %s, CX\n\tLEAQ (AX)(CX*%d), AX", m.arg("s_jump"), m.size)
	m.op("DECQ %s\n\tJNZ segment%s", segmentsLeft, t)
}

// outerProduct adds one column of a times one row of b to the tile.
func (m x86) outerProduct(t tile) {
	largest := m.largestTile()
	rowOfB := largest.rows * largest.vectors
	for v := range t.vectors {
		switch {
		case !m.wide():
			m.op("VMOVUPS %d(SI), %s", 32*v, m.v(rowOfB+v))
		case v < t.vectors-1:
			m.op("VMOVUPS %s, %s", panels[v], m.v(rowOfB+v))
		case t.paired: // a wider load could reach into the next cache line, even where it is masked
			m.op("VMOVU%s.Z %s, K1, Y%d", m.packed, panels[v], rowOfB+v)
		default:
			m.op("VMOVU%s.Z %s, K1, %s", m.packed, panels[v], m.v(rowOfB+v))
		}
	}
	m.op("ADDQ DX, SI")
	last, ofA := t.vectors-1, rowOfB+largest.vectors
	if t.paired {
		m.op("VINSERTF64X4 $1, Y%d, Z%[1]d, Z%[1]d", rowOfB+last)
	}
	for row, pointer := range rowPointers[:t.rows] {
		m.broadcast(ofA+row%2, "("+pointer+")(AX*1)")
		for v := range t.vectors {
			if v < last || !t.paired {
				m.arithmetic("fma", t.sum(row, v), ofA+row%2, rowOfB+v)
			}
		}
		if t.paired && row%2 == 1 {
			m.op("VBLENDM%s Z%d, Z%d, K2, Z%d", m.packed, ofA+1, ofA, ofA+2)
			m.arithmetic("fma", t.sum(row-1, last), ofA+2, rowOfB+last)
		}
	}
	m.op("ADDQ BX, AX")
}

var panels = []string{"(SI)", "(SI)(DI*1)", "(SI)(DI*2)"}

// storeTile has one form for each of: beta is zero or not, and the last vector is whole or not.
func (m x86) storeTile(t tile) {
	largest := m.largestTile()
	alpha := largest.rows * largest.vectors
	beta, mask, old := alpha+1, alpha+2, alpha+3
	m.broadcast(alpha, m.arg("alpha"))
	m.broadcast(beta, m.arg("beta"))
	m.op("MOVQ %s, SI", tileOfC)
	m.inBytes("DX", "s_stride")
	m.op("MOVQ %s, CX\n\tSUBQ $%d, CX\n\tJGE whole%s", columnsLeft, t.vectors*m.lanes(), t)
	if !m.wide() {
		m.op("NEGQ CX")
		m.maskAllBut("CX", mask)
	}
	for _, extent := range []string{"partial", "whole"} {
		m.label("%s%s", extent, t)
		m.op("MOVQ %s, CX", m.arg("s_rows"))
		m.ifBetaIsZero(fmt.Sprint("overwrite", extent, t))
		for _, mode := range []string{"update", "overwrite"} {
			m.label("%s%s%s", mode, extent, t)
			if mode == "update" {
				m.op("MOVQ %s, AX", tileOfD)
			}
			for register := range t.rows * t.vectors {
				v := register % t.vectors
				place, last := fmt.Sprintf("%d(SI)", v*m.bytes), v == t.vectors-1
				masked := last && extent == "partial"
				m.arithmetic("*", register, register, alpha)
				if mode == "update" {
					m.loadMasked(old, fmt.Sprintf("%d(AX)", v*m.bytes), masked, mask)
					m.arithmetic("fma", register, old, beta)
				}
				m.storeMasked(register, place, masked, mask)
				if last && mode == "update" {
					m.op("ADDQ %s, AX", m.arg("s_dStride"))
				}
				if last {
					m.op("ADDQ DX, SI\n\tDECQ CX\n\tJZ stored%s", t)
				}
			}
			m.op("JMP stored%s", t)
		}
	}
}
