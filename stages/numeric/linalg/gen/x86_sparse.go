package main

import "fmt"

// sparseProduct keeps a bundle's rows of c in registers.
func (m x86) sparseProduct() {
	m.begin("sparse", sparseParameters, "", 0)
	m.eachWidth(m.bundles)
}

// scatterProduct keeps a bundle's rows of b in registers.
func (m x86) scatterProduct() {
	m.begin("scatter", scatterParameters, "", 0)
	m.eachWidth(m.scatteredBundles)
}

// eachWidth writes one loop over the bundles for each width, in steps of 32 bytes.
//
// DI and SI are c and b, and R12 and DX their strides in bytes. R8 and R9 are columns and values.
// R11 and R14 move along starts and rows, and R10 counts the bundles that are left.
func (m x86) eachWidth(bundles func(bytes int)) {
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
		bundles(bytes)
		m.label("not%d", bytes)
	}
	m.op("RET")
}

func (m x86) bundles(bytes int) {
	vectors := roundUp(bytes, m.bytes) / m.bytes
	values := bundleRows * vectors
	ofB := values + bundleRows

	m.label("bundle%d", bytes)
	for register := range values {
		m.zero(register)
	}
	m.op("MOVQ (R11), CX\n\tMOVQ 8(R11), R13\n\tCMPQ CX, R13\n\tJNE entries%d", bytes)
	m.ifBetaIsZero(fmt.Sprint("store", bytes))
	m.op("JMP next%d", bytes)
	m.label("entries%d", bytes)
	m.beginColumn(bytes, "SI", "DX", values)
	for v := range vectors {
		m.op("VMOVUPS %d(AX), %s", v*m.bytes, m.sized(v, bytes).v(ofB))
		for row := range bundleRows {
			m.sized(v, bytes).arithmetic("fma", row*vectors+v, ofB, values+row)
		}
	}
	m.nextColumn(bytes)

	m.label("store%d", bytes)
	m.ifBetaIsZero(fmt.Sprint("overwrite", bytes))
	for _, mode := range []string{"update", "overwrite"} {
		m.label("%s%d", mode, bytes)
		for row := range bundleRows {
			m.op("MOVLQSX %d(R14), AX\n\tTESTQ AX, AX\n\tJS next%d\n\tIMULQ R12, AX\n\tADDQ DI, AX", 4*row, bytes)
			for v := range vectors {
				part, sum := m.sized(v, bytes), row*vectors+v
				if mode == "update" { // An addition leaves the multipliers free for the next bundle.
					m.op("VADD%s %d(AX), %s, %[3]s", m.packed, v*m.bytes, part.v(sum))
				}
				m.op("VMOVUPS %s, %d(AX)", part.v(sum), v*m.bytes)
			}
		}
		m.op("JMP next%d", bytes)
	}
	m.nextBundle(bytes)
}

func (m x86) scatteredBundles(bytes int) {
	vectors := roundUp(bytes, m.bytes) / m.bytes
	values := bundleRows * vectors
	sum := values + bundleRows

	m.label("bundle%d", bytes)
	m.op("MOVQ (R11), CX\n\tMOVQ 8(R11), R13\n\tCMPQ CX, R13\n\tJEQ next%d", bytes)
	for register := range values { // A last bundle may lack rows.
		m.zero(register)
	}
	for row := range bundleRows {
		m.op("MOVLQSX %d(R14), AX\n\tTESTQ AX, AX\n\tJS entries%d\n\tIMULQ DX, AX\n\tADDQ SI, AX", 4*row, bytes)
		for v := range vectors {
			m.op("VMOVUPS %d(AX), %s", v*m.bytes, m.sized(v, bytes).v(row*vectors+v))
		}
	}
	m.label("entries%d", bytes)
	m.beginColumn(bytes, "DI", "R12", values)
	for v := range vectors {
		part := m.sized(v, bytes)
		m.op("VMOVUPS %d(AX), %s", v*m.bytes, part.v(sum))
		for row := range bundleRows {
			part.arithmetic("fma", sum, row*vectors+v, values+row)
		}
		m.op("VMOVUPS %s, %d(AX)", part.v(sum), v*m.bytes)
	}
	m.nextColumn(bytes)
	m.nextBundle(bytes)
}

// sized is the machine for vector v of a row of so many bytes. In AVX-512, the last may be half of one.
func (m x86) sized(v, bytes int) x86 { return newX86(m.assembly, min(m.bytes, bytes-v*m.bytes)) }

// beginColumn starts the loop over a bundle's columns, from CX up to R13. It points AX to the column's row of a dense
// matrix, and broadcasts the column's values into the registers from values on.
func (m x86) beginColumn(bytes int, dense, stride string, values int) {
	m.op("IMUL3Q $%d, CX, BX\n\tADDQ R9, BX\n\tPCALIGN $32", bundleRows*m.size)
	m.label("column%d", bytes)
	m.op("MOVL (R8)(CX*4), AX\n\tIMULQ %s, AX\n\tADDQ %s, AX", stride, dense)
	for row := range bundleRows {
		m.broadcast(values+row, fmt.Sprintf("%d(BX)", row*m.size))
	}
}

func (m x86) nextColumn(bytes int) {
	m.op("ADDQ $%d, BX\n\tINCQ CX\n\tCMPQ CX, R13\n\tJNE column%d", bundleRows*m.size, bytes)
}

func (m x86) nextBundle(bytes int) {
	m.label("next%d", bytes)
	m.op("ADDQ $8, R11\n\tADDQ $%d, R14\n\tDECQ R10\n\tJNZ bundle%d\n\tVZEROUPPER\n\tRET", 4*bundleRows, bytes)
}
