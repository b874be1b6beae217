package main

import "strings"

// A column's values are in the registers from neonValues on. The two from neonStreamed on take a row as it passes.
const neonValues, neonStreamed = 24, 28

// sparseProduct keeps a bundle's rows of c in registers.
func (m neon) sparseProduct() {
	m.begin("sparse", sparseParameters, "", 0)
	m.testBeta("R14")
	m.argument(31, "beta")
	m.eachWidth(m.bundles)
}

// scatterProduct keeps a bundle's rows of b in registers.
func (m neon) scatterProduct() {
	m.begin("scatter", scatterParameters, "", 0)
	m.eachWidth(m.scatteredBundles)
}

// eachWidth loads the arguments into R0 to R9, and writes one loop over the bundles for each width up to 128 bytes.
func (m neon) eachWidth(bundles func(vectors int)) {
	arguments := "starts_len starts_base columns_base values_base b_base c_base bStride cStride cols rows_base"
	for register, name := range strings.Fields(arguments) {
		m.op("MOVD %s, R%d", m.arg(name), register)
	}
	m.op("SUB $1, R0\n\tLSL $%d, R6\n\tLSL $%[1]d, R7", m.shift)
	for vectors := 8; vectors > 0; vectors -= 2 {
		m.op("CMP $%d, R8\n\tBNE not%d", vectors*m.lanes(), vectors)
		m.label("bundle%d", vectors)
		for register := range bundleRows * vectors {
			m.zero(register)
		}
		bundles(vectors)
		m.op("ADD $8, R1\n\tSUBS $1, R0\n\tBNE bundle%d\n\tRET", vectors)
		m.label("not%d", vectors)
	}
	m.op("RET")
}

func (m neon) bundles(vectors int) {
	m.eachColumn(vectors, "R4", "R6", func(v, ofB int) {
		for row := range bundleRows {
			m.arithmetic("fma", row*vectors+v, ofB, neonValues+row)
		}
	})
	for row := range bundleRows {
		m.op("MOVW.P 4(R9), R13\n\tTBNZ $63, R13, stored%dx%d\n\tMADD R7, R5, R13, R13", row, vectors)
		for v := range vectors {
			sum := row*vectors + v
			m.op("CBZ R14, 3(PC)\n\tFMOVQ %d(R13), F%d", 16*v, neonStreamed)
			m.arithmetic("fma", sum, neonStreamed, 31)
			m.op("FMOVQ F%d, %d(R13)", sum, 16*v)
		}
		m.label("stored%dx%d", row, vectors)
	}
}

func (m neon) scatteredBundles(vectors int) {
	for row := range bundleRows {
		m.op("MOVW.P 4(R9), R13\n\tTBNZ $63, R13, loaded%dx%d\n\tMADD R6, R4, R13, R13", row, vectors)
		for v := range vectors {
			m.op("FMOVQ %d(R13), F%d", 16*v, row*vectors+v)
		}
		m.label("loaded%dx%d", row, vectors)
	}
	m.eachColumn(vectors, "R5", "R7", func(v, sum int) {
		for row := range bundleRows {
			m.arithmetic("fma", sum, row*vectors+v, neonValues+row)
		}
		m.op("FMOVQ F%d, %d(R13)", sum, 16*v)
	})
}

// eachColumn loops over a bundle's columns. It points R13 to the column's row of a dense matrix,
// and loads each vector v of that row into a register for the body.
func (m neon) eachColumn(vectors int, dense, stride string, body func(v, register int)) {
	m.op("LDP (R1), (R13, R10)\n\tSUBS R13, R10\n\tBEQ done%d", vectors)
	m.op("ADD R13<<2, R2, R11\n\tMOVD $%d, R12\n\tMADD R13, R3, R12, R12", bundleRows*m.size)
	m.label("column%d", vectors)
	m.op("MOVWU.P 4(R11), R13\n\tMADD %s, %s, R13, R13", stride, dense)
	for row := range bundleRows {
		m.op("VLD1R.P %d(R12), [V%d.%s]", m.size, neonValues+row, m.arrangement)
	}
	for v := range vectors {
		m.op("FMOVQ %d(R13), F%d", 16*v, neonStreamed+v%2)
		body(v, neonStreamed+v%2)
	}
	m.op("SUBS $1, R10\n\tBNE column%d", vectors)
	m.label("done%d", vectors)
}
