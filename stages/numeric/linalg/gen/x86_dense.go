package main

import "fmt"

// The dense product goes down c in strips of rows, and along each strip in tiles that it keeps in registers.
//
// R8 and up point to the strip's rows of a, and AX is the offset in them. SI points into a panel of b.
// BX, DX and DI are the steps in bytes along a, down a panel, and to the next panel. The arguments c, rows and starts
// (or a, without starts) move down with the strip.
const (
	tileOfB      = "8(SP)"
	tileOfC      = "16(SP)"
	columnsLeft  = "24(SP)" // in the strip, from this tile on
	segmentsLeft = "32(SP)"
	denseLocals  = 40
)

var rowPointers = []string{"R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}

// A tile is rows by vectors of c.
type tile struct{ rows, vectors int }

func (t tile) String() string { return fmt.Sprintf("%dx%d", t.rows, t.vectors) }

// largestTile leaves registers for one row of b and two elements of a.
func (m x86) largestTile() tile {
	if m.wide() {
		return tile{8, 3}
	}
	return tile{6, 2}
}

func (m x86) denseProduct() {
	largest := m.largestTile()
	if !m.wide() {
		m.maskTable()
	}
	m.begin("dense", denseParameters, "", denseLocals)
	m.flushDenormals()
	m.inBytes("BX", "s_step")
	m.inBytes("DI", "s_panelStep")
	m.label("strip")
	m.pointToRows(largest.rows)
	m.op("MOVQ %s, AX\n\tMOVQ AX, %s", m.arg("b_base"), tileOfB)
	m.op("MOVQ %s, AX\n\tMOVQ AX, %s", m.arg("c_base"), tileOfC)
	m.op("MOVQ %s, CX\n\tMOVQ CX, %s", m.arg("s_cols"), columnsLeft)
	m.op("CMPQ %s, $%d\n\tJLE choose%[2]d", m.arg("s_rows"), largest.rows/2)
	for _, rows := range []int{largest.rows, largest.rows / 2} {
		m.chooseTile(rows)
		for vectors := largest.vectors; vectors > 0; vectors-- {
			m.denseTile(tile{rows, vectors})
		}
	}
	m.label("nextStrip")
	m.inBytes("AX", "s_stride")
	m.op("IMUL3Q $%d, AX, AX\n\tADDQ AX, %s", largest.rows, m.arg("c_base"))
	m.op("SUBQ $%d, %s\n\tJGT strip", largest.rows, m.arg("s_rows"))
	m.op("LDMXCSR 0(SP)\n\tVZEROUPPER\n\tRET")
}

// maskTable writes a vector of ones and a vector of zeros. AVX2 reads a mask from across their border.
func (m x86) maskTable() {
	m.line("")
	for offset := 0; offset < 32; offset += 8 {
		m.line("DATA %s<>+%d(SB)/8, $-1", m.symbol("masks"), offset)
	}
	m.line("GLOBL %s<>(SB), RODATA|NOPTR, $64", m.symbol("masks"))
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

// chooseTile jumps to the tile that suits the CX columns that are left, or falls through to the widest.
func (m x86) chooseTile(rows int) {
	m.label("choose%d", rows)
	m.op("CMPQ CX, $%d\n\tJLE tile%s", m.lanes(), tile{rows, 1})
	if m.wide() { // four vectors go faster as two and two than as three and one
		m.op("CMPQ CX, $%d\n\tJLE tile%s", 2*m.lanes(), tile{rows, 2})
		m.op("LEAQ %d(CX), AX\n\tCMPQ AX, $%d\n\tJCS tile%s", -3*m.lanes()-1, m.lanes(), tile{rows, 2})
	}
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
	for register := range t.rows * t.vectors {
		m.zero(register)
	}
	m.accumulate(t)
	m.storeTile(t)

	m.label("stored%s", t)
	m.op("MOVQ %s, CX\n\tSUBQ $%d, CX\n\tJLE nextStrip\n\tMOVQ CX, %[1]s", columnsLeft, t.vectors*m.lanes())
	m.op("IMUL3Q $%d, DI, AX\n\tADDQ AX, %s", t.vectors*m.bytes/64, tileOfB)
	m.op("ADDQ $%d, %s\n\tJMP choose%d", t.vectors*m.bytes, tileOfC, t.rows)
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
		for range unroll {
			m.outerProduct(t)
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
		default:
			m.op("VMOVU%s.Z %s, K1, %s", m.packed, panels[v], m.v(rowOfB+v))
		}
	}
	m.op("ADDQ DX, SI")
	for row, pointer := range rowPointers[:t.rows] {
		ofA := rowOfB + largest.vectors + row%2
		m.broadcast(ofA, "("+pointer+")(AX*1)")
		for v := range t.vectors {
			m.arithmetic("fma", row*t.vectors+v, ofA, rowOfB+v)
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
		m.op("LEAQ %s<>(SB), AX\n\tNEGQ CX\n\tVMOVUPS (AX)(CX*%d), %s", m.symbol("masks"), m.size, m.v(mask))
	}
	for _, extent := range []string{"partial", "whole"} {
		m.label("%s%s", extent, t)
		m.op("MOVQ %s, CX", m.arg("s_rows"))
		m.ifBetaIsZero(fmt.Sprint("overwrite", extent, t))
		for _, mode := range []string{"update", "overwrite"} {
			m.label("%s%s%s", mode, extent, t)
			for register := range t.rows * t.vectors {
				v := register % t.vectors
				place, last := fmt.Sprintf("%d(SI)", v*m.bytes), v == t.vectors-1
				masked := last && extent == "partial"
				m.arithmetic("*", register, register, alpha)
				if mode == "update" {
					m.loadMasked(old, place, masked, mask)
					m.arithmetic("fma", register, old, beta)
				}
				m.storeMasked(register, place, masked, mask)
				if last {
					m.op("ADDQ DX, SI\n\tDECQ CX\n\tJZ stored%s", t)
				}
			}
			m.op("JMP stored%s", t)
		}
	}
}

// loadMasked and storeMasked use K1 in AVX-512, and the register mask in AVX2.
func (m x86) loadMasked(to int, from string, masked bool, mask int) {
	switch {
	case !masked:
		m.op("VMOVUPS %s, %s", from, m.v(to))
	case m.wide():
		m.op("VMOVU%s.Z %s, K1, %s", m.packed, from, m.v(to))
	default:
		m.op("VMASKMOV%s %s, %s, %s", m.packed, from, m.v(mask), m.v(to))
	}
}

func (m x86) storeMasked(from int, to string, masked bool, mask int) {
	switch {
	case !masked:
		m.op("VMOVUPS %s, %s", m.v(from), to)
	case m.wide():
		m.op("VMOVU%s %s, K1, %s", m.packed, m.v(from), to)
	default:
		m.op("VMASKMOV%s %s, %s, %s", m.packed, m.v(from), m.v(mask), to)
	}
}
