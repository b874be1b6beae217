package main

// AVX-512 keeps its mask in K1. AVX2 keeps it in a vector register, which these functions call mask.

// maskFirst sets K1 to as many lanes as the register counts. It overwrites DX.
func (m x86) maskFirst(count string) {
	m.op("MOVL $-1, DX\n\tBZHIQ %s, DX, DX\n\tKMOVW DX, K1", count)
}

// maskTable writes a vector of ones and a vector of zeros. AVX2 reads a mask from across their border.
func (m x86) maskTable() {
	m.line("")
	for offset := 0; offset < 32; offset += 8 {
		m.line("DATA %s<>+%d(SB)/8, $-1", m.symbol("masks"), offset)
	}
	m.line("GLOBL %s<>(SB), RODATA|NOPTR, $64", m.symbol("masks"))
}

// maskAllBut sets mask to all but as many last lanes as the register counts. It overwrites AX.
func (m x86) maskAllBut(count string, mask int) {
	m.op("LEAQ %s<>(SB), AX\n\tVMOVUPS (AX)(%s*%d), %s", m.symbol("masks"), count, m.size, m.v(mask))
}

// loadMasked sets the lanes outside the mask to zero.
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
