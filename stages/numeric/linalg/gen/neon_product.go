package main

import "strings"

func (m neon) matrixKernels() {
	m.denseProduct()
	m.sparseProduct()
	m.scatterProduct()
}

// The dense product goes down c in strips of neonRows rows, and along each strip in tiles that it keeps in V0 to V23.
//
// R0 and R1 count the rows and the strip's columns that are left. R2 and R3 point to the tile's b and c, and R4 to the
// strip's c. R10 and up point to the strip's rows of a. R8 and R9 are a and starts, and R19 and up the steps in bytes.
// R26 points to the strip's d.
const neonRows = 6

func (m neon) denseProduct() {
	m.begin("dense", denseParameters, "", 64)
	m.op("MOVD %s, R0\n\tMOVD %s, R4", m.arg("s_rows"), m.arg("c_base"))
	m.op("MOVD %s, R8\n\tMOVD %s, R9", m.arg("a_base"), m.arg("starts_base"))
	m.op("MOVD %s, R26", m.arg("d_base"))
	for i, field := range []string{"step", "jump", "panelRow", "panelStep", "stride", "rowStep", "dStride"} {
		m.op("MOVD %s, R%d\n\tLSL $%d, R%[2]d", m.arg("s_"+field), 19+i, m.shift)
	}
	m.argument(30, "alpha")
	m.argument(31, "beta")
	m.label("strip")
	m.op("MOVD %s, R1\n\tMOVD %s, R2\n\tMOVD R4, R3", m.arg("s_cols"), m.arg("b_base"))
	m.label("tile")
	m.pointToRows()
	m.op("CMP $%d, R1\n\tBLE narrow", 2*m.lanes())
	m.accumulate(4)
	m.op("B store")
	m.label("narrow") // b may end after half a panel
	m.accumulate(2)
	m.label("store")
	m.storeTile()
	m.op("ADD R22, R2\n\tADD $64, R3\n\tSUBS $%d, R1\n\tBGT tile", 4*m.lanes())
	m.op("MOVD $%d, R5\n\tMADD R5, R4, R23, R4\n\tMADD R5, R26, R25, R26", neonRows)
	m.op("CBNZ R9, listed\n\tMADD R5, R8, R24, R8\n\tB nextStrip")
	m.label("listed")
	m.op("ADD $%d, R9", 8*neonRows)
	m.label("nextStrip")
	m.op("SUBS $%d, R0\n\tBGT strip\n\tRET", neonRows)
}

// pointToRows finds the strip's rows of a. Those past the last repeat the first, and are computed but not stored.
func (m neon) pointToRows() {
	for row := range neonRows {
		m.op("MOVD $%d, R5\n\tCMP R5, R0\n\tCSEL GT, R5, ZR, R5", row)
		m.op("MADD R5, R8, R24, R%d\n\tCBZ R9, found%d", 10+row, row)
		m.op("MOVD (R9)(R5<<3), R5\n\tADD R5<<%d, R8, R%d", m.shift, 10+row)
		m.label("found%d", row)
	}
}

func registerList(first, count int) string {
	return "[" + strings.Join(formatEach("V%d.B16", []int{first, first + 1, first + 2, first + 3}[:count]), ", ") + "]"
}

// accumulate runs over the whole depth.
func (m neon) accumulate(vectors int) {
	for register := range 4 * neonRows {
		m.zero(register)
	}
	m.op("MOVD R2, R5\n\tMOVD %s, R6", m.arg("s_segments"))
	m.label("segment%d", vectors)
	m.op("MOVD %s, R7", m.arg("s_depth"))
	m.label("depth%d", vectors)
	m.op("VLD1.P (R5)(R21), %s", registerList(24, vectors))
	for row := range neonRows {
		m.op("VLD1R.P (R%d)(R19), [V%d.%s]", 10+row, 28+row%2, m.arrangement)
		for v := range vectors {
			m.arithmetic("fma", 4*row+v, 28+row%2, 24+v)
		}
	}
	m.op("SUBS $1, R7\n\tBNE depth%d", vectors)
	for row := range neonRows {
		m.op("ADD R20, R%d", 10+row)
	}
	m.op("SUBS $1, R6\n\tBNE segment%d", vectors)
}

// storeTile sends a row that is not whole through the locals, at R10. R5 and R12 go down c and d.
func (m neon) storeTile() {
	m.op("MOVD R3, R5\n\tMOVD R0, R6\n\tMOVD $edge-64(SP), R10")
	m.op("SUB R4, R3, R12\n\tADD R26, R12")
	m.testBeta("R7")
	for row := range neonRows {
		for v := range 4 {
			m.arithmetic("*", 4*row+v, 4*row+v, 30)
		}
		m.op("CMP $%d, R1\n\tBLT partial%d", 4*m.lanes(), row)
		m.op("CBZ R7, overwrite%d\n\tVLD1 (R12), %s", row, registerList(24, 4))
		for v := range 4 {
			m.arithmetic("fma", 4*row+v, 24+v, 31)
		}
		m.label("overwrite%d", row)
		m.op("VST1 %s, (R5)\n\tB stored%d", registerList(4*row, 4), row)
		m.label("partial%d", row)
		m.storeElements(row)
		m.label("stored%d", row)
		m.op("ADD R23, R5\n\tADD R25, R12\n\tSUBS $1, R6\n\tBEQ stored")
	}
	m.label("stored")
}

func (m neon) storeElements(row int) {
	m.op("VST1 %s, (R10)\n\tMOVD ZR, R11", registerList(4*row, 4))
	m.label("element%d", row)
	m.op("FMOV%s (R10)(R11<<%d), F24\n\tCBZ R7, overwriteElement%d", m.scalar, m.shift, row)
	m.op("FMOV%s (R12)(R11<<%d), F25", m.scalar, m.shift)
	m.arithmetic("fma", 24, 25, 31)
	m.label("overwriteElement%d", row)
	m.op("FMOV%s F24, (R5)(R11<<%d)\n\tADD $1, R11\n\tCMP R11, R1\n\tBNE element%d", m.scalar, m.shift, row)
}

// testBeta leaves zero in a register if beta is a zero of either sign.
func (m neon) testBeta(register string) {
	m.op("MOV%s %s, %s\n\tLSL $%d, %[3]s", pick(m.size, "WU", "D"), m.arg("beta"), register, 65-8*m.size)
}
