package main

import (
	"fmt"
	"log"
	"strings"
)

// The signatures of the matrix kernels, and the fields of a layout, as in kernels.go. go vet checks their offsets.
const (
	denseParameters     = "a, b, c, d []T, starts []int, s layout, alpha, beta T"
	scatterParameters   = "c, b, values []T, columns, rows []int32, starts []int, cols, cStride, bStride int"
	sparseParameters    = scatterParameters + ", beta T"
	transposeParameters = "to, from []T, rows, cols, toStride, fromStride int"
	packParameters      = "panel, from []T, cols, stride int"
	markParameters      = "marks []uint64, x []T"
	fromBytesParameters = "y []T, x []uint8, centre, factor T"
	layoutFields        = "rows cols rowStep step depth segments jump panelRow panelStep stride dStride"
)

// bundleRows is how many rows of a sparse matrix share one list of columns.
const bundleRows = 3

// An assembly is the file of one kernel set, with the Go that declares its routines and enters them in the table.
type assembly struct {
	text
	set                   string
	size                  int            // of an element of the current routine, in bytes
	offsets               map[string]int // of its arguments
	declarations, entries text
}

// symbol is what a kernel is called in the current set and precision.
func (a *assembly) symbol(kernel string) string {
	return fmt.Sprintf("%s%sx%d", kernel, a.set, 8*a.size)
}

// begin starts a routine with so many bytes of locals.
// Its parameters are written as in Go, and its result is T or empty.
func (a *assembly) begin(kernel, parameters, result string, locals int) {
	end := a.placeArguments(parameters)
	if result != "" {
		a.offsets["ret"] = roundUp(end, 8)
		end = a.offsets["ret"] + a.size
	}
	a.line("\nTEXT ·%s(SB), NOSPLIT, $%d-%d", a.symbol(kernel), locals, end)
	signature := strings.ReplaceAll("("+parameters+") "+result, "]T", "]"+a.float())
	signature = strings.ReplaceAll(signature, " T", " "+a.float())
	a.declarations.line("\n//go:noescape\nfunc %s%s", a.symbol(kernel), signature)
	a.entries.line("set.%s.%s = %s", pick(a.size, "single", "double"), kernel, a.symbol(kernel))
}

func (a *assembly) float() string { return pick(a.size, "float32", "float64") }

// placeArguments lays the parameters out as the assembler's calling convention does, and returns their size.
func (a *assembly) placeArguments(parameters string) (end int) {
	a.offsets = map[string]int{}
	place := func(name string, size int) {
		a.offsets[name] = roundUp(end, size)
		end = a.offsets[name] + size
	}
	var names []string // that wait for their type
	for parameter := range strings.SplitSeq(parameters, ", ") {
		name, kind, typed := strings.Cut(parameter, " ")
		names = append(names, name)
		if !typed {
			continue
		}
		for _, name := range names {
			switch kind {
			case "T":
				place(name, a.size)
			case "int":
				place(name, 8)
			case "layout":
				for field := range strings.FieldsSeq(layoutFields) {
					place(name+"_"+field, 8)
				}
			default:
				for _, word := range []string{"_base", "_len", "_cap"} {
					place(name+word, 8)
				}
			}
		}
		names = nil
	}
	return end
}

// arg is the operand for an argument, or for a part of one such as x_base. A routine may overwrite it.
func (a *assembly) arg(name string) string {
	offset, ok := a.offsets[name]
	if !ok {
		log.Fatalf("there is no argument %s", name)
	}
	return fmt.Sprintf("%s+%d(FP)", name, offset)
}

func (a *assembly) goSource() string {
	const format = "%spackage linalg\n\nfunc install%s(set *kernelSet) {\n%s}\n%s"
	return fmt.Sprintf(format, banner, a.set, &a.entries, &a.declarations)
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
