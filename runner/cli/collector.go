package cli

import (
	"os"
	"runtime/debug"
)

// ballast is never touched, so it takes no memory. It keeps collections rare while the heap is small.
var ballast []byte

// tuneCollector stops a large heap from doubling between collections. It is mostly numbers, which cost nothing to scan.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && ballast == nil {
		ballast = make([]byte, 128<<20)
		debug.SetGCPercent(30)
	}
}
