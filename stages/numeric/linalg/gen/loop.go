package main

import (
	"log"
	"slices"
)

// A machine writes instructions for one instruction set and one element size.
// Vector registers are numbered from zero.
type machine interface {
	// matrixKernels writes those that are not loops. One that it leaves out stays portable.
	matrixKernels()

	registers() int
	lanes() int
	// enter loads the count, the slices and, into the first registers, the scalars.
	enter(p *program, table string)
	// eachRow runs body with the count at cols and the slices at the start of a row, for each row of each line.
	// There is at least one.
	eachRow(p *program, body func())
	// repeat runs body while step elements remain, and advances the slices.
	repeat(p *program, label string, step int, body func())
	// finish runs body on the leftover elements, and adds up the lanes of the sum, if there is one.
	// The register after the sum is free.
	finish(p *program, sum int, body func())
	// load and store move the given vector of a slice, or the leftover.
	load(to, slice, vector int)
	store(from, slice, vector int)
	constant(to, index int)
	zero(register int)
	move(to, from int)
	// arithmetic computes to = a op b; for "fma" it is to += a·b, and for "shift" b counts bits.
	arithmetic(op string, to, a, b int)
	// choose sets to to x where a op b holds, and elsewhere to zero. The register to is none of the others.
	choose(op string, to, a, b, x int)
	leave(p *program, sum int)
}

// leftover stands in for a vector's number, for the elements after the last whole vector.
const leftover = -1

func emitLoop(out *assembly, m machine, l loop) {
	size := out.size
	p := compile(l, size)
	table := ""
	if len(p.constants) > 0 {
		table = out.symbol(l.name) + "constants<>"
		out.line("")
		for i, pattern := range p.constants {
			out.line("DATA %s+%d(SB)/%d, $%#x", table, i*size, size, pattern)
		}
		out.line("GLOBL %s(SB), RODATA|NOPTR, $%d", table, len(p.constants)*size)
	}
	out.begin(l.name, l.parameters(), l.result(), 8)
	m.enter(p, table)

	// Several vectors go through the body in step, to hide each other's latency.
	// Each copy has its own bank of registers, the first of them for its sum.
	pinned := len(p.scalars)
	places, bank := p.allocate()
	copies := min(4, (m.registers()-pinned)/bank)
	if copies == 0 {
		log.Fatalf("%s needs %d registers", l.name, bank)
	}
	if l.byRow { // Rows are short, and one does not wait for the other.
		copies = 1
	}
	body := func(vectors ...int) func() {
		return func() {
			for at := range p.code {
				for c, vector := range vectors {
					p.emitInstruction(m, value(at), vector, func(v value) int {
						if p.code[v].op == "scalar" {
							return p.code[v].index
						}
						return pinned + c*bank + places[v]
					})
				}
			}
		}
	}
	for c := 0; p.sums && c < copies; c++ {
		m.zero(pinned + c*bank)
	}
	row := func() {
		if copies > 1 {
			m.repeat(p, "several", copies*m.lanes(), body([]int{0, 1, 2, 3}[:copies]...))
		}
		m.repeat(p, "vector", m.lanes(), body(0))
		for c := 1; p.sums && c < copies; c++ {
			m.arithmetic("+", pinned, pinned, pinned+c*bank)
		}
		m.finish(p, pinned, body(leftover))
	}
	if l.byRow {
		m.eachRow(p, row)
	} else {
		row()
	}
	m.leave(p, pinned)
}

func (p *program) emitInstruction(m machine, v value, vector int, register func(value) int) {
	in, to := p.code[v], register(v)
	switch in.op {
	case "scalar", "sum":
	case "load":
		m.load(to, in.index, vector)
	case "store":
		m.store(register(in.args[0]), in.index, vector)
	case "constant":
		m.constant(to, in.index)
	case ">", "==":
		m.choose(in.op, to, register(in.args[0]), register(in.args[1]), register(in.args[2]))
	case "shift":
		m.arithmetic(in.op, to, register(in.args[0]), in.index)
	default:
		if in.op == "fma" && register(in.args[2]) != to {
			m.move(to, register(in.args[2]))
		}
		m.arithmetic(in.op, to, register(in.args[0]), register(in.args[min(1, len(in.args)-1)]))
	}
}

// allocate gives each value a register, reusing those of dead values.
func (p *program) allocate() (places []int, used int) {
	lastUse := make([]int, len(p.code))
	for at, in := range p.code {
		for _, arg := range in.args {
			lastUse[arg] = at
		}
	}
	busy := make([]bool, 64)
	busy[0] = p.sums
	places = make([]int, len(p.code))
	for at, in := range p.code {
		dies := func(v value) bool { return lastUse[v] == at && p.code[v].op != "scalar" }
		release := func() {
			for _, arg := range in.args {
				if dies(arg) {
					busy[places[arg]] = false
				}
			}
		}
		if len(in.args) < 3 { // The others may take two steps, and the first must not overwrite an operand.
			release()
		}
		switch {
		case in.op == "scalar" || in.op == "store":
			continue
		case in.op == "sum" || p.sums && value(at) == p.locals["sum"]:
			places[at] = 0
		case in.op == "fma" && dies(in.args[2]):
			places[at] = places[in.args[2]]
		default:
			places[at] = slices.Index(busy, false)
		}
		release()
		busy[places[at]] = true
		used = max(used, places[at]+1)
	}
	return places, used
}
