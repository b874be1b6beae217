package main

import "fmt"

// mark compares 32 bytes at a time, in AVX-512 too.
func (m x86) mark() {
	lanes := 32 / m.size
	m.begin("mark", markParameters, "", 0)
	m.op("MOVQ %s, DI\n\tMOVQ %s, CX\n\tMOVQ %s, SI", m.arg("marks_base"), m.arg("marks_len"), m.arg("x_base"))
	m.op("VXORPS Y0, Y0, Y0\n\tJMP test")
	m.label("word")
	m.op("XORL DX, DX")
	for first := 0; first < 64; first += lanes {
		m.op("VCMP%s $4, %d(SI), Y0, Y1\n\tVMOVMSK%[1]s Y1, AX", m.packed, first*m.size)
		m.op("SHLQ $%d, AX\n\tORQ AX, DX", first)
	}
	m.op("MOVQ DX, (DI)\n\tADDQ $8, DI\n\tADDQ $%d, SI", 64*m.size)
	m.label("test")
	m.op("DECQ CX\n\tJGE word\n\tVZEROUPPER\n\tRET")
}

// fromBytes widens a vector's worth of bytes to 32-bit integers, which fill half a vector for float64.
func (m x86) fromBytes() {
	integers := m.v(2)
	if m.size == 8 {
		integers = map[int]string{32: "X2", 64: "Y2"}[m.bytes]
	}
	m.begin("fromBytes", fromBytesParameters, "", 0)
	m.op("MOVQ %s, DI\n\tMOVQ %s, CX\n\tMOVQ %s, SI", m.arg("y_base"), m.arg("y_len"), m.arg("x_base"))
	m.broadcast(0, m.arg("centre"))
	m.broadcast(1, m.arg("factor"))
	m.op("JMP test")
	m.label("vector")
	m.op("VPMOVZXBD (SI), %s\n\tVCVTDQ2%s %[1]s, %[3]s", integers, m.packed, m.v(2))
	m.arithmetic("-", 2, 2, 0)
	m.arithmetic("*", 2, 2, 1)
	m.op("VMOVUPS %s, (DI)\n\tADDQ $%d, SI\n\tADDQ $%d, DI", m.v(2), m.lanes(), m.bytes)
	m.label("test")
	m.op("SUBQ $%d, CX\n\tJGE vector\n\tVZEROUPPER\n\tRET", m.lanes())
}

// pack loads each row under masks, which in AVX2 are registers 2 and 3.
func (m x86) pack() {
	m.begin("pack", packParameters, "", 0)
	m.op("MOVQ %s, DI\n\tMOVQ %s, SI\n\tMOVQ %s, R8", m.arg("panel_base"), m.arg("from_base"), m.arg("cols"))
	m.inBytes("CX", "panel_len")
	m.inBytes("BX", "stride")
	if m.wide() {
		m.maskFirst("R8")
	}
	for v := 0; !m.wide() && v < 2; v++ {
		m.op("MOVQ $%d, DX\n\tXORL AX, AX\n\tSUBQ R8, DX\n\tCMOVQLT AX, DX", (v+1)*m.lanes())
		m.op("MOVL $%d, AX\n\tCMPQ DX, AX\n\tCMOVQGT AX, DX", m.lanes())
		m.maskAllBut("DX", 2+v)
	}
	m.label("row")
	for v := range 64 / m.bytes {
		m.loadMasked(v, fmt.Sprintf("%d(SI)", v*m.bytes), true, 2+v)
		m.op("VMOVUPS %s, %d(DI)", m.v(v), v*m.bytes)
	}
	m.op("ADDQ BX, SI\n\tADDQ $64, DI\n\tSUBQ $64, CX\n\tJGT row\n\tVZEROUPPER\n\tRET")
}
