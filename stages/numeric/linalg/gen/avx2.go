package main

import "fmt"

type avx2 struct {
	*text
	size           int
	packed, scalar string // instruction suffixes
}

func newAVX2(out *text, size int) machine {
	return avx2{out, size, pick(size, "PS", "PD"), pick(size, "SS", "SD")}
}

var avx2Pointers = []string{"R8", "R9", "R10", "R11", "R12", "R13", "SI", "DI", "BX", "R14"}

func (m avx2) registers() int { return 16 }
func (m avx2) lanes() int     { return 32 / m.size }

func (m avx2) broadcast(to int, from string, args ...any) {
	m.op("VBROADCAST%s %s, Y%d", m.scalar, fmt.Sprintf(from, args...), to)
}

// flushDenormals sets FTZ and DAZ, because denormals can cost a hundred cycles each.
func (m avx2) flushDenormals() {
	m.op("STMXCSR 0(SP)\n\tMOVL 0(SP), AX\n\tORL $0x8040, AX\n\tMOVL AX, 4(SP)\n\tLDMXCSR 4(SP)")
}

func (m avx2) enter(p *program, table string) {
	if p.underflow {
		m.flushDenormals()
	}
	m.op("MOVQ n+0(FP), CX\n\tXORL AX, AX")
	for i, name := range p.slices {
		m.op("MOVQ %s+%d(FP), %s", name, 8+8*i, avx2Pointers[i])
	}
	first, _, _ := p.frame()
	for i, name := range p.scalars {
		m.broadcast(i, "%s+%d(FP)", name, first+i*m.size)
	}
	if table != "" {
		m.op("LEAQ %s(SB), DX", table)
	}
}

func (m avx2) repeat(_ *program, label string, step int, body func()) {
	m.op("JMP %sTest", label)
	m.line("%s:", label)
	body()
	m.op("ADDQ $%d, AX\n\tSUBQ $%d, CX", step*m.size, step)
	m.line("%sTest:", label)
	m.op("CMPQ CX, $%d\n\tJGE %s", step, label)
}

func (m avx2) load(to, slice, vector int) {
	if vector < 0 {
		m.broadcast(to, "(%s)(AX*1)", avx2Pointers[slice])
		return
	}
	m.op("VMOVUPS %d(%s)(AX*1), Y%d", 32*vector, avx2Pointers[slice], to)
}

func (m avx2) store(from, slice, vector int) {
	if vector < 0 {
		m.op("VMOV%s X%d, (%s)(AX*1)", m.scalar, from, avx2Pointers[slice])
		return
	}
	m.op("VMOVUPS Y%d, %d(%s)(AX*1)", from, 32*vector, avx2Pointers[slice])
}

func (m avx2) constant(to, index int) { m.broadcast(to, "%d(DX)", index*m.size) }
func (m avx2) zero(register int)      { m.op("VXORPS Y%d, Y%[1]d, Y%[1]d", register) }
func (m avx2) move(to, from int)      { m.op("VMOVAPS Y%d, Y%d", from, to) }

func (m avx2) arithmetic(op string, to, a, b int) {
	names := map[string]string{
		"+": "VADD", "-": "VSUB", "*": "VMUL", "/": "VDIV", "fma": "VFMADD231",
		"and": "VAND", "or": "VOR", "max": "VMAX", "min": "VMIN",
	}
	switch op {
	case "shift":
		m.op("VPSLL%s $%d, Y%d, Y%d", pick(m.size, "D", "Q"), b, a, to)
	case "sqrt":
		m.op("VSQRT%s Y%d, Y%d", m.packed, a, to)
	case ">":
		m.op("VCMP%s $0x1e, Y%d, Y%d, Y%d", m.packed, b, a, to)
	case "max", "min": // in this order, a NaN in a passes through
		m.op("%s%s Y%d, Y%d, Y%d", names[op], m.packed, a, b, to)
	default:
		m.op("%s%s Y%d, Y%d, Y%d", names[op], m.packed, b, a, to)
	}
}

func (m avx2) gather(register, scratch int) {
	m.op("VEXTRACTF128 $1, Y%d, X%d\n\tVADD%s X%[2]d, X%[1]d, X%[1]d", register, scratch, m.packed)
	for range pick(m.size, 2, 1) {
		m.op("VHADD%s X%d, X%[2]d, X%[2]d", m.packed, register)
	}
}

func (m avx2) leave(p *program, result int) {
	if _, offset, _ := p.frame(); p.sums {
		m.op("VMOV%s X%d, ret+%d(FP)", m.scalar, result, offset)
	}
	if p.underflow {
		m.op("LDMXCSR 0(SP)")
	}
	m.op("VZEROUPPER\n\tRET")
}

// denseProduct keeps a tile of six rows by up to two vectors in Y0 to Y11.
func (m avx2) denseProduct(name string, bytes int) {
	vectors := bytes / 32
	m.line("\nTEXT ·%s%d(SB), NOSPLIT, $40-%d", name, 8*m.size, 32+2*m.size)
	m.flushDenormals()
	m.op("MOVQ s+0(FP), DI\n\tMOVQ a+8(FP), AX")
	for row := range 6 {
		m.op("MOVQ strip_rows+%d(DI), %s\n\tLEAQ (AX)(%[2]s*%d), %[2]s", 8*row, avx2Pointers[row], m.size)
	}
	m.op("IMUL3Q $%d, strip_step(DI), BX\n\tIMUL3Q $%[1]d, strip_panelRow(DI), DX", m.size)
	m.op("MOVQ b+16(FP), AX\n\tMOVQ AX, 8(SP)\n\tMOVQ c+24(FP), AX\n\tMOVQ AX, 16(SP)")
	m.op("MOVQ strip_panels(DI), AX\n\tMOVQ AX, 24(SP)")
	m.line("panel:")
	m.op("MOVQ 16(SP), AX\n\tIMUL3Q $%d, strip_stride(DI), CX", m.size)
	for row := range 6 {
		m.op("PREFETCHT0 %d(AX)\n\tADDQ CX, AX", bytes-1)
		for v := range vectors {
			m.zero(vectors*row + v)
		}
	}
	m.op("MOVQ 8(SP), SI\n\tXORL AX, AX\n\tMOVQ strip_segments(DI), R14")
	m.line("segment:")
	m.op("MOVQ strip_depth(DI), CX")
	for _, unroll := range []int{4, 1} {
		m.op("JMP test%d\n\tPCALIGN $32", unroll)
		m.line("depth%d:", unroll)
		for range unroll {
			for v := range vectors {
				m.op("VMOVUPS %d(SI), Y%d", 32*v, 12+v)
			}
			m.op("ADDQ DX, SI")
			for row := range 6 {
				m.broadcast(14+row%2, "(%s)(AX*1)", avx2Pointers[row])
				for v := range vectors {
					m.arithmetic("fma", vectors*row+v, 14+row%2, 12+v)
				}
			}
			m.op("ADDQ BX, AX")
		}
		m.op("SUBQ $%d, CX", unroll)
		m.line("test%d:", unroll)
		m.op("CMPQ CX, $%d\n\tJGE depth%[1]d", unroll)
	}
	m.op("MOVQ strip_jump(DI), CX\n\tLEAQ (AX)(CX*%d), AX\n\tDECQ R14\n\tJNZ segment", m.size)

	m.broadcast(12, "alpha+32(FP)")
	m.broadcast(13, "beta+%d(FP)", 32+m.size)
	m.op("MOVQ 16(SP), AX\n\tIMUL3Q $%d, strip_stride(DI), CX\n\tMOVQ strip_height(DI), R14", m.size)
	m.op("CMPB strip_overwrite(DI), $0\n\tJNE overwrite")
	for _, label := range []string{"update", "overwrite"} {
		m.line("%s:", label)
		for tile := range 6 * vectors {
			m.arithmetic("*", tile, tile, 12)
			if label == "update" {
				m.op("VFMADD231%s %d(AX), Y13, Y%d", m.packed, 32*(tile%vectors), tile)
			}
			m.op("VMOVUPS Y%d, %d(AX)", tile, 32*(tile%vectors))
			if (tile+1)%vectors == 0 {
				m.op("ADDQ CX, AX\n\tDECQ R14\n\tJZ next")
			}
		}
	}
	m.line("next:")
	m.op("IMUL3Q $%d, strip_panelStep(DI), AX\n\tADDQ AX, 8(SP)\n\tADDQ $64, 16(SP)\n\tDECQ 24(SP)\n\tJNZ panel", m.size)
	m.op("LDMXCSR 0(SP)\n\tVZEROUPPER\n\tRET")
}

// sparseProduct keeps an output row in registers, with one loop for each width.
func (m avx2) sparseProduct() {
	m.line("\nTEXT ·sparse%d(SB), NOSPLIT, $0-72", 8*m.size)
	for i, register := range []string{"R10", "R11", "R8", "R9", "SI", "DI", "DX", "R12", "BX"} {
		m.op("MOVQ %s+%d(FP), %s", sparseArguments[i], 8*i, register)
	}
	for groups := sparseGroups; groups > 0; groups-- {
		m.op("CMPQ BX, $%d\n\tJNE not%[1]d", groups)
		m.line("row%d:", groups)
		m.op("MOVQ (R11), CX\n\tMOVQ 8(R11), R13\n\tCMPQ CX, R13\n\tJEQ next%d", groups)
		for v := range groups {
			m.op("VMOVUPS %d(DI), Y%d", 32*v, v)
		}
		m.line("entry%d:", groups)
		m.op("MOVL (R8)(CX*4), AX\n\tIMULQ DX, AX\n\tADDQ SI, AX")
		m.broadcast(15, "(R9)(CX*%d)", m.size)
		for v := range groups {
			m.op("VFMADD231%s %d(AX), Y15, Y%d", m.packed, 32*v, v)
		}
		m.op("INCQ CX\n\tCMPQ CX, R13\n\tJNE entry%d", groups)
		for v := range groups {
			m.op("VMOVUPS Y%d, %d(DI)", v, 32*v)
		}
		m.line("next%d:", groups)
		m.op("ADDQ $8, R11\n\tADDQ R12, DI\n\tDECQ R10\n\tJNZ row%d\n\tVZEROUPPER\n\tRET", groups)
		m.line("not%d:", groups)
	}
	m.op("RET")
}
