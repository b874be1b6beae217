package main

import "fmt"

// x86 writes AVX2 or AVX-512, which differ in the width and number of their registers, and in masks.
type x86 struct {
	*assembly
	bytes          int    // of a vector
	packed, scalar string // instruction suffixes
}

func newAVX2(out *assembly) machine   { return newX86(out, 32) }
func newAVX512(out *assembly) machine { return newX86(out, 64) }

func newX86(out *assembly, bytes int) x86 {
	return x86{out, bytes, pick(out.size, "PS", "PD"), pick(out.size, "SS", "SD")}
}

var x86Pointers = []string{"R8", "R9", "R10", "R11", "R12", "R13", "R14", "SI", "DI", "BX"}

// savedSum is the register that AVX-512 keeps from the loops.
const savedSum = 31

func (m x86) wide() bool { return m.bytes == 64 }
func (m x86) lanes() int { return m.bytes / m.size }

func (m x86) registers() int {
	if m.wide() {
		return savedSum
	}
	return 16
}

// v names a vector register.
func (m x86) v(register int) string {
	if m.wide() {
		return fmt.Sprint("Z", register)
	}
	return fmt.Sprint("Y", register)
}

func (m x86) broadcast(to int, from string) { m.op("VBROADCAST%s %s, %s", m.scalar, from, m.v(to)) }

// flushDenormals sets FTZ and DAZ, because denormals can cost a hundred cycles each. It uses eight bytes of locals.
func (m x86) flushDenormals() {
	m.op("STMXCSR 0(SP)\n\tMOVL 0(SP), AX\n\tORL $0x8040, AX\n\tMOVL AX, 4(SP)\n\tLDMXCSR 4(SP)")
}

// inBytes loads an argument that counts elements, as bytes.
func (m x86) inBytes(to, argument string) {
	m.op("MOVQ %s, %s\n\tSHLQ $%d, %[2]s", m.arg(argument), to, pick(m.size, 2, 3))
}

// ifBetaIsZero jumps for a zero of either sign. It overwrites AX.
func (m x86) ifBetaIsZero(label string) {
	m.op("MOV%s %s, AX\n\tSHL%[1]s $1, AX\n\tJZ %[3]s", pick(m.size, "L", "Q"), m.arg("beta"), label)
}

func (m x86) enter(p *program, table string) {
	if p.underflow {
		m.flushDenormals()
	}
	m.op("MOVQ %s, CX\n\tXORL AX, AX", m.arg(p.slices[0]+"_len"))
	for i, name := range p.slices {
		m.op("MOVQ %s, %s", m.arg(name+"_base"), x86Pointers[i])
	}
	for i, name := range p.scalars {
		m.broadcast(i, m.arg(name))
	}
	if table != "" {
		m.op("LEAQ %s(SB), R15", table)
	}
}

// eachRow counts a line's rows in BX, and moves the arguments along with the lines.
func (m x86) eachRow(p *program, body func()) {
	for _, name := range p.slices {
		m.op("SHLQ $%d, %s", pick(m.size, 2, 3), m.arg(name+"Stride"))
	}
	m.label("line")
	m.op("MOVQ %s, BX", m.arg("rows"))
	m.label("row")
	m.op("MOVQ %s, CX\n\tXORL AX, AX", m.arg("cols"))
	body()
	for i, name := range p.slices {
		m.op("ADDQ %s, %s", m.arg(name+"Stride"), x86Pointers[i])
	}
	m.op("DECQ BX\n\tJNZ row")
	for i, name := range p.slices {
		m.inBytes(x86Pointers[i], name+"LineStride")
		m.op("ADDQ %s, %s\n\tMOVQ %[2]s, %[1]s", m.arg(name+"_base"), x86Pointers[i])
	}
	m.op("DECQ %s\n\tJNZ line", m.arg("lines"))
}

func (m x86) repeat(_ *program, label string, step int, body func()) {
	m.op("JMP %sTest", label)
	m.label("%s", label)
	body()
	m.op("ADDQ $%d, AX\n\tSUBQ $%d, CX", step*m.size, step)
	m.label("%sTest", label)
	m.op("CMPQ CX, $%d\n\tJGE %s", step, label)
}

// finish takes the last elements one at a time in AVX2, and as one masked vector in AVX-512.
func (m x86) finish(p *program, sum int, body func()) {
	if !m.wide() {
		m.addLanes(p, sum)
		m.repeat(p, "element", 1, body)
		return
	}
	m.op("TESTQ CX, CX\n\tJZ done")
	m.maskFirst("CX")
	if p.sums {
		m.move(savedSum, sum)
	}
	body()
	if p.sums { // the lanes past the end keep what they had
		m.op("VBLENDM%s %s, %s, K1, %[2]s", m.packed, m.v(sum), m.v(savedSum))
	}
	m.label("done")
	m.addLanes(p, sum)
}

// addLanes sums a register's lanes into its first, if the loop has a sum.
func (m x86) addLanes(p *program, sum int) {
	if !p.sums {
		return
	}
	if m.wide() {
		m.op("VEXTRACTF64X4 $1, Z%d, Y%d\n\tVADD%s Y%[2]d, Y%[1]d, Y%[1]d", sum, sum+1, m.packed)
	}
	m.op("VEXTRACTF128 $1, Y%d, X%d\n\tVADD%s X%[2]d, X%[1]d, X%[1]d", sum, sum+1, m.packed)
	for range pick(m.size, 2, 1) {
		m.op("VHADD%s X%d, X%[2]d, X%[2]d", m.packed, sum)
	}
}

func (m x86) element(slice, vector int) string {
	return fmt.Sprintf("%d(%s)(AX*1)", m.bytes*max(vector, 0), x86Pointers[slice])
}

func (m x86) load(to, slice, vector int) {
	from := m.element(slice, vector)
	switch {
	case vector != leftover:
		m.op("VMOVUPS %s, %s", from, m.v(to))
	case m.wide():
		m.op("VMOVU%s.Z %s, K1, %s", m.packed, from, m.v(to))
	default:
		m.broadcast(to, from)
	}
}

func (m x86) store(from, slice, vector int) {
	to := m.element(slice, vector)
	switch {
	case vector != leftover:
		m.op("VMOVUPS %s, %s", m.v(from), to)
	case m.wide():
		m.op("VMOVU%s %s, K1, %s", m.packed, m.v(from), to)
	default:
		m.op("VMOV%s X%d, %s", m.scalar, from, to)
	}
}

func (m x86) constant(to, index int) { m.broadcast(to, fmt.Sprintf("%d(R15)", index*m.size)) }
func (m x86) zero(register int)      { m.op("VXORPS %s, %[1]s, %[1]s", m.v(register)) }
func (m x86) move(to, from int)      { m.op("VMOVAPS %s, %s", m.v(from), m.v(to)) }

var x86Opcodes = map[string]string{
	"+": "VADD", "-": "VSUB", "*": "VMUL", "/": "VDIV", "fma": "VFMADD231",
	"and": "VAND", "or": "VOR", "max": "VMAX", "min": "VMIN",
}

func (m x86) arithmetic(op string, to, a, b int) {
	switch op {
	case "shift":
		m.op("VPSLL%s $%d, %s, %s", pick(m.size, "D", "Q"), b, m.v(a), m.v(to))
	case "sqrt":
		m.op("VSQRT%s %s, %s", m.packed, m.v(a), m.v(to))
	case "max", "min": // in this order, a NaN in a passes through
		m.op("%s%s %s, %s, %s", x86Opcodes[op], m.packed, m.v(a), m.v(b), m.v(to))
	default:
		m.op("%s%s %s, %s, %s", x86Opcodes[op], m.packed, m.v(b), m.v(a), m.v(to))
	}
}

var x86Predicates = map[string]int{">": 0x1e, "==": 0}

func (m x86) choose(op string, to, a, b, x int) {
	if m.wide() {
		m.op("VCMP%s $%#x, %s, %s, K2", m.packed, x86Predicates[op], m.v(b), m.v(a))
		m.op("VMOVA%s.Z %s, K2, %s", m.packed, m.v(x), m.v(to))
		return
	}
	m.op("VCMP%s $%#x, %s, %s, %s", m.packed, x86Predicates[op], m.v(b), m.v(a), m.v(to))
	m.arithmetic("and", to, to, x)
}

func (m x86) leave(p *program, sum int) {
	if p.sums {
		m.op("VMOV%s X%d, %s", m.scalar, sum, m.arg("ret"))
	}
	if p.underflow {
		m.op("LDMXCSR 0(SP)")
	}
	m.op("VZEROUPPER\n\tRET")
}

func (m x86) matrixKernels() {
	if !m.wide() {
		m.maskTable()
	}
	m.denseProduct()
	m.pack()
	m.sparseProduct()
	m.scatterProduct()
	m.transpose()
	m.mark()
	m.fromBytes()
}
