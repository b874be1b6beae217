package main

// transpose works in squares of 32 bytes a side, in AVX-512 too, since wider ones would wait on the cache.
// A square at an edge moves back to overlap its neighbour. R8 and R9 are its first row and column in to.
func (m x86) transpose() {
	side := 32 / m.size
	m.begin("transpose", transposeParameters, "", 0)
	m.inBytes("DX", "toStride")
	m.inBytes("BX", "fromStride")
	m.op("MOVQ %s, R10\n\tSUBQ $%d, R10", m.arg("rows"), side)
	m.op("MOVQ %s, R11\n\tSUBQ $%d, R11", m.arg("cols"), side)
	m.op("MOVQ %s, R12\n\tMOVQ %s, R13\n\tXORL R8, R8", m.arg("to_base"), m.arg("from_base"))
	m.label("strip")
	m.op("XORL R9, R9")
	m.label("square")
	m.op("MOVQ R9, SI\n\tIMULQ BX, SI\n\tADDQ R13, SI\n\tLEAQ (SI)(R8*%d), SI", m.size)
	m.op("MOVQ R8, DI\n\tIMULQ DX, DI\n\tADDQ R12, DI\n\tLEAQ (DI)(R9*%d), DI", m.size)
	m.transposeSquare()
	m.op("CMPQ R9, R11\n\tJEQ nextStrip\n\tADDQ $%d, R9\n\tCMPQ R9, R11\n\tCMOVQGT R11, R9\n\tJMP square", side)
	m.label("nextStrip")
	m.op("CMPQ R8, R10\n\tJEQ done\n\tADDQ $%d, R8\n\tCMPQ R8, R10\n\tCMOVQGT R10, R8\n\tJMP strip", side)
	m.label("done")
	m.op("VZEROUPPER\n\tRET")
}

// transposeSquare moves a square from SI to DI. Its loads swap the quarters, so that shuffles stay within 16 bytes.
func (m x86) transposeSquare() {
	half := 16 / m.size
	for row := range half {
		m.op("VMOVUPS (SI), X%d\n\tVMOVUPS 16(SI), X%d\n\tADDQ BX, SI", row, half+row)
	}
	for row := range half {
		m.op("VINSERTF128 $1, (SI), Y%d, Y%[1]d\n\tVINSERTF128 $1, 16(SI), Y%d, Y%[2]d\n\tADDQ BX, SI", row, half+row)
	}
	// interleave writes two registers.
	interleave := func(suffix string, to, a, b int) {
		m.op("VUNPCKL%s Y%d, Y%d, Y%d\n\tVUNPCKH%[1]s Y%d, Y%d, Y%[5]d", suffix, b, a, to, to+1)
	}
	for _, first := range []int{0, half} {
		if m.size == 4 {
			interleave("PS", 12, first, first+1)
			interleave("PS", 14, first+2, first+3)
			interleave("PD", 8, 12, 14)
			interleave("PD", 10, 13, 15)
		} else {
			interleave("PD", 8, first, first+1)
		}
		for row := range half {
			m.op("VMOVUPS Y%d, (DI)\n\tADDQ DX, DI", 8+row)
		}
	}
}
