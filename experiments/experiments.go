// Package experiments holds the shipped specs, for `boundlab init`.
package experiments

import "embed"

// Files holds each spec as NAME.yaml, and the files that it reads in NAME/.
//
//go:embed *.yaml */*.csv */*.py */*.txt
var Files embed.FS
