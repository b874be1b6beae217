package main

import "strings"

type neon struct {
	*text
	size        int
	arrangement string
	shift       int // log₂ of size
}

func newNEON(out *text, size int) machine {
	return neon{out, size, pick(size, "S4", "D2"), pick(size, 2, 3)}
}

// neonOpcodes encodes the vector instructions that Go's assembler lacks.
var neonOpcodes = map[string]int{
	"+": 0x4e20d400, "-": 0x4ea0d400, "*": 0x6e20dc00, "/": 0x6e20fc00, "fma": 0x4e20cc00,
	"max": 0x4e20f400, "min": 0x4ea0f400, ">": 0x6ea0e400, "sqrt": 0x6ea1f800, "pairs": 0x6e20d400,
}

const neonFirstPointer = 3

func (m neon) registers() int { return 32 }
func (m neon) lanes() int     { return 16 / m.size }

func (m neon) broadcast(to, pointer int) { m.op("VLD1R (R%d), [V%d.%s]", pointer, to, m.arrangement) }

func (m neon) argument(to int, name string, offset int) {
	m.op("FMOV%s %s+%d(FP), F%d", pick(m.size, "S", "D"), name, offset, to)
	m.op("VDUP V%d.%c[0], V%[1]d.%[3]s", to, m.arrangement[0], m.arrangement)
}

func (m neon) enter(p *program, table string) {
	m.op("MOVD n+0(FP), R0")
	for i, name := range p.slices {
		m.op("MOVD %s+%d(FP), R%d", name, 8+8*i, neonFirstPointer+i)
	}
	first, _, _ := p.frame()
	for i, name := range p.scalars {
		m.argument(i, name, first+i*m.size)
	}
	if table != "" {
		m.op("MOVD $%s(SB), R1", table)
	}
}

func (m neon) repeat(p *program, label string, step int, body func()) {
	m.op("B %sTest", label)
	m.line("%s:", label)
	body()
	for i := range p.slices {
		m.op("ADD $%d, R%d", step*m.size, neonFirstPointer+i)
	}
	m.op("SUB $%d, R0", step)
	m.line("%sTest:", label)
	m.op("CMP $%d, R0\n\tBGE %s", step, label)
}

func (m neon) load(to, slice, vector int) {
	if vector < 0 {
		m.broadcast(to, neonFirstPointer+slice)
		return
	}
	m.op("FMOVQ %d(R%d), F%d", 16*vector, neonFirstPointer+slice, to)
}

func (m neon) store(from, slice, vector int) {
	if vector < 0 {
		m.op("FMOV%s F%d, (R%d)", pick(m.size, "S", "D"), from, neonFirstPointer+slice)
		return
	}
	m.op("FMOVQ F%d, %d(R%d)", from, 16*vector, neonFirstPointer+slice)
}

func (m neon) constant(to, index int) {
	m.op("ADD $%d, R1, R2", index*m.size)
	m.broadcast(to, 2)
}

func (m neon) zero(register int) { m.op("VEOR V%d.B16, V%[1]d.B16, V%[1]d.B16", register) }
func (m neon) move(to, from int) { m.op("VMOV V%d.B16, V%d.B16", from, to) }

func (m neon) arithmetic(op string, to, a, b int) {
	switch op {
	case "and":
		m.op("VAND V%d.B16, V%d.B16, V%d.B16", a, b, to)
	case "or":
		m.op("VORR V%d.B16, V%d.B16, V%d.B16", a, b, to)
	case "shift":
		m.op("VSHL $%d, V%d.%s, V%d.%[3]s", b, a, m.arrangement, to)
	default:
		if op == "sqrt" {
			b = 0
		}
		m.op("WORD $%#x // V%d: V%d %s V%d", neonOpcodes[op]|pick(m.size, 0, 1)<<22|b<<16|a<<5|to, to, a, op, b)
	}
}

func (m neon) gather(register, _ int) {
	for range pick(m.size, 2, 1) {
		m.arithmetic("pairs", register, register, register)
	}
}

func (m neon) leave(p *program, result int) {
	if _, offset, _ := p.frame(); p.sums {
		m.op("FMOV%s F%d, ret+%d(FP)", pick(m.size, "S", "D"), result, offset)
	}
	m.op("RET")
}

// denseProduct keeps a tile of six rows by up to four vectors in V0 to V23.
func (m neon) denseProduct(name string, bytes int) {
	vectors := bytes / 16
	list := func(first int) string {
		return "[" + strings.Join(formatEach("V%v.B16", []int{first, first + 1, first + 2, first + 3}[:vectors]), ", ") + "]"
	}
	m.line("\nTEXT ·%s%d(SB), NOSPLIT, $0-%d", name, 8*m.size, 32+2*m.size)
	m.op("MOVD s+0(FP), R0\n\tMOVD a+8(FP), R1\n\tMOVD b+16(FP), R2\n\tMOVD c+24(FP), R3\n\tMOVD strip_panels(R0), R4")
	for i, field := range []string{"step", "jump", "panelRow", "panelStep", "stride"} {
		m.op("MOVD strip_%s(R0), R%d\n\tLSL $%d, R%[2]d", field, 19+i, m.shift)
	}
	m.argument(30, "alpha", 32)
	m.argument(31, "beta", 32+m.size)
	m.line("panel:")
	for row := range 6 {
		m.op("MOVD strip_rows+%d(R0), R5\n\tADD R5<<%d, R1, R%d", 8*row, m.shift, 10+row)
	}
	for tile := range 24 {
		m.zero(tile)
	}
	m.op("MOVD R2, R5\n\tMOVD strip_segments(R0), R6")
	m.line("segment:")
	m.op("MOVD strip_depth(R0), R7")
	m.line("depth:")
	m.op("VLD1.P (R5)(R21), %s", list(24))
	for row := range 6 {
		m.op("VLD1R.P (R%d)(R19), [V%d.%s]", 10+row, 28+row%2, m.arrangement)
		for v := range vectors {
			m.arithmetic("fma", 4*row+v, 28+row%2, 24+v)
		}
	}
	m.op("SUBS $1, R7\n\tBNE depth")
	for row := range 6 {
		m.op("ADD R20, R%d", 10+row)
	}
	m.op("SUBS $1, R6\n\tBNE segment")

	m.op("MOVD R3, R5\n\tMOVD strip_height(R0), R6\n\tMOVBU strip_overwrite(R0), R7")
	for row := range 6 {
		for v := range vectors {
			m.arithmetic("*", 4*row+v, 4*row+v, 30)
		}
		m.op("CBNZ R7, store%d\n\tVLD1 (R5), %s", row, list(24))
		for v := range vectors {
			m.arithmetic("fma", 4*row+v, 24+v, 31)
		}
		m.line("store%d:", row)
		m.op("VST1 %s, (R5)", list(4*row))
		m.op("ADD R23, R5\n\tSUBS $1, R6\n\tBEQ next")
	}
	m.line("next:")
	m.op("ADD R22, R2\n\tADD $64, R3\n\tSUBS $1, R4\n\tBNE panel\n\tRET")
}

// sparseProduct keeps an output row in registers, with one loop for each width.
func (m neon) sparseProduct() {
	m.line("\nTEXT ·sparse%d(SB), NOSPLIT, $0-72", 8*m.size)
	for register, name := range sparseArguments {
		m.op("MOVD %s+%d(FP), R%d", name, 8*register, register)
	}
	for groups := sparseGroups; groups > 0; groups-- {
		m.op("CMP $%d, R8\n\tBNE not%[1]d", groups)
		m.line("row%d:", groups)
		m.op("LDP (R1), (R9, R10)\n\tSUBS R9, R10\n\tBEQ next%d\n\tADD R9<<2, R2, R11\n\tADD R9<<%d, R3, R12", groups, m.shift)
		for v := range 2 * groups {
			m.op("FMOVQ %d(R5), F%d", 16*v, v)
		}
		m.line("entry%d:", groups)
		m.op("MOVWU.P 4(R11), R9\n\tMADD R6, R4, R9, R9\n\tVLD1R.P %d(R12), [V31.%s]", m.size, m.arrangement)
		for v := range 2 * groups {
			m.op("FMOVQ %d(R9), F%d", 16*v, 28+v%2)
			m.arithmetic("fma", v, 28+v%2, 31)
		}
		m.op("SUBS $1, R10\n\tBNE entry%d", groups)
		for v := range 2 * groups {
			m.op("FMOVQ F%d, %d(R5)", v, 16*v)
		}
		m.line("next%d:", groups)
		m.op("ADD $8, R1\n\tADD R7, R5\n\tSUBS $1, R0\n\tBNE row%d\n\tRET", groups)
		m.line("not%d:", groups)
	}
	m.op("RET")
}
