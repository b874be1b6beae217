package main

import (
	"fmt"
	"slices"
	"strings"
)

// wrappers writes the loops' part of a kernel table, its portable defaults, and the exported form of each loop.
func wrappers(loops []loop) string {
	var out text
	out.line(banner+"package linalg\n\nconst bundleRows = %d\n\ntype loops[T Float] struct {", bundleRows)
	for _, l := range loops {
		out.line("%s func(%s) %s", l.name, l.parameters(), l.result())
	}
	out.line("}\n\nfunc portableLoops[T Float]() loops[T] {\nreturn loops[T]{")
	for _, l := range loops {
		if l.byRow {
			l.writePortableByRow(&out)
		} else {
			out.line("%s: %[1]s[T],", l.name)
		}
	}
	out.line("}\n}")
	for _, l := range loops {
		out.line("\n// %s %s", l.exported(), strings.ReplaceAll(strings.TrimSpace(l.doc[len(l.name):]), "\n", "\n// "))
		if l.byRow {
			l.writeExportedByRow(&out)
		} else {
			l.writeExported(&out)
		}
	}
	return out.String()
}

// writeExported cuts every slice to the length of the first, since the assembly checks no bounds.
func (l loop) writeExported(out *text) {
	call := func(window string) string {
		args := slices.Concat(formatEach("%s"+window, l.slices), l.scalars)
		return fmt.Sprintf("active[T]().%s(%s)", l.name, strings.Join(args, ", "))
	}
	if !l.sums {
		out.line("func %s[T Float](%s) {\nn := len(%s)\n%s\n}", l.exported(), l.parameters(), l.slices[0], call("[:n]"))
		return
	}
	// Short runs keep float32 sums accurate.
	out.line("func %s[T Float](%s) (sum float64) {\nn := len(%s)", l.exported(), l.parameters(), l.slices[0])
	out.line("for from := 0; from < n; from += sumRun {\nto := min(n, from+sumRun)")
	out.line("sum += float64(%s)\n}\nreturn sum\n}", call("[from:to]"))
}

func (l loop) writePortableByRow(out *text) {
	args := slices.Concat(formatEach("%s[line*%[1]sLineStride+row*%[1]sStride:][:cols]", l.slices), l.scalars)
	out.line("%s: func(%s) {\nfor line := range lines {\nfor row := range rows {", l.name, l.parameters())
	out.line("%s(\n%s,\n)\n}\n}\n},", l.name, strings.Join(args, ",\n"))
}

// writeExportedByRow checks that each operand reaches the end of the last row.
func (l loop) writeExportedByRow(out *text) {
	args := slices.Concat(
		formatEach("%s.Data[:(e.Lines-1)*%[1]s.LineStride+(e.Rows-1)*%[1]s.Stride+e.Cols]", l.slices), l.scalars,
		[]string{"e.Lines", "e.Rows", "e.Cols"}, formatEach("%s.Stride", l.slices), formatEach("%s.LineStride", l.slices),
	)
	out.line("func %s[T Float](e Extent, %s) {", l.exported(), l.operands("Strided[T]"))
	out.line("if e.Lines == 0 {\nreturn\n}")
	out.line("active[T]().%s(\n%s,\n)\n}", l.name, strings.Join(args, ",\n"))
}

// testList pairs each exported loop with its source, so that no loop goes untested.
func testList(loops []loop) string {
	var out text
	out.line(banner + "package linalg\n\nfunc allLoops[T Float]() []testedLoop {\nreturn []testedLoop{")
	for _, l := range loops {
		out.line("{%q, %[1]s[T], %s[float64]},", l.exported(), l.name)
	}
	out.line("}\n}")
	return out.String()
}

func (l loop) exported() string { return strings.ToUpper(l.name[:1]) + l.name[1:] }

// parameters are the kernel's own.
func (l loop) parameters() string {
	if l.byRow {
		strides := slices.Concat(formatEach("%sStride", l.slices), formatEach("%sLineStride", l.slices))
		return l.operands("[]T") + ", lines, rows, cols, " + strings.Join(strides, ", ") + " int"
	}
	return l.operands("[]T")
}

// operands declares the slices as of some type, and then the scalars.
func (l loop) operands(sliceType string) string {
	list := strings.Join(l.slices, ", ") + " " + sliceType
	if len(l.scalars) > 0 {
		list += ", " + strings.Join(l.scalars, ", ") + " T"
	}
	return list
}

func (l loop) result() string {
	if l.sums {
		return "T"
	}
	return ""
}

func formatEach[T any](format string, names []T) (formatted []string) {
	for _, name := range names {
		formatted = append(formatted, fmt.Sprintf(format, name))
	}
	return formatted
}
