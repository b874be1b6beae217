package main

type neon struct {
	*assembly
	arrangement, scalar string // instruction suffixes
	shift               int    // log₂ of size
}

func newNEON(out *assembly) machine {
	return neon{out, pick(out.size, "S4", "D2"), pick(out.size, "S", "D"), pick(out.size, 2, 3)}
}

// neonOpcodes encodes the vector instructions that Go's assembler lacks.
var neonOpcodes = map[string]int{
	"+": 0x4e20d400, "-": 0x4ea0d400, "*": 0x6e20dc00, "/": 0x6e20fc00, "fma": 0x4e20cc00,
	"max": 0x4e20f400, "min": 0x4ea0f400, ">": 0x6ea0e400, "==": 0x4e20e400,
	"sqrt": 0x6ea1f800, "pairs": 0x6e20d400,
}

const neonFirstPointer = 3

func (m neon) registers() int { return 32 }
func (m neon) lanes() int     { return 16 / m.size }

func (m neon) broadcast(to, pointer int) { m.op("VLD1R (R%d), [V%d.%s]", pointer, to, m.arrangement) }

func (m neon) argument(to int, name string) {
	m.op("FMOV%s %s, F%d", m.scalar, m.arg(name), to)
	m.op("VDUP V%d.%c[0], V%[1]d.%[3]s", to, m.arrangement[0], m.arrangement)
}

func (m neon) enter(p *program, table string) {
	m.op("MOVD %s, R0", m.arg(p.slices[0]+"_len"))
	for i, name := range p.slices {
		m.op("MOVD %s, R%d", m.arg(name+"_base"), neonFirstPointer+i)
	}
	for i, name := range p.scalars {
		m.argument(i, name)
	}
	if table != "" {
		m.op("MOVD $%s(SB), R1", table)
	}
}

// eachRow counts the lines in R19, and their rows in R15. The body has moved each slice along by cols.
func (m neon) eachRow(p *program, body func()) {
	m.op("MOVD %s, R19", m.arg("lines"))
	m.label("line")
	m.op("MOVD %s, R15", m.arg("rows"))
	m.label("row")
	m.op("MOVD %s, R0", m.arg("cols"))
	body()
	m.op("MOVD %s, R0", m.arg("cols"))
	for i, name := range p.slices {
		m.op("MOVD %s, R2\n\tSUB R0, R2\n\tADD R2<<%d, R%d", m.arg(name+"Stride"), m.shift, neonFirstPointer+i)
	}
	m.op("SUB $1, R15\n\tCBNZ R15, row")
	for i, name := range p.slices {
		m.op("MOVD %s, R2\n\tMOVD %s, R0", m.arg(name+"LineStride"), m.arg(name+"_base"))
		m.op("ADD R2<<%d, R0, R%d\n\tMOVD R%[2]d, %s", m.shift, neonFirstPointer+i, m.arg(name+"_base"))
	}
	m.op("SUB $1, R19\n\tCBNZ R19, line")
}

func (m neon) repeat(p *program, label string, step int, body func()) {
	m.op("B %sTest", label)
	m.label("%s", label)
	body()
	for i := range p.slices {
		m.op("ADD $%d, R%d", step*m.size, neonFirstPointer+i)
	}
	m.op("SUB $%d, R0", step)
	m.label("%sTest", label)
	m.op("CMP $%d, R0\n\tBGE %s", step, label)
}

func (m neon) load(to, slice, vector int) {
	if vector == leftover {
		m.broadcast(to, neonFirstPointer+slice)
		return
	}
	m.op("FMOVQ %d(R%d), F%d", 16*vector, neonFirstPointer+slice, to)
}

func (m neon) store(from, slice, vector int) {
	if vector == leftover {
		m.op("FMOV%s F%d, (R%d)", m.scalar, from, neonFirstPointer+slice)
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

func (m neon) choose(op string, to, a, b, x int) {
	m.arithmetic(op, to, a, b)
	m.arithmetic("and", to, to, x)
}

func (m neon) finish(p *program, sum int, body func()) {
	for lanes := m.lanes(); p.sums && lanes > 1; lanes /= 2 {
		m.arithmetic("pairs", sum, sum, sum)
	}
	m.repeat(p, "element", 1, body)
}

func (m neon) leave(p *program, sum int) {
	if p.sums {
		m.op("FMOV%s F%d, %s", m.scalar, sum, m.arg("ret"))
	}
	m.op("RET")
}
