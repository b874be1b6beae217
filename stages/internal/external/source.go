package external

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// sourceExtensions are those of the code that a program may load or build, in lower case.
var sourceExtensions = strings.Fields(`
	.py .pyx .pxd .r .jl .m .sh .bash .zsh .ps1 .bat .awk .pl .pm .rb .lua .php .tcl .js .mjs .cjs .ts .sql .stan .wl .sage
	.c .h .cc .cpp .cxx .hpp .cu .cuh .f .f90 .f95 .go .rs .java .scala .kt .cs .swift .hs .ml .mk
	.so .dylib .dll .pyd .jar`)

// isSource reports whether a file is code: by its extension or, if it has none, as a makefile or by a first line of #!.
func isSource(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	if extension := filepath.Ext(name); extension != "" {
		return slices.Contains(sourceExtensions, extension)
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 2))
	return string(start) == "#!" || name == "makefile" || name == "snakefile"
}
