package main

import "fmt"

// sparseProduct keeps a row of c in registers, with one loop for each width in groups of 32 bytes.
func (m x86) sparseProduct() {
	m.begin("sparse", sparseParameters, "", 0)
	m.op("MOVQ %s, DI\n\tMOVQ %s, SI", m.arg("c_base"), m.arg("b_base"))
	m.op("MOVQ %s, R8\n\tMOVQ %s, R9", m.arg("columns_base"), m.arg("values_base"))
	m.op("MOVQ %s, R11\n\tMOVQ %s, R10\n\tDECQ R10", m.arg("starts_base"), m.arg("starts_len"))
	m.inBytes("R12", "cStride")
	m.inBytes("DX", "bStride")
	m.op("MOVQ %s, BX", m.arg("cols"))
	for groups := sparseGroups; groups > 0; groups-- {
		m.op("CMPQ BX, $%d\n\tJNE not%d", groups*32/m.size, groups)
		m.sparseRows(groups)
		m.label("not%d", groups)
	}
	m.op("RET")
}

func (m x86) sparseRows(groups int) {
	const value = 15
	// each visits the vectors of a row. In AVX-512, the last may be half a vector.
	each := func(visit func(offset int, register, value string)) {
		for offset := 0; offset < 32*groups; offset += m.bytes {
			if register := offset / m.bytes; offset+m.bytes <= 32*groups {
				visit(offset, m.v(register), m.v(value))
			} else {
				visit(offset, fmt.Sprint("Y", register), fmt.Sprint("Y", value))
			}
		}
	}
	m.label("row%d", groups)
	m.op("MOVQ (R11), CX\n\tMOVQ 8(R11), R13\n\tCMPQ CX, R13\n\tJEQ next%d", groups)
	each(func(offset int, register, _ string) { m.op("VMOVUPS %d(DI), %s", offset, register) })
	m.label("entry%d", groups)
	m.op("MOVL (R8)(CX*4), AX\n\tIMULQ DX, AX\n\tADDQ SI, AX")
	m.broadcast(value, fmt.Sprintf("(R9)(CX*%d)", m.size))
	each(func(offset int, register, value string) {
		m.op("VFMADD231%s %d(AX), %s, %s", m.packed, offset, value, register)
	})
	m.op("INCQ CX\n\tCMPQ CX, R13\n\tJNE entry%d", groups)
	each(func(offset int, register, _ string) { m.op("VMOVUPS %s, %d(DI)", register, offset) })
	m.label("next%d", groups)
	m.op("ADDQ $8, R11\n\tADDQ R12, DI\n\tDECQ R10\n\tJNZ row%d\n\tVZEROUPPER\n\tRET", groups)
}
