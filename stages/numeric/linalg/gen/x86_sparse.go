package main

import "fmt"

// sparseProduct keeps a bundle's rows of c in registers, with one loop for each width in steps of 32 bytes.
//
// DI and SI are c and b, and R12 and DX their strides in bytes. R8 and R9 are columns and values.
// R11 and R14 move along starts and rows, and R10 counts the bundles that are left.
func (m x86) sparseProduct() {
	m.begin("sparse", sparseParameters, "", 0)
	m.op("MOVQ %s, DI\n\tMOVQ %s, SI", m.arg("c_base"), m.arg("b_base"))
	m.op("MOVQ %s, R8\n\tMOVQ %s, R9", m.arg("columns_base"), m.arg("values_base"))
	m.op("MOVQ %s, R11\n\tMOVQ %s, R14", m.arg("starts_base"), m.arg("rows_base"))
	m.op("MOVQ %s, R10\n\tDECQ R10", m.arg("starts_len"))
	m.inBytes("R12", "cStride")
	m.inBytes("DX", "bStride")
	m.inBytes("BX", "cols")
	widest := 128
	if m.wide() {
		widest = 512
	}
	for bytes := widest; bytes > 0; bytes -= 32 {
		m.op("CMPQ BX, $%d\n\tJNE not%[1]d", bytes)
		m.bundles(bytes)
		m.label("not%d", bytes)
	}
	m.op("RET")
}

func (m x86) bundles(bytes int) {
	vectors := roundUp(bytes, m.bytes) / m.bytes
	values := bundleRows * vectors
	ofB := values + bundleRows
	// In AVX-512, the last vector of a row may be half of one.
	sized := func(v int) x86 { return newX86(m.assembly, min(m.bytes, bytes-v*m.bytes)) }

	m.label("bundle%d", bytes)
	for register := range values {
		m.zero(register)
	}
	m.op("MOVQ (R11), CX\n\tMOVQ 8(R11), R13\n\tCMPQ CX, R13\n\tJNE entries%d", bytes)
	m.ifBetaIsZero(fmt.Sprint("store", bytes))
	m.op("JMP next%d", bytes)
	m.label("entries%d", bytes)
	m.op("IMUL3Q $%d, CX, BX\n\tADDQ R9, BX\n\tPCALIGN $32", bundleRows*m.size)
	m.label("column%d", bytes)
	m.op("MOVL (R8)(CX*4), AX\n\tIMULQ DX, AX\n\tADDQ SI, AX")
	for row := range bundleRows {
		m.broadcast(values+row, fmt.Sprintf("%d(BX)", row*m.size))
	}
	for v := range vectors {
		m.op("VMOVUPS %d(AX), %s", v*m.bytes, sized(v).v(ofB))
		for row := range bundleRows {
			sized(v).arithmetic("fma", row*vectors+v, ofB, values+row)
		}
	}
	m.op("ADDQ $%d, BX\n\tINCQ CX\n\tCMPQ CX, R13\n\tJNE column%d", bundleRows*m.size, bytes)

	m.label("store%d", bytes)
	m.ifBetaIsZero(fmt.Sprint("overwrite", bytes))
	for _, mode := range []string{"update", "overwrite"} {
		m.label("%s%d", mode, bytes)
		for row := range bundleRows {
			m.op("MOVLQSX %d(R14), AX\n\tTESTQ AX, AX\n\tJS next%d\n\tIMULQ R12, AX\n\tADDQ DI, AX", 4*row, bytes)
			for v := range vectors {
				part, sum := sized(v), row*vectors+v
				if mode == "update" { // An addition leaves the multipliers free for the next bundle.
					m.op("VADD%s %d(AX), %s, %[3]s", m.packed, v*m.bytes, part.v(sum))
				}
				m.op("VMOVUPS %s, %d(AX)", part.v(sum), v*m.bytes)
			}
		}
		m.op("JMP next%d", bytes)
	}
	m.label("next%d", bytes)
	m.op("ADDQ $8, R11\n\tADDQ $%d, R14\n\tDECQ R10\n\tJNZ bundle%d\n\tVZEROUPPER\n\tRET", 4*bundleRows, bytes)
}
