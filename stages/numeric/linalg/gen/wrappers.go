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
		out.line("%s: %[1]s[T],", l.name)
	}
	out.line("}\n}")
	for _, l := range loops {
		l.writeExported(&out)
	}
	return out.String()
}

// writeExported cuts every slice to the length of the first, since the assembly checks no bounds.
func (l loop) writeExported(out *text) {
	call := func(window string) string {
		args := slices.Concat(formatEach("%s"+window, l.slices), l.scalars)
		return fmt.Sprintf("active[T]().%s(%s)", l.name, strings.Join(args, ", "))
	}
	doc := strings.ReplaceAll(strings.TrimSpace(l.doc[len(l.name):]), "\n", "\n// ")
	out.line("\n// %s %s", l.exported(), doc)
	if !l.sums {
		out.line("func %s[T Float](%s) {\nn := len(%s)\n%s\n}", l.exported(), l.parameters(), l.slices[0], call("[:n]"))
		return
	}
	// Short runs keep float32 sums accurate.
	out.line("func %s[T Float](%s) (sum float64) {\nn := len(%s)", l.exported(), l.parameters(), l.slices[0])
	out.line("for from := 0; from < n; from += sumRun {\nto := min(n, from+sumRun)")
	out.line("sum += float64(%s)\n}\nreturn sum\n}", call("[from:to]"))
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

func (l loop) parameters() string {
	list := strings.Join(l.slices, ", ") + " []T"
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
