package main

import (
	"fmt"
	"slices"
	"strings"
)

// sparseGroups is how many 32-byte groups of an output row fit in registers.
const sparseGroups = 14

var sparseArguments = []string{"rows", "starts", "columns", "values", "b", "c", "bStride", "cStride", "groups"}

// wrappers writes the exported form of each loop, with or without assembly behind it.
func wrappers(loops []loop, simd bool) string {
	var out text
	if simd {
		out.line(banner + "//go:build amd64 || arm64\n\npackage linalg\n\nimport \"unsafe\"")
	} else {
		out.line(banner + "//go:build !amd64 && !arm64\n\npackage linalg")
	}
	out.line("\nconst sparseGroups = %d", sparseGroups)
	for _, l := range loops {
		exported := l.exported()
		doc := strings.ReplaceAll(strings.TrimSpace(l.doc[len(l.name):]), "\n", "\n// ")
		out.line("\n// %s %s\nfunc %[1]s[T Float](%[3]s) %s {", exported, doc, l.parameters("[]T", "T"), l.ifSums("(sum float64)"))
		out.line("n := len(%s)", l.slices[0])
		window := "[:n]"
		if l.sums { // short runs keep float32 sums accurate
			out.line("for from := 0; from < n; from += sumRun {\nto := min(n, from+sumRun)")
			window = "[from:to]"
		}
		l.writeCalls(&out, window, simd)
		out.line(l.ifSums("}\nreturn sum\n") + "}")
		for _, bits := range []int{32, 64} {
			if float := fmt.Sprint("float", bits); simd {
				out.line("\n//go:noescape\nfunc %s%d(n int, %s) %s", l.name, bits, l.parameters("unsafe.Pointer", float), l.ifSums(float))
			}
		}
	}
	return out.String()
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

func (l loop) writeCalls(out *text, window string, simd bool) {
	call := func(name string, count []string, slice, scalar string) {
		args := slices.Concat(count, formatEach(slice, l.slices), formatEach(scalar, l.scalars))
		out.line("%s%s(%s)%s", l.ifSums("sum += float64("), name, strings.Join(args, ", "), l.ifSums(")"))
	}
	if simd {
		out.line("switch {\ncase !vectorized:")
	}
	call(l.name, nil, "%s"+window, "%s")
	if simd {
		count := []string{map[bool]string{true: "to-from", false: "n"}[l.sums]}
		out.line("case sizeOf[T]() == 4:")
		call(l.name+"32", count, "address(%s"+window+")", "float32(%s)")
		out.line("default:")
		call(l.name+"64", count, "address(%s"+window+")", "float64(%s)")
		out.line("}")
	}
}

func (l loop) parameters(slice, scalar string) string {
	list := strings.Join(l.slices, ", ") + " " + slice
	if len(l.scalars) > 0 {
		list += ", " + strings.Join(l.scalars, ", ") + " " + scalar
	}
	return list
}

func (l loop) ifSums(text string) string {
	if l.sums {
		return text
	}
	return ""
}

func formatEach[T any](format string, names []T) (formatted []string) {
	for _, name := range names {
		formatted = append(formatted, fmt.Sprintf(format, name))
	}
	return formatted
}
